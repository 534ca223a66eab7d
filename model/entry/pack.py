"""From a prediction to an entry: build the ZIP and the submission, and rehearse their rerun."""

import io
import json
import stat
from hashlib import sha256
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from ..api import diagnose, forecast
from ..contest.answers import read_answers
from ..contest.kit import Kit
from ..contest.score import score
from ..contest.submission import submission_text
from ..diagnostics.verdict import examine
from ..episode import Episode, split_digest
from ..errors import HouseEdgeError
from ..findings import Verdict
from ..methods.registry import JOINT
from ..params import Params, params_text
from ..prediction import Prediction
from ..support.workers import SERIAL, Workers
from .code import entry_code, method_code
from .provenance import trace
from .readme import readme
from .rerun import RerunError
from .rules import README, RECIPE, STANDARD_RECIPE, SUBMISSION
from .scratch import scratch_folder
from .verify import verify

# Whatever the organizers' copy of the kit holds, their rerun uses the parameters in the ZIP.
PINNED_RECIPE = STANDARD_RECIPE._replace(command=(*STANDARD_RECIPE.command, "--no-refit"))
TIME_BOUND = 60  # seconds: ample for the contest's size on a busy laptop, yet worth stating
UNLIKE_THE_RERUN = (
    "Nothing was written. The submission comes from the code in model/, and the rerun from "
    "predict.py with only the .py files of model/ beside it: so a step that changes the forecasts, "
    "and any module that it needs, belongs in model/, or in the one file that --method names. If "
    "it needs longer, raise --timeout."
)


class Entry(NamedTuple):
    """The two files to hand in, and what their README claims."""

    zipped: bytes
    submission: bytes
    fingerprint: str  # tells this kit from others, even those with the same query IDs
    seconds: int  # the bound on the rerun's time


def build(prediction: Prediction, team: str, seconds: int, allow_doubtful: bool) -> Entry:
    """The entry for a prediction of the kit's test split. It is true once `rehearse` has passed."""
    provenance = trace(prediction)
    doubts = [*provenance.doubts(), *prediction.doubts]
    if doubts and not allow_doubtful:
        raise HouseEdgeError(
            "".join(["this entry is doubtful:", *(f"\n  {doubt}" for doubt in doubts)])
            + "\nPack from a whole kit, with parameters from its train split; or add "
            "--allow-doubtful, and the entry's README will disclose this"
        )
    submission = submission_text(prediction.forecasts).encode()
    identity = [*provenance.metadata[:2], split_digest(prediction.episodes)]
    fingerprint = sha256(json.dumps(identity).encode()).hexdigest()
    own = method_code(prediction.params.file)
    flags = [word for name in own for word in ("--method", name)]
    recipe = PINNED_RECIPE._replace(command=(*PINNED_RECIPE.command, *flags))
    facts = {"checksum": sha256(submission).hexdigest(), "fingerprint": fingerprint}
    account = readme(provenance, doubts, team, recipe.command, seconds=seconds, **facts)
    files = {
        **entry_code(),
        **own,
        README: account.encode(),
        RECIPE: json.dumps(recipe._asdict()).encode() + b"\n",
        "params.json": params_text(prediction.params).encode(),
    }
    return Entry(_zipped(files), submission, fingerprint, seconds)


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            # Undated, marked as from Unix, and not deflated: zlib's output differs by build.
            member = ZipInfo(name)
            member.create_system, member.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content)
    return buffer.getvalue()


def rehearse(entry: Entry, kit: Kit) -> str:
    """Test what the README claims: the checks, the rerun and its time. Raise if any fails."""
    with scratch_folder() as scratch:
        zip_path, csv_path = scratch / "entry.zip", scratch / SUBMISSION
        zip_path.write_bytes(entry.zipped)
        csv_path.write_bytes(entry.submission)
        try:
            return verify(zip_path, kit, csv_path, entry.seconds)
        except RerunError as error:
            raise HouseEdgeError(f"{error}\n{UNLIKE_THE_RERUN}") from None


def verdict_line(episodes: list[Episode], params: Params, known: Verdict | None) -> str:
    """On the histories that were forecast. For a method that was asked for, it would take a fit."""
    if params.method != JOINT and not params.verdict:
        return f"For a verdict on {params.method}, run `diagnose`."
    if params.method != JOINT:
        return diagnose(episodes, params).line()
    # As for a fit, there is no backtest: the joint model's own tests are far sharper.
    return (known or examine(params.state, episodes, SERIAL)).line()


def validation_score(kit: Kit, params: Params, workers: Workers) -> str:
    """The score table, or why there is none. The entry does not depend on this split."""
    if not kit.has_answers("validation"):
        return ""
    try:
        answers = read_answers(kit)
        table = score(answers, forecast(kit.episodes("validation"), params, workers)).table()
    except HouseEdgeError as error:
        return f"There is no score on validation: {error}"
    return f"The score on validation:\n{table}"
