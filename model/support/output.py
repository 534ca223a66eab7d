"""Write one output file whole or not at all."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from ..errors import HouseEdgeError

STDOUT = "-"
# /dev/stdout and /dev/fd/3 may lead to a plain file, but the shell holds that file open.
DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


class Output:
    """A place for one result. Enter it before the work, so that a bad path costs no time.

    A file is replaced in one step, through any symbolic link, and keeps its permissions.
    A device, a pipe or "-" (stdout) is written directly; if its reader has gone, the
    BrokenPipeError passes through, for the caller to end quietly.
    """

    def __init__(self, path: Path | str, inputs: Iterable[Path | str] = ()) -> None:
        self.name = os.fspath(path)
        self._inputs = inputs
        self._target = Path(os.path.realpath(path))
        self._stream: BinaryIO | None = None
        self._draft = self._target.parent / f".house-edge-{os.urandom(8).hex()}.tmp"
        self._content = b""

    def __enter__(self) -> Self:
        with self._explained():
            if self.name == STDOUT:
                self._stream = sys.stdout.buffer
            else:
                self._prepare(Path(self.name))
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream is None:
            self._discard_draft()
        elif self.name != STDOUT:
            with suppress(OSError):  # `commit` has flushed, and reported any failure
                self._stream.close()

    def write(self, content: bytes) -> None:
        """Make `content` the whole output."""
        self.stage(content)
        self.commit()

    def stage(self, content: bytes) -> None:
        """Get `content` onto the disk. Stage outputs that belong together before any commit."""
        if self._stream is not None:
            self._content = content
            return
        with self._explained(), self._draft.open("xb") as draft:
            self._copy_permissions()
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())

    def commit(self) -> None:
        """Put what was staged in the previous output's place."""
        with self._explained():
            if self._stream is None:
                self._draft.replace(self._target)
                return
            rest = memoryview(self._content)
            while rest:  # under `python -u`, stdout may take only a part
                rest = rest[self._stream.write(rest) :]
            self._stream.flush()

    def _prepare(self, path: Path) -> None:
        try:
            status = path.stat()
        except FileNotFoundError:
            status = None
        if self.name.endswith(("/", os.sep)) or (status and stat.S_ISDIR(status.st_mode)):
            raise HouseEdgeError(f"{self.name or '.'}: a folder, expected the name of a file")
        if status:
            self._refuse_inputs(status)
            if not stat.S_ISREG(status.st_mode) or path.parent in DESCRIPTOR_FOLDERS:
                self._stream = path.open("ab")
                return
            if not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only")
        # The trial draft goes at once, so that even a kill during the work leaves nothing behind.
        try:
            self._draft.touch(exist_ok=False)
        finally:
            self._discard_draft()

    def _refuse_inputs(self, status: os.stat_result) -> None:
        for source in self._inputs:
            with suppress(OSError):  # an input that is not there cannot be lost
                if os.path.samestat(status, Path(source).stat()):
                    raise HouseEdgeError(
                        f"{self.name}: this is the input {source}; choose another output"
                    )

    def _copy_permissions(self) -> None:
        # There may be no previous file, and not every file system or user may set these.
        with suppress(OSError):
            status = self._target.stat()
            self._draft.chmod(stat.S_IMODE(status.st_mode))
            if sys.platform != "win32":
                os.chown(self._draft, status.st_uid, status.st_gid)

    def _discard_draft(self) -> None:
        with suppress(OSError):
            self._draft.unlink()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            reason = f"no folder {self._target.parent}" if missing else error.strerror
            raise HouseEdgeError(f"{self.name}: cannot be written: {reason}") from None
