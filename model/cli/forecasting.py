"""The commands that infer one split. Each imports what `predict` can do without."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from .. import api, prediction
from ..contest.kit import Kit, read_kit
from ..contest.submission import submission_text
from ..errors import HouseEdgeError
from ..param_choice import choose
from ..params import Params, read_params
from ..prediction import Detail, Prediction
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .parser import Parser, chosen_split, method_files

# A checkout or an entry keeps its parameters beside the scripts; installed, they are the user's.
IS_INSTALLED = __name__.partition(".")[0] != "model"
DEFAULT_PARAMS = (Path() if IS_INSTALLED else Path(__file__).parents[2]) / "params.json"


def predict(parser: Parser, console: Console) -> None:
    """Write the submission.

    Stored parameters that were fitted on another kit are refitted in memory. No
    file but --out is written.
    """
    args = _parse(parser, "the CSV", "--out submission.csv")
    _write(args, console, lambda made, _: submission_text(made.forecasts), Detail.FORECASTS)


def explain(parser: Parser, console: Console) -> None:
    """Write a CSV with a row for each machine: its likeliest rule, whether and
    when it changed, its episode's condition, and its forecast.
    """
    from ..explanation import csv_text

    def table(made: Prediction, _: Workers) -> str:
        return csv_text(made.episodes, made.params.fitted, made.forecasts, made.posteriors)

    _write(_parse(parser, "the CSV", "--out machines.csv"), console, table, Detail.POSTERIORS)


def report(parser: Parser, console: Console) -> None:
    """Show what the model found, as one self-contained HTML page.

    With --split validation, the page also shows the score and the true
    probabilities.
    """
    from ..report.page import report_html

    def page(made: Prediction, workers: Workers) -> str:
        console.progress("Drawing the report")
        return report_html(made, workers)

    args = _parse(parser, "the page", "--out report.html --split validation")
    _write(args, console, page, Detail.DIAGNOSIS)


def diagnose(parser: Parser, console: Console) -> None:
    """Say whether the model explains a split's histories, and what it misses.

    It needs no answers, so it works on the test split. The verdict is fits, misfit
    or too_little_data; the exit code is 0 for all three.
    """
    parser.add_data(or_log=True)
    parser.add_split()
    parser.add_forecasting()
    parser.add_json()
    args = parser.parse("--data public")

    kit = read_kit(args.data)
    split, stored = chosen_split(args, kit), _stored_params(args)
    with Workers(args.jobs) as workers:
        console.progress(f"Diagnosing {'the log' if kit.is_log else split}")
        choice = choose(kit, split, stored, args.method, not args.no_refit, workers)
        if choice.notice:
            console.note(f"note: {choice.notice}")
        diagnosis = api.diagnose(choice.episodes, choice.params, workers)
    console.result(diagnosis.json() if args.json else diagnosis.text())


def inputs(args: Namespace, kit: Kit) -> list[Path]:
    """What must not be overwritten. The default parameters count even when others are used."""
    return [*kit.paths(), DEFAULT_PARAMS, Path(args.params or DEFAULT_PARAMS), *method_files(args)]


def predicted(
    args: Namespace, kit: Kit, workers: Workers, console: Console, detail: Detail
) -> Prediction:
    """The prediction that the flags ask for, once all that is remarkable about it has been said."""
    split, stored, refit = chosen_split(args, kit), _stored_params(args), not args.no_refit
    console.progress(f"Forecasting {split}")
    made = prediction.predict(
        kit, split, stored, method=args.method, refit=refit, workers=workers, detail=detail
    )
    for line in filter(None, [made.notice, *made.doubts]):
        console.note(f"note: {line}")
    # Where the histories gave no cause for doubt, a fit that was made just now may have.
    if (verdict := made.verdict or (made.fit and made.fit.verdict)) and verdict.findings:
        console.note(f"note: {verdict.warning()}; `diagnose` says more")
    return made


def _parse(parser: Parser, output: str, example: str) -> Namespace:
    parser.add_data(or_log=True)
    parser.add("--out", required=True, metavar="F", help=f"{output} to write; - is stdout")
    parser.add_split()
    parser.add_forecasting()
    return parser.parse(f"--data public {example}")


def _write(
    args: Namespace, console: Console, text: Callable[[Prediction, Workers], str], detail: Detail
) -> None:
    kit = read_kit(args.data)
    with Output(args.out, inputs(args, kit)) as output, Workers(args.jobs) as workers:
        made = predicted(args, kit, workers, console, detail)
        content = text(made, workers).encode()
        output.write(content)
    what = "the report" if detail == Detail.DIAGNOSIS else f"{len(made.forecasts):,} rows"
    console.wrote(what, args.out, content)


def _stored_params(args: Namespace) -> Params | None:
    if args.params is not None:
        return read_params(args.params)
    if DEFAULT_PARAMS.exists():
        return read_params(DEFAULT_PARAMS)
    if args.no_refit:
        raise HouseEdgeError(f"{DEFAULT_PARAMS}: not there, and --no-refit needs it or --params")
    return None
