"""Take a kit to a finished entry: fit if needed, predict, verify and write.

submission.csv goes beside --out. Neither file is written unless the rerun
repeats the submission.
"""

from argparse import Namespace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import api
from ..contest.answers import read_answers
from ..contest.kit import Kit, read_kit
from ..contest.score import score
from ..contest.submission import submission_text
from ..entry import pack as entries
from ..entry.rules import SUBMISSION
from ..entry.verify import verify
from ..errors import HouseEdgeError
from ..params import Params
from ..support.output import Output
from ..support.workers import Workers
from .console import Console
from .forecasting import inputs, predict, stored_params
from .parser import Parser

EXAMPLE = '--data adaptation.zip --out entry.zip --team "My team"'
NO_TEAM = "(not given)"


def add_arguments(parser: Parser) -> None:
    parser.add_data()
    parser.add("--out", required=True, type=Path, metavar="F", help="the .zip to write")
    parser.add("--team", metavar="T", help="your team's name, for the entry's README")
    about = "replace even another round's or kit's submission and entry"
    parser.add("--force", action="store_true", help=about)
    parser.add_forecasting()


def run(args: Namespace, console: Console) -> None:
    if args.out.suffix.lower() != ".zip":
        raise HouseEdgeError(f"{args.out}: expected a name that ends in .zip")
    kit, csv_path = read_kit(args.data), args.out.with_name(SUBMISSION)
    with (
        Output(args.out, inputs(args, kit)) as zip_output,
        Output(csv_path, inputs(args, kit)) as csv_output,
        Workers(args.jobs) as workers,
    ):
        entry = _build(args, kit, workers, console)
        if not args.force:
            entries.refuse_other_kits(entry, args.out, csv_path)
        files = {csv_output: entry.submission, zip_output: entry.zipped()}
        validation = workers.start(_validation_score, kit, entry.params)
        console.progress("Rerunning the entry")
        verdict = _verify(files[zip_output], kit, entry.submission)
        console.result(f"Verified: {verdict}.\n{validation()}")
        for output, content in files.items():
            output.stage(content)
        for output in files:
            output.commit()
    for output, content in files.items():
        console.result(f"{sha256(content).hexdigest()}  {output.name}")
    if not args.team:
        console.note("note: the entry's README names no team; give yours with --team")
    rows = sum(len(episode.machines) for episode in entry.episodes)
    console.wrote(f"the entry to {args.out} and {rows:,} rows", csv_path, entry.submission)


def _build(args: Namespace, kit: Kit, workers: Workers, console: Console) -> entries.Entry:
    metadata = kit.metadata()
    prediction = predict(args, kit, "test", stored_params(args), workers, console)
    return entries.Entry(
        team=args.team or NO_TEAM,
        metadata=metadata,
        episodes=prediction.episodes,
        params=prediction.params,
        use=entries.split_use(prediction, pinned=args.no_refit),
        submission=submission_text(prediction.forecasts).encode(),
    )


def _verify(zipped: bytes, kit: Kit, submission: bytes) -> str:
    with TemporaryDirectory(prefix="house-edge-") as scratch:
        entry, csv = Path(scratch, "entry.zip"), Path(scratch, SUBMISSION)
        entry.write_bytes(zipped)
        csv.write_bytes(submission)
        return verify(entry, kit, csv)


def _validation_score(kit: Kit, params: Params) -> str:
    if not kit.has_answers("validation"):
        return ""
    try:
        table = score(read_answers(kit), api.forecast(kit.episodes("validation"), params)).table()
    except HouseEdgeError as error:  # the entry does not depend on this split
        return f"There is no score on validation: {error}"
    return f"The score on validation:\n{table}"
