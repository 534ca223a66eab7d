"""Write the submission.

Stored parameters that were fitted on another kit are refitted in memory. No
file but --out is written.
"""

from argparse import Namespace

from ..contest.submission import submission_text
from .console import Console
from .forecasting import add_split_arguments, write_rows
from .parser import Parser

EXAMPLE = "--data public --out submission.csv"


def add_arguments(parser: Parser) -> None:
    add_split_arguments(parser, "the CSV")


def run(args: Namespace, console: Console) -> None:
    write_rows(args, console, lambda made: submission_text(made.forecasts))
