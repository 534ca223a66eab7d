"""One way to read a file, whether it lies on disk or inside a ZIP."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from ..errors import HouseEdgeError
from .limits import MAX_BYTES

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo


class File(NamedTuple):
    """A file or folder on disk or, given `member`, one inside the ZIP at `path`."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    def child(self, name: str) -> "File":
        if self.member is None:
            return File(self.path / name)
        return File(self.path, f"{self.member}/{name}" if self.member else name)

    def sibling(self, name: str) -> "File":
        if self.member is not None:
            return File(self.path, self.member.rpartition("/")[0]).child(name)
        named = self.path.resolve() if self.path.name in ("", "..") else self.path
        return File(named.parent / name)

    def exists(self) -> bool:
        """False too in a folder that may not be looked into."""
        if self.member is not None:
            return self.member in zip_members(self.path)
        return os.path.exists(self.path)  # noqa: PTH110, as Path.exists raises there

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes. Any failure to get them, now or later, is a HouseEdgeError."""
        if self.member is None:
            with reading(self), self.path.open("rb") as stream:
                yield stream
        else:
            with (
                _open_zip(self.path) as archive,
                archive.open(_index(archive)[self.member]) as stream,
            ):
                yield stream


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Report the system's refusal to read `name` as bad input."""
    try:
        yield
    except FileNotFoundError:
        raise HouseEdgeError(f"{name}: no such file or folder") from None
    except OSError as error:
        raise HouseEdgeError(f"{name}: cannot be read: {error.strerror or error}") from None


def is_zip(path: Path) -> bool:
    """Whether a file is a ZIP, whatever its name. One that was cut short still starts like one."""
    from zipfile import is_zipfile

    with path.open("rb") as stream:
        return stream.read(4) == b"PK\3\4" or is_zipfile(stream)


def zip_members(path: Path) -> list[str]:
    """The names in a ZIP that is safe to read. Nothing is ever unpacked to disk."""
    from zipfile import ZIP_DEFLATED, ZIP_STORED

    with _open_zip(path) as archive:
        entries, names = archive.infolist(), [*_index(archive)]
    size = sum(entry.file_size for entry in entries)
    if size > MAX_BYTES:
        raise HouseEdgeError(f"{path}: unpacks to {size:,} bytes, expected at most {MAX_BYTES:,}")
    for entry in entries:
        # zipfile bounds its memory only for these two methods. Flag bit 0 marks encryption.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or entry.flag_bits & 1:
            raise HouseEdgeError(
                f"{path}: {entry.filename!r} is encrypted or unusually compressed, "
                "expected a plain ZIP; unpack it and give the folder"
            )
    return names


def _index(archive: "ZipFile") -> dict[str, "ZipInfo"]:
    # Windows PowerShell writes backslashes between folders.
    return {entry.filename.replace("\\", "/").lstrip("/"): entry for entry in archive.infolist()}


@contextmanager
def _open_zip(path: Path) -> Iterator["ZipFile"]:
    import zlib  # a kit in a folder should not pay for these two imports
    from zipfile import BadZipFile, ZipFile

    try:
        with reading(path), ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise HouseEdgeError(
            f"{path}: expected a kit's folder or an undamaged ZIP ({str(error) or 'cut short'})"
        ) from None
