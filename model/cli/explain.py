"""Write a CSV with a row for each machine: its likeliest rule, whether and
when it changed, its episode's condition, and its forecast.
"""

from argparse import Namespace

from ..contest.kit import read_kit
from ..explanation import csv_text, rows_from
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .forecasting import add_split_arguments, inputs, predict, stored_params
from .parser import Parser, chosen_split

EXAMPLE = "--data public --out machines.csv"


def add_arguments(parser: Parser) -> None:
    add_split_arguments(parser, "the CSV")


def run(args: Namespace, console: Console) -> None:
    kit = read_kit(args.data)
    split = chosen_split(args, kit)
    with Output(args.out, inputs(args, kit)) as output, Workers(args.jobs) as workers:
        made = predict(args, kit, split, stored_params(args), workers, console, posteriors=True)
        rows = rows_from(made.episodes, made.params.fitted, made.forecasts, made.posteriors)
        content = csv_text(rows).encode()
        output.write(content)
    console.wrote(f"{len(made.forecasts):,} rows", args.out, content)
