"""Rehearse the organizers' rerun of an entry, and compare its output with the submission."""

import shutil
import warnings
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from ..contest.files import File
from ..contest.kit import METADATA, SPLIT_FILES, Kit
from ..contest.queries import read_per_query
from ..contest.submission import PROBABILITY_COLUMNS
from ..contest.table import Table
from ..episode import Forecast
from ..errors import HouseEdgeError, Notice
from .check import check_csv
from .faults import Fault
from .rerun import rerun
from .rules import README, SUBMISSION, check_zip, read_readme, read_recipe

TOLERANCE = 1e-8
TIME_LIMIT = 30 * 60  # seconds


class Gap(NamedTuple):
    """How far one value of the rerun is from the submission's."""

    size: float
    query_id: str
    column: str
    submitted: float
    repeated: float

    def __str__(self) -> str:
        return (
            f"the worst row is {self.query_id}, whose {self.column} is {self.submitted} in the "
            f"submission and {self.repeated} in the rerun, {self.size:.2g} apart"
        )


def verify(entry: Path, kit: Kit, submission: Path, seconds: float = TIME_LIMIT) -> str:
    """Run the entry's code. Say how well it repeats the submission, or raise if not well enough."""
    _accept(str(entry), check_zip(entry))
    _accept(str(submission), check_csv(submission, kit))
    submitted = submission.read_bytes()
    note_omissions(entry, kit, submitted)
    with TemporaryDirectory(prefix="house-edge-") as scratch:
        output = _rerun_entry(entry, kit, Path(scratch).resolve(), seconds)
        _accept("the rerun's output", check_csv(output, kit))
        if output.read_bytes() == submitted:
            return "the rerun gives the submission, byte for byte"
        gaps = _gaps(_read_values(submission), _read_values(output))
    worst = max(gaps, default=None)
    if rows := len({gap.query_id for gap in gaps if gap.size > TOLERANCE}):
        raise HouseEdgeError(f"rows that differ by more than {TOLERANCE:g}: {rows:,}; {worst}")
    return f"the rerun matches within {TOLERANCE:g}; {worst or 'every value is the same'}"


def note_omissions(entry: Path, kit: Kit, submission: bytes | None = None) -> None:
    """Warn of facts that the README lacks. It is free text, so that refuses no entry."""
    facts = {}
    if kit.root.child(METADATA) in kit.files:
        metadata = kit.metadata()
        facts = {"round": metadata.round, "season ID": metadata.season_id}
    if submission:
        facts["submission's SHA-256"] = sha256(submission).hexdigest()
    readme = read_readme(entry).casefold()
    if lacking := [f"the {k} ({v})" for k, v in facts.items() if v.casefold() not in readme]:
        warnings.warn(f"the entry's {README} omits {', '.join(lacking)}", Notice, stacklevel=2)


def _accept(name: str, faults: list[Fault]) -> None:
    if faults:
        report = "\n".join(map(str, faults))
        raise HouseEdgeError(f"the organizers would refuse {name}\n{report}")


def _rerun_entry(entry: Path, kit: Kit, root: Path, seconds: float) -> Path:
    with ZipFile(entry) as archive:
        command = read_recipe(archive).command
        archive.extractall(root / "submission")  # its paths and sizes have been checked
    _copy_kit(kit, root / "data")
    rerun(command, root, seconds)
    output = root / "output" / SUBMISSION
    if not output.is_file():
        raise HouseEdgeError(f"the rerun ended without writing /output/{SUBMISSION}")
    return output


def _copy_kit(kit: Kit, public: Path) -> None:
    """A copy serves for a zipped kit too, and keeps a careless entry away from the original."""
    places = {public / METADATA: kit.root.child(METADATA)}
    for split, folder in kit.folders.items():
        places |= {public / split / name: folder.child(name) for name in SPLIT_FILES}
    for place, file in places.items():
        if file in kit.files:
            place.parent.mkdir(parents=True, exist_ok=True)
            with file.open() as source, place.open("wb") as copy:
                shutil.copyfileobj(source, copy)


def _read_values(path: Path) -> dict[str, Forecast]:
    """The values as written: rescaling the rows could hide a difference."""

    def values(_: Table, cells: list[str]) -> Forecast:
        return tuple(map(float, cells))

    return read_per_query(File(path), PROBABILITY_COLUMNS, values)


def _gaps(submitted: dict[str, Forecast], repeated: dict[str, Forecast]) -> list[Gap]:
    return [
        Gap(abs(p - q), query_id, column, p, q)
        for query_id, row in submitted.items()
        for column, p, q in zip(PROBABILITY_COLUMNS, row, repeated[query_id], strict=True)
        if p != q
    ]
