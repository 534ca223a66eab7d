"""Results go to stdout; progress, notices and the closing line go to stderr."""

import errno
import os
import sys
from hashlib import sha256
from pathlib import Path
from typing import TextIO

READER_LEFT = (errno.EPIPE, errno.EINVAL)  # the second is how Windows says it
# Text from files must not steer the terminal.
CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


class Console:
    """All that a command prints."""

    def __init__(self) -> None:
        self.quiet = False
        self._drawn = 0  # the width of the progress line now on the terminal

    def result(self, text: str) -> None:
        self._print(text, sys.stdout)

    def note(self, text: str) -> None:
        self._print(text, sys.stderr)

    def wrote(self, what: str, path: object, content: bytes) -> None:
        """The closing line."""
        self.note(f"Wrote {what} to {path} (SHA-256 {sha256(content).hexdigest()})")

    def progress(self, step: str) -> None:
        """Say what comes next: on a terminal, in place of the last step."""
        if self.quiet:
            return
        line = f"{step}..."
        if sys.stderr and sys.stderr.isatty():
            self._erase()
            self._write(line, sys.stderr)
            self._drawn = len(line)
        else:
            self.note(line)

    @staticmethod
    def abandon(stream: TextIO) -> None:
        """Nobody reads `stream` any more: drop what is still to come, Python's last flush too."""
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())

    def _print(self, text: str, stream: TextIO | None) -> None:
        self._erase()
        self._write(text.rstrip("\n").translate(CONTROLS) + "\n", stream)

    def _erase(self) -> None:
        if self._drawn:  # with spaces, as old Windows consoles know no escape codes
            self._write(f"\r{' ' * self._drawn}\r", sys.stderr)
            self._drawn = 0

    def _write(self, text: str, stream: TextIO | None) -> None:
        if stream is None:  # closed before Python started
            return
        encoding = stream.encoding or "utf-8"  # a legacy code page lacks most characters
        try:
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
        except OSError as error:
            self.abandon(stream)
            # The work and its verdict do not depend on being watched, but a lost result does.
            if stream is sys.stdout and error.errno not in READER_LEFT:
                raise
