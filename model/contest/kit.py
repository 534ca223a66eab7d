"""Find a kit's files, in a folder, a ZIP or a bare log, and read its splits as episodes."""

import stat
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple

from ..episode import Episode
from ..errors import HouseEdgeError
from ..support.schema import Range, from_data, parse_json
from .files import File, is_zip, reading, zip_members
from .history import HISTORY_COLUMNS
from .limits import MAX_METADATA_BYTES
from .queries import Query, read_queries
from .split import read_split
from .table import open_table

SPLITS = ("train", "validation", "test")
METADATA = "metadata.json"
PRIVATE = "private"  # beside a simulated kit's `public`; only scoring reads it
LOGS = ("queries.csv", "history.csv")
ANSWERS = ("targets.csv", "reference.csv", "conditions.csv")
SPLIT_FILES = (*LOGS, *ANSWERS, "labels.csv", "sample_submission.csv", "bayes.csv")

Exists = Callable[[File], bool]


class Metadata(NamedTuple):
    """What we use of metadata.json."""

    round: str
    season_id: str
    max_points: Annotated[float, Range(1e-6, 1e6)]
    simulated: bool = False


class Kit(NamedTuple):
    """Where a kit's files are. It holds nothing open, so it can be sent to another process."""

    name: str  # the path that the user gave
    split: str | None  # set if that path was a single split's
    root: File  # the `public` folder
    folders: dict[str, File]  # of the splits that are there
    files: frozenset[File]
    is_log: bool = False  # a bare log is a test split of one file, its `root`

    def has(self, split: str) -> bool:
        return split in self.folders

    def has_answers(self, split: str) -> bool:
        """Whether the kit has all that it takes to score this split."""
        return self.has(split) and self.files.issuperset(
            [self.root.child(METADATA), *map(self.folders[split].child, ANSWERS)]
        )

    def paths(self) -> list[Path]:
        """The kit's files on disk: its ZIP, or its tables and metadata, private ones included."""
        private = self.root.sibling(PRIVATE)
        secrets = [private.child(METADATA), *map(private.child("test").child, ANSWERS)]
        return sorted({file.path for file in (*self.files, *filter(File.exists, secrets))})

    def file(self, split: str, name: str) -> File:
        """One of a split's files, which must be there."""
        if self.is_log:
            raise self._needs_kit(f"{split}/{name}")
        if not self.has(split):
            raise HouseEdgeError(
                f"{self.name}: no {split} split, only {' and '.join(self.folders)}; "
                f"expected {self.root.child(split).child('queries.csv')}"
            )
        return self._present(self.folders[split].child(name))

    def metadata(self) -> Metadata:
        if self.is_log:
            raise self._needs_kit(METADATA)
        file = self._present(self.root.child(METADATA))
        data = read_json(file)
        if isinstance(data, dict):
            if data.get("suite_version") == "house-edge-simulator":  # the mark of release 0.1.0
                data["simulated"] = True
            data = {key: value for key, value in data.items() if key in Metadata._fields}
        return from_data(Metadata, data, str(file))

    def queries(self, split: str) -> dict[str, Query]:
        """The split's queries by ID, without the cost of reading its history."""
        return read_queries(self.file(split, "queries.csv"))

    def episodes(self, split: str, labels: bool = False) -> list[Episode]:
        """The split's episodes, in an order that depends on neither the rows' order nor the IDs.

        With `labels`, the machines carry the outcomes in labels.csv, if the split has that file.
        """
        if self.is_log and self.has(split):
            return read_split(self.root, None)
        queries, history = (self.file(split, name) for name in LOGS)
        outcomes = self.folders[split].child("labels.csv")
        return read_split(history, queries, outcomes if labels and outcomes in self.files else None)

    def split_to_fit(self) -> str:
        """Train or, without it, the split that would be forecast."""
        return "train" if self.has("train") else self.split or [*self.folders][-1]

    def _needs_kit(self, name: str) -> HouseEdgeError:
        return HouseEdgeError(f"{self.name}: a bare log, expected a kit that holds {name}")

    def _present(self, file: File) -> File:
        if file not in self.files:
            raise HouseEdgeError(f"{file}: no such file, expected it in the kit")
        return file


