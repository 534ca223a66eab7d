"""The commands that judge forecasts by the answers."""

from ..contest import compare as comparing
from ..contest import score as official
from ..contest.answers import read_answers
from ..contest.kit import read_kit
from .console import Console
from .parser import Parser


def score(parser: Parser, console: Console) -> None:
    """Give the official score of a forecast file."""
    _add_shared(parser)
    parser.add("file", metavar="F", help="forecasts for the split")
    args = parser.parse("--data public validation.csv")

    answers = read_answers(read_kit(args.data), args.split)
    result = official.score(answers, answers.read_forecasts(args.file))
    console.result(result.json() if args.json else result.table())


def compare(parser: Parser, console: Console) -> None:
    """Say whether B is really better than A."""
    _add_shared(parser)
    parser.add("a", metavar="A", help="forecasts for the split")
    parser.add("b", metavar="B", help="their challenger")
    parser.add("--seed", type=int, default=0, metavar="N", help="the bootstrap's seed")
    args = parser.parse("--data public old.csv new.csv")

    answers = read_answers(read_kit(args.data), args.split)
    a, b = map(answers.read_forecasts, (args.a, args.b))
    result = comparing.compare(answers, a, b, args.seed)
    console.result(result.json() if args.json else result.table())


def _add_shared(parser: Parser) -> None:
    parser.add_data()
    about = "the split that was forecast; test needs a simulated kit (default: validation)"
    parser.add("--split", choices=("validation", "test"), default="validation", help=about)
    parser.add_json()
