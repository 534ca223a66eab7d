"""Show what the model found, as one self-contained HTML page.

With --split validation, the page also shows the score and the true
probabilities.
"""

from argparse import Namespace

from ..contest.kit import read_kit
from ..report.page import report_html
from ..report.text import counted
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .forecasting import add_split_arguments, inputs, predict, stored_params
from .parser import Parser, chosen_split

EXAMPLE = "--data public --out report.html --split validation"


def add_arguments(parser: Parser) -> None:
    add_split_arguments(parser, "the page")


def run(args: Namespace, console: Console) -> None:
    kit = read_kit(args.data)
    split = chosen_split(args, kit)
    with Output(args.out, inputs(args, kit)) as output, Workers(args.jobs) as workers:
        stored = stored_params(args)
        prediction = predict(args, kit, split, stored, workers, console, posteriors=True)
        console.progress("Drawing the report")
        content = report_html(kit, split, prediction, stored, workers).encode()
        output.write(content)
    console.wrote(f"a report on {counted(len(prediction.episodes), 'episode')}", args.out, content)
