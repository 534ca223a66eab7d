"""What the commands that forecast have in common."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from .. import prediction
from ..contest.kit import Kit, read_kit
from ..errors import HouseEdgeError
from ..params import Params, read_params
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .parser import Parser, chosen_split, method_files

# A checkout or an entry keeps its parameters beside the scripts; installed, they are the user's.
IS_INSTALLED = __name__.partition(".")[0] != "model"
DEFAULT_PARAMS = (Path() if IS_INSTALLED else Path(__file__).parents[2]) / "params.json"


def add_split_arguments(parser: Parser, output: str) -> None:
    """The flags of a command that forecasts one split, and writes `output`."""
    parser.add_data()
    parser.add_out(output)
    parser.add_split()
    parser.add_forecasting()


def inputs(args: Namespace, kit: Kit) -> list[Path]:
    """What must not be overwritten. The default parameters count even when others are used."""
    return [*kit.paths(), DEFAULT_PARAMS, Path(args.params or DEFAULT_PARAMS), *method_files(args)]


def stored_params(args: Namespace) -> Params | None:
    if args.params is not None:
        return read_params(args.params)
    if DEFAULT_PARAMS.exists():
        return read_params(DEFAULT_PARAMS)
    if args.no_refit:
        raise HouseEdgeError(f"{DEFAULT_PARAMS}: not there, and --no-refit needs it or --params")
    return None


def predict(
    args: Namespace,
    kit: Kit,
    split: str,
    stored: Params | None,
    workers: Workers,
    console: Console,
    posteriors: bool = False,
) -> prediction.Prediction:
    console.progress(f"Forecasting {split}")
    made = prediction.predict(
        kit,
        split,
        stored,
        method=args.method,
        refit=not args.no_refit,
        workers=workers,
        posteriors=posteriors,
    )
    for line in filter(None, [made.notice, *made.doubts]):
        console.note(f"note: {line}")
    # Where the histories gave no cause for doubt, a fit that was made just now may have.
    if (verdict := made.verdict or (made.fit and made.fit.verdict)) and verdict.findings:
        console.note(f"note: {verdict.warning()}; `diagnose` says more")
    return made


def write_rows(
    args: Namespace,
    console: Console,
    text: Callable[[prediction.Prediction], str],
    posteriors: bool = False,
) -> None:
    """Forecast the chosen split, and write its `text`, which has a row for each query."""
    kit = read_kit(args.data)
    split = chosen_split(args, kit)
    with Output(args.out, inputs(args, kit)) as output, Workers(args.jobs) as workers:
        made = predict(args, kit, split, stored_params(args), workers, console, posteriors)
        content = text(made).encode()
        output.write(content)
    console.wrote(f"{len(made.forecasts):,} rows", args.out, content)
