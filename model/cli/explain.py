"""Write a CSV with a row for each machine: its likeliest rule, whether and
when it changed, its episode's condition, and its forecast.
"""

from argparse import Namespace

from ..explanation import csv_text, rows_from
from ..prediction import Prediction
from .console import Console
from .forecasting import add_split_arguments, write_rows
from .parser import Parser

EXAMPLE = "--data public --out machines.csv"


def add_arguments(parser: Parser) -> None:
    add_split_arguments(parser, "the CSV")


def run(args: Namespace, console: Console) -> None:
    write_rows(args, console, _text, posteriors=True)


def _text(made: Prediction) -> str:
    return csv_text(rows_from(made.episodes, made.params.fitted, made.forecasts, made.posteriors))