def read_json(file: File, limit: int = MAX_METADATA_BYTES) -> object:
    with file.open() as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise HouseEdgeError(f"{file}: too large, expected at most {limit:,} bytes")
    return parse_json(content, str(file))


def read_kit(path: Path | str) -> Kit:
    """The kit at `path`: `public`, the folder above, its ZIP, one split's folder, or a bare log."""
    path = Path(path)
    with reading(path):
        if path.is_dir():
            kit = _folder_kit(path)
        elif stat.S_ISREG(path.stat().st_mode):
            kit = _zip_kit(path) if is_zip(path) else _log_kit(path)
        else:
            raise HouseEdgeError(f"{path}: a device or a pipe, expected a folder or a file")
    if not kit.folders:
        raise HouseEdgeError(
            f"{path}: no kit here; expected train, validation or test folders "
            "that hold queries.csv and history.csv"
        )
    return kit


def require_kit(given: object) -> None:
    """A caller may well give the path instead."""
    if not isinstance(given, Kit):
        raise HouseEdgeError(f"found a {type(given).__name__} for the kit; use `read_kit(path)`")


def _folder_kit(path: Path) -> Kit:
    def exists(file: File) -> bool:
        return file.path.exists()

    for root in (path, path / "public"):
        if (kit := _assemble(path, File(root), exists)).folders:
            return kit
    if not _is_split(File(path), exists):
        return kit
    named = path if path.name.lower() in SPLITS else path.resolve()  # "." has no name or parent
    return _assemble(path, File(named.parent), exists, File(named))


def _log_kit(path: Path) -> Kit:
    log = File(path)
    with open_table(log, HISTORY_COLUMNS):  # so that any other file is refused at once
        return Kit(str(path), "test", log, {"test": log}, frozenset([log]), is_log=True)


def _zip_kit(path: Path) -> Kit:
    members = {name for name in zip_members(path) if "__MACOSX" not in name.split("/")}

    def exists(file: File) -> bool:
        return file.member in members

    folders = sorted({_parent(name) for name in members if name.rpartition("/")[2] in LOGS})
    splits = [folder for folder in folders if folder.rpartition("/")[2] in SPLITS]
    roots = sorted({*map(_parent, splits)} or folders)
    if len(roots) > 1:
        raise HouseEdgeError(f"{path}: holds kits in {roots[0]!r} and {roots[1]!r}, expected one")
    root = File(path, roots[0] if roots else "")
    return _assemble(path, root, exists, root if folders and not splits else None)


def _assemble(path: Path, root: File, exists: Exists, chosen: File | None = None) -> Kit:
    """The kit under `root`. A `chosen` folder takes the place of the split that it stands for."""
    folders = {name: root.child(name) for name in SPLITS if _is_split(root.child(name), exists)}
    files = [folder.child(name) for folder in folders.values() for name in SPLIT_FILES]
    split = None
    if chosen:
        split = _role(chosen, exists)
        folders[split] = chosen
        files += map(chosen.child, SPLIT_FILES)
        root = chosen if exists(chosen.child(METADATA)) else root
    present = frozenset(filter(exists, [*files, root.child(METADATA)]))
    return Kit(str(path), split, root, folders, present)


def _is_split(folder: File, exists: Exists) -> bool:
    return any(exists(folder.child(name)) for name in LOGS)


def _role(folder: File, exists: Exists) -> str:
    """The split that a folder is named for or, failing that, whose files it has."""
    if folder.path.name.lower() in SPLITS:
        return folder.path.name.lower()
    if exists(folder.child("targets.csv")):
        return "validation"
    return "train" if exists(folder.child("labels.csv")) else "test"


def _parent(member: str) -> str:
    return member.rpartition("/")[0]
