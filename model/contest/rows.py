"""Text to rows of cells, a block at a time, so that no input can fill the memory."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TextIO

from ..errors import HouseEdgeError
from .limits import MAX_BYTES, MAX_LINE

if TYPE_CHECKING:
    from _csv import Reader

BLOCK = 1 << 16  # characters; under MAX_LINE, so only a block's last line can be too long
UNDECODED = "[\udc80-\udcff]"  # what errors="surrogateescape" makes of bytes that are not UTF-8


class Rows:
    """The rows of a CSV text, and the line that they have reached."""

    unit = "line"

    def __init__(self, text: TextIO, name: str) -> None:
        self.name = name
        self._text = text
        self._lines_before = 0  # the current block
        self._reader = csv.reader(())
        self._lines: list[str] = []
        self._delimiter = ","
        self._shortcut: Callable[[str], int] | None = None

    @property
    def line(self) -> int:
        return self._lines_before + self._reader.line_num

    def error(self, problem: str, line: int | None = None) -> HouseEdgeError:
        return HouseEdgeError(f"{self.name}, line {line or self.line}: {problem}")

    def next_line(self) -> str:
        """One line as it stands, or "" at the end. For use before `split`."""
        line = self._checked(self._text.readline(MAX_LINE + 1))
        self._lines_before += 1
        return line

    def split(self, delimiter: str) -> Iterator[list[str]]:
        """The remaining rows. No Python code runs between two rows of a block."""
        self._delimiter = delimiter
        return chain.from_iterable(self._readers())

    def offer_blocks(self, shortcut: Callable[[str], int]) -> None:
        """Leave each block to `shortcut`, which counts its lines, until it first returns 0."""
        self._shortcut = shortcut

    def quote_error(self) -> HouseEdgeError:
        """Explain a csv.Error, which surfaces lines after the quote that caused it."""
        reader, start = self._parse(self._lines), 0
        try:
            for _ in reader:
                start = reader.line_num
        except csv.Error:
            pass
        found = shown(self._lines[start].rstrip())
        problem = f"found an unclosed quote in {found}, expected quotes around whole cells"
        return self.error(problem, self._lines_before + start + 1)

    def _readers(self) -> Iterator[Iterable[list[str]]]:
        size = 0
        while block := self._next_block():
            size += len(block)
            if size > MAX_BYTES:
                raise self.error(f"the file goes on, expected at most {MAX_BYTES:,} bytes")
            if self._shortcut and (lines := self._shortcut(block)):
                self._lines_before += lines
                continue
            self._shortcut, self._lines_before = None, self.line
            self._lines = _split_lines(block)
            self._reader = self._parse(self._lines)
            yield self._reader

    def _parse(self, lines: list[str]) -> "Reader":
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)

    def _next_block(self) -> str:
        """Whole lines, and enough of them to close a quoted cell that holds line breaks."""
        parts = [self._text.read(BLOCK) + self._text.readline(MAX_LINE + 1)]
        quotes, room = parts[0].count('"') if '"' in parts[0] else 0, MAX_LINE
        while quotes % 2 and room > 0 and parts[-1].endswith("\n"):
            parts.append(self._text.readline(MAX_LINE + 1))
            quotes, room = quotes + parts[-1].count('"'), room - len(parts[-1])
        return self._checked("".join(parts))

    def _checked(self, block: str) -> str:
        def error_at(position: int, problem: str) -> HouseEdgeError:
            return self.error(problem, self.line + block.count("\n", 0, position) + 1)

        if not block.isascii() and (bad := re.search(UNDECODED, block)):
            byte = ord(bad[0]) - 0xDC00
            problem = f"found the byte {byte:#x}, expected UTF-8 text; save the file as CSV UTF-8"
            raise error_at(bad.start(), problem)
        end = len(block) - block.endswith("\n")
        start = block.rfind("\n", 0, end) + 1
        if end - start > MAX_LINE:
            found = shown(block[start:end])
            raise error_at(start, f"found {found}, expected at most {MAX_LINE:,} characters a line")
        return block


def shown(text: str, width: int = 80) -> str:
    r"""A user's text for a message: short, on one line, with no control characters.

    >>> print(shown("a\tlong cell", width=6))
    'a\tlong'...
    """
    return repr(text[:width]) + "..." * (len(text) > width)


def _split_lines(block: str) -> list[str]:
    if '"' not in block:
        return block.removesuffix("\n").split("\n")
    # A quoted cell keeps its line breaks. Strict csv would refuse the spaces that follow one.
    return [f"{line}\n" for line in re.sub('" +', '"', block).removesuffix("\n").split("\n")]
