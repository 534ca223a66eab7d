"""Write a whole kit, without ever harming what is already in its folder."""

import hashlib
import json
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..contest.score import CONDITIONS
from ..errors import HouseEdgeError
from ..methods import baselines
from ..support.schema import from_data, to_data
from .play import stream_split
from .tables import SPLIT_FILES, write_split
from .worlds import World

METADATA = "metadata.json"
CHECKSUMS = "simulated_files"  # the metadata's key for the SHA-256 of each file that we wrote
TABLES = [f"{split}/{name}" for split, names in SPLIT_FILES.items() for name in names]
KIT_FILES = [*TABLES, METADATA]


def write_kit(folder: Path | str, world: World, seed: int) -> Path:
    """Write a kit into `folder`/public and return that path.

    Only an unedited simulated kit is replaced, and only once the new one is complete.
    """
    folder = Path(folder)
    public = folder / "public"
    from_data(World, to_data(world), "world")  # one built in code has had no checks yet
    if not any(world.episodes):
        raise HouseEdgeError("world.episodes: expected at least one episode")
    try:
        _refuse_other_kits(folder, public)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".simulate-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            _write_files(new, world, seed)
            _swap_in(new, public, old)
    except OSError as error:
        raise HouseEdgeError(f"{folder}: cannot write a kit there: {error.strerror}") from None
    return public


def _refuse_other_kits(folder: Path, public: Path) -> None:
    if any((folder / name).exists() for name in (*KIT_FILES, "queries.csv")):
        raise HouseEdgeError(f"{folder}: holds a kit's own files; choose another folder")
    if not any((public / name).exists() for name in KIT_FILES):
        return
    try:
        recorded = dict(json.loads((public / METADATA).read_bytes())[CHECKSUMS])
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        raise HouseEdgeError(
            f"{public}: holds a kit that simulate did not make; choose another folder"
        ) from None
    for name, checksum in _checksums(public).items():
        if recorded.get(name) != checksum:
            raise HouseEdgeError(
                f"{public / name}: not as simulate wrote it; move it, or choose another folder"
            )


def _write_files(public: Path, world: World, seed: int) -> None:
    public.mkdir()
    train = baselines.fit([])
    for split, count in world.episodes._asdict().items():
        if count:
            counts = write_split(public / split, stream_split(world, split, seed), train)
            train = counts if split == "train" else train
    origin = {"world": to_data(world), "seed": seed}
    metadata = {
        "round": world.round,
        "season_id": hashlib.sha256(json.dumps(origin).encode()).hexdigest()[:24],
        "max_points": world.max_points,
        "suite_version": "house-edge-simulator",
        "mode": "practice",
        "conditions": CONDITIONS,
        "counts_per_condition": {
            split: count // len(CONDITIONS) for split, count in world.episodes._asdict().items()
        },
        "machines_per_episode": world.machines,
        "warning": "Simulated by House Edge; not the contest's data.",
        "world": world.description,
        "seed": seed,
        CHECKSUMS: _checksums(public),
    }
    (public / METADATA).write_bytes(f"{json.dumps(metadata, indent=2)}\n".encode())


def _checksums(public: Path) -> dict[str, str]:
    checksums = {}
    for name in TABLES:
        with suppress(FileNotFoundError), (public / name).open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def _swap_in(new: Path, public: Path, old: Path) -> None:
    """Move the kit's files one by one, so that others stay put. A failure moves them all back."""
    with ExitStack() as undo:
        for source, target in ((public, old), (new, public)):
            for name in KIT_FILES:
                if (source / name).exists():
                    (target / name).parent.mkdir(parents=True, exist_ok=True)
                    undo.callback(_move_back, target / name, source / name)
                    (source / name).replace(target / name)
        undo.pop_all()
    for split in SPLIT_FILES:
        with suppress(OSError):  # only the emptied folder of a dropped split goes
            (public / split).rmdir()


def _move_back(moved: Path, origin: Path) -> None:
    if not origin.exists():
        moved.replace(origin)
