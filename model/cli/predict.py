"""Write the submission.

Stored parameters that were fitted on another kit are refitted in memory. No
file but --out is written.
"""

from argparse import Namespace

from ..contest.kit import read_kit
from ..contest.submission import submission_text
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .forecasting import add_split_arguments, inputs, predict, stored_params
from .parser import Parser, chosen_split

EXAMPLE = "--data public --out submission.csv"


def add_arguments(parser: Parser) -> None:
    add_split_arguments(parser, "the CSV")


def run(args: Namespace, console: Console) -> None:
    kit = read_kit(args.data)
    split = chosen_split(args, kit)
    with Output(args.out, inputs(args, kit)) as output, Workers(args.jobs) as workers:
        forecasts = predict(args, kit, split, stored_params(args), workers, console).forecasts
        content = submission_text(forecasts).encode()
        output.write(content)
    console.wrote(f"{len(forecasts):,} rows", args.out, content)
