"""Write a whole kit, without ever harming what is already in its folder."""

import hashlib
import json
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..contest.kit import METADATA, PRIVATE
from ..contest.score import CONDITIONS
from ..errors import HouseEdgeError
from ..methods import baselines
from ..support.schema import from_data, to_data, to_text
from .play import stream_split
from .tables import PUBLIC, TABLES, write_split
from .worlds import World

SUITE_VERSION = "experimentation-suite-v3"  # the organizers' checker accepts no other
CHECKSUMS = "simulated_files"  # the metadata's key for the SHA-256 of each file that we wrote
PARTS = {  # the tables of each of a kit's two folders
    part: [f"{split}/{name}" for split, names in splits.items() for name in names]
    for part, splits in TABLES.items()
}
KIT_FILES = [Path(part, name) for part, names in PARTS.items() for name in (*names, METADATA)]


def write_kit(folder: Path | str, world: World, seed: int) -> Path:
    """Write a kit into `folder`/public, and return that path. Its secrets go into `folder`/private.

    Only an unedited simulated kit is replaced, and only once the new one is complete.
    """
    folder = Path(folder)
    from_data(World, to_data(world), "world")  # one built in code has had no checks yet
    if not any(world.episodes):
        raise HouseEdgeError("world.episodes: expected at least one episode")
    try:
        if any((folder / name).exists() for name in (*PARTS[PUBLIC], METADATA, "queries.csv")):
            raise HouseEdgeError(f"{folder}: holds a kit's own files; choose another folder")
        for part in PARTS:
            _refuse_others_files(folder / part)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".simulate-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            _write_files(new, world, seed)
            _swap_in(new, folder, old)
    except OSError as error:
        raise HouseEdgeError(f"{folder}: cannot write a kit there: {error.strerror}") from None
    return folder / PUBLIC


def _refuse_others_files(part: Path) -> None:
    if not any((part / name).exists() for name in (*PARTS[part.name], METADATA)):
        return
    try:
        recorded = dict(json.loads((part / METADATA).read_bytes())[CHECKSUMS])
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        raise HouseEdgeError(
            f"{part}: holds files that simulate did not make; choose another folder"
        ) from None
    for name, checksum in _checksums(part).items():
        if recorded.get(name) != checksum:
            raise HouseEdgeError(
                f"{part / name}: not as simulate wrote it; move it, or choose another folder"
            )


def _write_files(folder: Path, world: World, seed: int) -> None:
    train = baselines.fit([])
    for split, count in world.episodes._asdict().items():
        if count:
            counts = write_split(folder, split, stream_split(world, split, seed), train)
            train = counts if split == "train" else train
    checksums = _checksums(folder / PUBLIC)
    # Made from the public files alone, so that it tells nothing that they don't.
    season_id = hashlib.sha256(json.dumps(checksums).encode()).hexdigest()[:24]
    public = {
        "round": world.round,
        "season_id": season_id,
        "max_points": world.max_points,
        "suite_version": SUITE_VERSION,
        "mode": "practice",
        "conditions": CONDITIONS,
        "counts_per_condition": {
            split: count // len(CONDITIONS) for split, count in world.episodes._asdict().items()
        },
        "machines_per_episode": world.machines,
        "simulated": True,
        "warning": "Simulated by House Edge; not the contest's data.",
        CHECKSUMS: checksums,
    }
    private = {
        "season_id": season_id,
        "seed": seed,
        "world": world,
        CHECKSUMS: _checksums(folder / PRIVATE),
    }
    for part, metadata in ((PUBLIC, public), (PRIVATE, private)):
        (folder / part).mkdir(exist_ok=True)
        (folder / part / METADATA).write_bytes(f"{to_text(to_data(metadata))}\n".encode())


def _checksums(part: Path) -> dict[str, str]:
    checksums = {}
    for name in PARTS[part.name]:
        with suppress(FileNotFoundError), (part / name).open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def _swap_in(new: Path, folder: Path, old: Path) -> None:
    """Move the kit's files one by one, so that others stay put. A failure moves them all back."""
    with ExitStack() as undo:
        for source, target in ((folder, old), (new, folder)):
            for name in KIT_FILES:
                if (source / name).exists():
                    _make_folder((target / name).parent, undo)
                    undo.callback(_move_back, target / name, source / name)
                    (source / name).replace(target / name)
        undo.pop_all()
    for name in KIT_FILES:
        _remove_if_empty((folder / name).parent)  # that of a dropped split


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _move_back(moved: Path, origin: Path) -> None:
    if not origin.exists():
        moved.replace(origin)
