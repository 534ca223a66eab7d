"""Give the official score of a forecast file."""

from argparse import Namespace

from ..contest.answers import read_answers
from ..contest.kit import read_kit
from ..contest.score import score
from .console import Console
from .parser import Parser

EXAMPLE = "--data public validation.csv"


def add_arguments(parser: Parser) -> None:
    parser.add_data()
    parser.add("file", metavar="F", help="forecasts for the split")
    parser.add_scored_split()
    parser.add_json()


def run(args: Namespace, console: Console) -> None:
    answers = read_answers(read_kit(args.data), args.split)
    result = score(answers, answers.read_forecasts(args.file))
    console.result(result.json() if args.json else result.table())
