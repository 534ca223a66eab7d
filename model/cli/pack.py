"""The command that builds an entry."""

from hashlib import sha256
from pathlib import Path

from ..contest.kit import read_kit
from ..entry.destination import Destination
from ..entry.pack import TIME_BOUND, build, rehearse, validation_score, verdict_line
from ..entry.verify import TIME_LIMIT
from ..prediction import Detail
from ..support.workers import Workers
from .console import Console
from .forecasting import inputs, predicted
from .parser import Parser, whole_number

NO_TEAM = "(not given)"


def pack(parser: Parser, console: Console) -> None:
    """Take a kit to a finished entry: fit if needed, predict, verify and write.

    submission.csv goes beside --out. Neither file is written unless the rerun
    repeats the submission.
    """
    parser.add_data()
    parser.add("--out", required=True, type=Path, metavar="F", help="the .zip to write")
    parser.add("--team", metavar="T", help="your team's name, for the entry's README")
    about = "replace even a ZIP or a submission.csv that is not this entry's"
    parser.add("--force", action="store_true", help=about)
    about = "pack despite a damaged kit or parameters that break the rules; the README will say so"
    parser.add("--allow-doubtful", action="store_true", help=about)
    about = f"the run time that the README states and the rerun must keep (default: {TIME_BOUND})"
    seconds = whole_number(1, TIME_LIMIT)
    parser.add("--timeout", type=seconds, default=TIME_BOUND, metavar="SECONDS", help=about)
    parser.add_forecasting()
    parser.set_defaults(split="test")
    args = parser.parse('--data adaptation.zip --out entry.zip --team "My team"')

    kit = read_kit(args.data)
    destination = Destination(args.out, inputs(args, kit), args.force)
    destination.try_out()
    kit.metadata()  # the README needs it, so a kit without it fails before the work
    with Workers(args.jobs) as workers:
        made = predicted(args, kit, workers, console, Detail.FORECASTS)
        verdict = workers.start(verdict_line, made.episodes, made.params, made.verdict)
        entry = build(made, args.team or NO_TEAM, args.timeout, args.allow_doubtful)
        console.progress("Rerunning the entry")
        outcome = f"Verified: {rehearse(entry, kit)}.\n{verdict()}\n"
        outcome += validation_score(kit, made.params, workers)
    destination.write(entry)
    console.result(outcome)
    for path, content in ((destination.csv_path, entry.submission), (args.out, entry.zipped)):
        console.result(f"{sha256(content).hexdigest()}  {path}")
    if not args.team:
        console.note("note: the entry's README names no team; give yours with --team")
    written = f"the entry to {args.out} and {len(made.forecasts):,} rows"
    console.wrote(written, destination.csv_path, entry.submission)
