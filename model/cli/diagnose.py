"""Say whether the model explains a split's histories, and what it misses.

It needs no answers, so it works on the test split. The verdict is fits, misfit
or too_little_data; the exit code is 0 for all three.
"""

from argparse import Namespace

from ..api import diagnose
from ..contest.kit import read_kit
from ..param_choice import choose
from ..support.workers import Workers
from .console import Console
from .forecasting import stored_params
from .parser import Parser, chosen_split

EXAMPLE = "--data public"


def add_arguments(parser: Parser) -> None:
    parser.add_data()
    parser.add_split()
    parser.add_forecasting()
    parser.add_json()


def run(args: Namespace, console: Console) -> None:
    kit = read_kit(args.data)
    split, stored = chosen_split(args, kit), stored_params(args)
    with Workers(args.jobs) as workers:
        console.progress(f"Diagnosing {'the log' if kit.is_log else split}")
        choice = choose(kit, split, stored, args.method, not args.no_refit, workers)
        if choice.notice:
            console.note(f"note: {choice.notice}")
        diagnosis = diagnose(choice.episodes, choice.params, workers)
    console.result(diagnosis.json() if args.json else diagnosis.text())
