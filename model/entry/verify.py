"""Rehearse the organizers' rerun of an entry, and compare its output with the submission."""

import warnings
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from ..contest.files import File
from ..contest.kit import METADATA, SPLIT_FILES, Kit
from ..contest.submission import PROBABILITY_COLUMNS, read_forecasts
from ..errors import HouseEdgeError, Notice
from .check import check_csv
from .faults import Fault
from .rerun import RerunError, rerun
from .rules import README, SUBMISSION, check_zip, read_readme, read_recipe
from .scratch import scratch_folder

TOLERANCE = 1e-8
TIME_LIMIT = 30 * 60  # seconds
REQUIREMENTS = "requirements.txt"
CANNOT_REHEARSE = f"we cannot rehearse an entry with a {REQUIREMENTS}: we install no packages"
WORST_ROW = (
    "the worst row is {1}, whose {2} is {3:.12g} in the submission and {4:.12g} in the rerun, "
    "{0:.2g} apart"
)


def check_either(path: Path, kit: Kit, split: str) -> list[Fault]:
    """The faults of a ZIP or a CSV, whichever the file is."""
    if not (path.suffix.lower() == ".zip" or (path.is_file() and is_zipfile(path))):
        return check_csv(path, kit, split)
    if not (faults := check_zip(path)):
        _note_omissions(path, kit)
    return faults


def verify(
    entry: Path,
    kit: Kit,
    submission: Path,
    seconds: float = TIME_LIMIT,
    main_kit: Kit | None = None,
) -> str:
    """Run the entry's code. Say how well it repeats the submission, or raise if not well enough."""
    _accept(str(entry), check_zip(entry))
    _accept(str(submission), check_csv(submission, kit))
    if _needs_packages(entry):
        raise HouseEdgeError(f"{entry} and {submission} pass the checks, but {CANNOT_REHEARSE}")
    _note_omissions(entry, kit, submission.read_bytes())
    with scratch_folder() as root:
        _copy_kit(kit, root / "data")
        if main_kit:
            _copy_kit(main_kit, root / "main_data")
        with ZipFile(entry) as archive:
            command = read_recipe(archive).command
            archive.extractall(root / "submission")  # its paths and sizes have been checked
        taken = rerun(command, root, seconds)
        return f"in {taken:.1f} s, {_compare(submission, root / 'output' / SUBMISSION, kit)}"


def _compare(submission: Path, output: Path, kit: Kit) -> str:
    if not output.is_file():
        raise RerunError(f"the rerun ended without writing /output/{SUBMISSION}")
    if output.read_bytes() == submission.read_bytes():
        return "the rerun gives the submission, byte for byte"
    _accept("the rerun's output", check_csv(output, kit))
    submitted, repeated = map(read_forecasts, (submission, output))  # rescaled, like theirs
    gaps = [
        (abs(p - q), query_id, column, p, q)
        for query_id, row in submitted.items()
        for column, p, q in zip(PROBABILITY_COLUMNS, row, repeated[query_id], strict=True)
        if p != q
    ]
    worst = WORST_ROW.format(*max(gaps)) if gaps else "every value is the same"
    if rows := len({query_id for size, query_id, *_ in gaps if size > TOLERANCE}):
        raise RerunError(f"rows that differ by more than {TOLERANCE:g}: {rows:,}; {worst}")
    return f"the rerun matches within {TOLERANCE:g}; {worst}"


def _needs_packages(entry: Path) -> bool:
    with ZipFile(entry) as archive:
        text = archive.read(REQUIREMENTS) if REQUIREMENTS in archive.namelist() else b""
    return any(line.partition(b"#")[0].strip() for line in text.splitlines())


def _note_omissions(entry: Path, kit: Kit, submission: bytes | None = None) -> None:
    """Warn of what no check covers: packages, and facts that the README, free text, lacks."""
    if _needs_packages(entry):
        warnings.warn(CANNOT_REHEARSE, Notice, stacklevel=2)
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


def _copy_kit(kit: Kit, public: Path) -> None:
    """A copy serves for a zipped kit too, and keeps a careless entry away from the original."""
    places = {public / METADATA: kit.root.child(METADATA)}
    for split, folder in kit.folders.items():
        places |= {public / split / name: folder.child(name) for name in SPLIT_FILES}
    for place, file in places.items():
        if file in kit.files:
            place.parent.mkdir(parents=True, exist_ok=True)
            with place.open("wb") as copy:
                copy.writelines(_chunks(file))


def _chunks(file: File) -> Iterator[bytes]:
    """A failure to write these happens outside `File.open`, which would blame it on the kit."""
    with file.open() as source:
        while chunk := source.read(1 << 20):
            yield chunk
