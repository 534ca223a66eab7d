"""The one reader of tables: any layout that people save, and errors that name the place."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from os import PathLike
from pathlib import Path

from ..episode import PAYOUTS
from ..errors import HouseEdgeError
from .files import File
from .limits import MAX_TITLE_LINES
from .memory import InMemory
from .rows import Rows, shown

DELIMITERS = ",;\t"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}")  # the contest's rule for IDs and types
NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")

Source = File | InMemory


class Table:
    """The wanted columns of a source. Iterating gives each row's cells, in the wanted order."""

    def __init__(self, rows: Rows | InMemory, columns: Sequence[str]) -> None:
        self.error, self.unit = rows.error, rows.unit
        self._rows, self._columns = rows, columns
        self.raw_rows: Iterator[Sequence[str]]
        if isinstance(rows, Rows):
            self._delimiter, self.header = _find_header(rows, columns)
            self.raw_rows = rows.split(self._delimiter)
        else:
            self._delimiter, self.header = ",", _header_in_memory(rows, columns)
            self.raw_rows = rows.rows()
        self.width = len(self.header)
        self.positions = [self.header.index(column) for column in columns]
        self._pick = itemgetter(*self.positions)

    def __iter__(self) -> Iterator[list[str]]:
        return filter(None, map(self.cells, self.raw_rows))

    @property
    def line(self) -> int:
        return self._rows.line

    def offer_blocks(self, shortcut: Callable[[str], int]) -> None:
        """As `Rows.offer_blocks`, if this is a text of just the wanted columns, between commas."""
        is_plain = self._delimiter == "," and self.header == [*self._columns]
        if is_plain and isinstance(self._rows, Rows):
            self._rows.offer_blocks(shortcut)

    def cells(self, row: Sequence[str]) -> list[str] | None:
        """The wanted cells of a raw row, trimmed, or None for an empty row."""
        if not any(map(str.strip, row)):
            return None
        if len(row) != self.width:
            self._check_width(row)
        return [cell.strip() for cell in self._pick(row)]

    def wrong(self, column: str, cell: str, expected: str) -> HouseEdgeError:
        return self.error(f"{column} is {shown(cell) if cell else 'empty'}, expected {expected}")

    def name(self, column: str, cell: str) -> str:
        """An ID, type or condition."""
        if not NAME.fullmatch(cell):
            expected = "a letter or digit, then up to 127 letters, digits or any of _ . : -"
            raise self.wrong(column, cell, expected)
        return cell

    def whole(self, column: str, cell: str, low: int, high: int | None = None) -> int:
        """A whole number from `low` to `high`, however it is spelled."""
        value = self._number(cell)
        if value is None or not value.is_integer() or not low <= value <= (high or value):
            bounds = f"of {low} or more" if high is None else f"from {low} to {high:,}"
            raise self.wrong(column, cell, f"a whole number {bounds}")
        # Only among commas is the point in "2.000" sure to be a decimal point.
        ambiguous = MAYBE_THOUSANDS.fullmatch(cell) and ("," in cell or self._delimiter != ",")
        if ambiguous and (high is None or 1000 * value <= high):
            raise self.wrong(
                column, cell, f"either {value:.0f} or {value:.0f}000, with no separator"
            )
        return int(value)

    def outcome(self, column: str, cell: str) -> int:
        """A payout, as its index in PAYOUTS."""
        value = self._number(cell)
        if value not in PAYOUTS:
            raise self.wrong(column, cell, f"one of {', '.join(map(str, PAYOUTS))}")
        return PAYOUTS.index(value)

    def probability(self, column: str, cell: str) -> float:
        value = self._number(cell)
        if value is None or not 0 <= value <= 1:
            raise self.wrong(column, cell, "a number from 0 to 1")
        return value

    def _number(self, cell: str) -> float | None:
        cell = cell.replace(",", ".").replace("−", "-")
        # float() alone would take "nan", "1_0" and the digits of other scripts.
        return float(cell) if NUMBER.fullmatch(cell) else None

    def _check_width(self, row: Sequence[str]) -> None:
        """Spreadsheets add and drop empty cells at a row's end; only that may change its width."""
        lacking = [c for c, n in zip(self._columns, self.positions, strict=True) if n >= len(row)]
        if lacking or any(map(str.strip, row[self.width :])):
            found = f"the row {shown(self._delimiter.join(row))}"
            fault = f"is cut short, with no {lacking[0]}" if lacking else "is too long"
            raise self.error(f"{found} {fault}: found {len(row)} cells, expected {self.width}")


def as_source(given: object, name: str) -> Source:
    """A file, given as such or by its path, or else a table in memory to be called `name`."""
    if isinstance(given, str | PathLike):
        return File(Path(given))
    return given if isinstance(given, File) else InMemory(given, name)


@contextmanager
def open_table(source: Source, columns: Sequence[str]) -> Iterator[Table]:
    """The table in `source`, which must have these columns, two or more."""
    if isinstance(source, InMemory):
        yield Table(source, columns)
        return
    with (
        source.open() as stream,
        io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text,
    ):
        rows = Rows(text, str(source))
        try:
            yield Table(rows, columns)
        except csv.Error:
            raise rows.quote_error() from None


def _find_header(rows: Rows, columns: Sequence[str]) -> tuple[str, list[str]]:
    """The delimiter and the names of the first line that holds all of the columns."""
    near_misses = []
    while rows.line <= MAX_TITLE_LINES and (line := rows.next_line()):
        for delimiter in DELIMITERS if line.strip() else "":
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if not (fault := _header_fault(header, columns, line.strip())):
                return delimiter, header
            if not (missing := len({*columns} - {*header})):
                raise rows.error(fault)
            near_misses.append((missing, rows.line, fault))
    if not near_misses:
        raise rows.error(f"found no header, expected the columns {', '.join(columns)}", line=1)
    _, number, fault = min(near_misses)
    raise rows.error(fault, number)


def _header_in_memory(table: InMemory, columns: Sequence[str]) -> list[str]:
    header = _names(table.header or columns)  # an empty list of rows names no columns
    if fault := _header_fault(header, columns, ",".join(table.header)):
        raise HouseEdgeError(f"{table}: {fault}")
    return header


def _names(cells: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _header_fault(header: list[str], columns: Sequence[str], text: str) -> str | None:
    expected = f"expected the columns {', '.join(columns)}"
    if missing := [column for column in columns if column not in header]:
        return f"no column {', '.join(missing)} in the header {shown(text)}, {expected}"
    if repeated := [column for column in columns if header.count(column) > 1]:
        return f"found the column {repeated[0]} twice, {expected} once each"
    return None
