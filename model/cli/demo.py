"""The command that shows all the others at work."""

from contextlib import ExitStack
from pathlib import Path

from .. import api
from ..contest.answers import read_answers
from ..contest.kit import read_kit
from ..contest.score import score
from ..contest.submission import submission_text
from ..prediction import Detail, predict
from ..report.page import report_html
from ..simulate.demo_folder import REPORT, RESULTS, SUBMISSION, VALIDATION, refuse_others_results
from ..summary import describe
from ..support.output import Output
from ..support.workers import Workers
from . import simulate
from .console import Console
from .parser import Parser


def demo(parser: Parser, console: Console) -> None:
    """Simulate a kit, fit, predict, score and report, with nothing to download.

    DIR is left holding the kit (public and private), submission.csv,
    validation.csv and report.html.
    """
    about = "the folder to fill (default: demo)"
    parser.add("--out", default="demo", type=Path, metavar="DIR", help=about)
    simulate.add_world(parser, fewest_episodes=1)
    parser.add_method()
    parser.add_jobs()
    args = parser.parse("--out demo")

    refuse_others_results(args.out)
    simulate.write_world(args, console)
    kit = read_kit(args.out)
    with ExitStack() as stack, Workers(args.jobs) as workers:
        outputs = {n: stack.enter_context(Output(args.out / n, kit.paths())) for n in RESULTS}

        def write(name: str, what: str, text: str) -> None:
            outputs[name].write(text.encode())
            console.wrote(what, outputs[name].name, text.encode())

        console.progress("Fitting")
        validation = predict(
            kit, "validation", None, method=args.method, workers=workers, detail=Detail.DIAGNOSIS
        )
        if validation.fit:
            console.result(describe(validation.fit))
        console.progress("Forecasting")
        test = api.forecast(kit.episodes("test"), validation.params, workers)
        for name, forecasts in ((SUBMISSION, test), (VALIDATION, validation.forecasts)):
            write(name, f"{len(forecasts):,} rows", submission_text(forecasts))
        table = score(read_answers(kit), validation.forecasts).table()
        console.result(f"\nThe score on validation:\n{table}")
        console.progress("Drawing the report")
        write(REPORT, "the report", report_html(validation, workers))
