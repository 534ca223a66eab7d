"""Say whether B is really better than A."""

from argparse import Namespace

from ..contest.answers import read_answers
from ..contest.compare import compare
from ..contest.kit import read_kit
from .console import Console
from .parser import Parser

EXAMPLE = "--data public old.csv new.csv"


def add_arguments(parser: Parser) -> None:
    parser.add_data()
    parser.add("a", metavar="A", help="forecasts for the split")
    parser.add("b", metavar="B", help="their challenger")
    parser.add_scored_split()
    parser.add_json()
    parser.add("--seed", type=int, default=0, metavar="N", help="the bootstrap's seed")


def run(args: Namespace, console: Console) -> None:
    answers = read_answers(read_kit(args.data), args.split)
    a, b = map(answers.read_forecasts, (args.a, args.b))
    result = compare(answers, a, b, args.seed)
    console.result(result.json() if args.json else result.table())
