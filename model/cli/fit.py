"""The command that writes the parameters."""

import os
from contextlib import suppress
from pathlib import Path

from ..contest.kit import read_kit
from ..errors import HouseEdgeError
from ..param_choice import fit_split
from ..params import params_text, refuse_foreign_file
from ..summary import describe
from ..support.output import STDOUT, Output
from ..support.workers import Workers
from ..words import counted
from .console import Console
from .forecasting import DEFAULT_PARAMS
from .parser import Parser, method_files

USUAL_KITS = ("/data", "./public")


def fit(parser: Parser, console: Console) -> None:
    """Rediscover the rules and refit every constant, from the train split alone.

    Without one, the fit is on the histories of the split or log that is given.
    """
    parser.add_data(default=" or ".join(USUAL_KITS), or_log=True)
    about = "the parameters to write; - is stdout (default: params.json)"
    parser.add("--out", metavar="P", help=about)
    parser.add_method()
    parser.add_jobs()
    args = parser.parse("--data public")

    kit = read_kit(_usual_kit() if args.data is None else args.data)
    if args.out is None:
        refuse_foreign_file(DEFAULT_PARAMS)
        args.out = DEFAULT_PARAMS
    inputs = [*kit.paths(), *method_files(args)]
    with Output(args.out, inputs) as output, Workers(args.jobs) as workers:
        split = kit.split_to_fit()
        console.note(f"Using the {'log' if kit.is_log else f'{split} split of'} {kit.name}")
        episodes = kit.episodes(split, labels=split == "train")
        if not episodes:
            raise HouseEdgeError(f"{kit.file(split, 'queries.csv')}: no queries to fit on")
        console.progress(f"Fitting {counted(len(episodes), 'episode')}")
        params = fit_split(kit, split, episodes, args.method, workers, compare=True)
        content = params_text(params).encode()
        (console.note if _is_stdout(output.name) else console.result)(describe(params))
        output.write(content)
    console.wrote(f"the {params.method} parameters", args.out, content)


def _usual_kit() -> str:
    found = [name for name in USUAL_KITS if Path(name).is_dir()]
    if len(found) != 1:
        state = "both {} and {} exist" if found else "neither {} nor {} exists"
        raise HouseEdgeError(f"{state.format(*USUAL_KITS)}; name the kit with --data")
    return found[0]


def _is_stdout(name: str) -> bool:
    with suppress(OSError):
        return name == STDOUT or os.path.samestat(Path(name).stat(), os.fstat(1))
    return False
