"""Write an entry's ZIP and its submission together, over nothing but that entry's own files."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..contest.files import reading
from ..errors import HouseEdgeError
from ..support.output import Output
from ..support.signals import signals_held
from .pack import Entry
from .rules import SUBMISSION, read_readme


class Destination(NamedTuple):
    """Where an entry goes. With `force`, anything there is replaced but the `inputs`."""

    zip_path: Path
    inputs: Sequence[Path]
    force: bool

    @property
    def csv_path(self) -> Path:
        return self.zip_path.with_name(SUBMISSION)

    def try_out(self) -> None:
        """Raise, before any work, if either file could never be written."""
        if self.zip_path.suffix.lower() != ".zip":
            raise HouseEdgeError(f"{self.zip_path}: expected a name that ends in .zip")
        with Output(self.zip_path, self.inputs), Output(self.csv_path, self.inputs):
            pass

    def write(self, entry: Entry) -> None:
        """Change both files, or neither."""
        with (
            _locked(self.zip_path.parent),
            Output(self.zip_path, self.inputs) as zip_output,
            Output(self.csv_path, self.inputs) as csv_output,
            Output(self.csv_path) as undo,
        ):
            previous = self._previous_submission()
            if not self.force:
                self._refuse_others(entry, previous)
            zip_output.stage(entry.zipped)
            csv_output.stage(entry.submission)
            undo.stage(previous or b"")
            with signals_held():
                csv_output.commit()
                try:
                    zip_output.commit()
                except HouseEdgeError:  # as on Windows, while another program has the ZIP open
                    if previous is None:
                        self.csv_path.resolve().unlink()
                    else:
                        undo.commit()
                    raise

    def _previous_submission(self) -> bytes | None:
        with reading(self.csv_path):
            return self.csv_path.read_bytes() if self.csv_path.is_file() else None

    def _refuse_others(self, entry: Entry, previous: bytes | None) -> None:
        if self.zip_path.is_file() and entry.fingerprint not in read_readme(self.zip_path):
            raise _in_the_way(self.zip_path, "not an entry for this round and kit")
        if previous is None or previous == entry.submission:
            return
        checksum = sha256(previous).hexdigest()
        zips = sorted(self.zip_path.parent.glob("*.[zZ][iI][pP]"))
        claims = [path for path in zips if checksum in read_readme(path).lower()]
        if not claims:
            raise _in_the_way(self.csv_path, f"holds other forecasts than {self.zip_path.name}'s")
        for path in claims:
            if not (self.zip_path.exists() and path.samefile(self.zip_path)):
                raise _in_the_way(self.csv_path, f"the submission of {path.name}")


def _in_the_way(path: Path, what: str) -> HouseEdgeError:
    return HouseEdgeError(f"{path}: {what}; choose another folder, or add --force to replace it")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Wait for any other `pack` that is writing here. The lock goes with its process."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            flags = os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
            for _ in range(200):  # writing takes well under these ten seconds
                with suppress(FileExistsError, PermissionError):
                    stack.callback(os.close, os.open(folder / ".house-edge.lock", flags))
                    break
                time.sleep(0.05)
            else:
                raise HouseEdgeError(f"{folder / '.house-edge.lock'}: another pack holds this lock")
        else:
            import fcntl

            with suppress(OSError):  # some network file systems have no locks
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
