"""A table in memory, as the cells that its CSV file would hold, so that one reader checks both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import length_hint
from typing import Any

from ..errors import HouseEdgeError

MISSING = frozenset(["None", "nan", "<NA>", "NaT"])  # how Python, NumPy and pandas print no value
EXPECTED = "expected a data frame, a mapping of columns, or rows as mappings"


class InMemory:
    """A data frame, a mapping of columns, or rows as mappings. `name` stands for it in errors."""

    unit = "row"

    def __init__(self, table: Any, name: str) -> None:
        self.name = name
        named = self._columns(table)
        self.header = [str(label) for label, _ in named]
        columns = [self._cells(label, values) for label, values in named]
        for label, cells in zip(self.header, columns, strict=True):
            if len(cells) != len(columns[0]):
                raise HouseEdgeError(
                    f"{name}: found {len(cells):,} values of {label}, "
                    f"expected {len(columns[0]):,} as of {self.header[0]}"
                )
        self._rows = list(zip(*columns, strict=True))
        self._unread = iter(self._rows)

    def __str__(self) -> str:
        return self.name

    @property
    def line(self) -> int:
        """The position of the row that was read last, from 0."""
        return len(self._rows) - length_hint(self._unread) - 1

    def error(self, problem: str) -> HouseEdgeError:
        return HouseEdgeError(f"{self.name}, row {self.line}: {problem}")

    def rows(self) -> Iterator[Sequence[str]]:
        """The rows, from the first."""
        self._unread = iter(self._rows)
        return self._unread

    def _columns(self, table: Any) -> list[tuple[Any, Any]]:
        if hasattr(table, "items"):  # a mapping, or a frame of pandas
            return list(table.items())
        if hasattr(table, "columns"):
            return [(label, table[label]) for label in table.columns]
        if not isinstance(table, Iterable):
            raise HouseEdgeError(f"{self.name}: found {type(table).__name__}, {EXPECTED}")
        rows = list(table)
        for kind in dict.fromkeys(map(type, rows)):
            if not issubclass(kind, Mapping):
                raise HouseEdgeError(f"{self.name}: found rows of {kind.__name__}, {EXPECTED}")
        labels = dict.fromkeys(chain.from_iterable(rows))
        return [(label, [row.get(label) for row in rows]) for label in labels]

    def _cells(self, label: Any, column: Any) -> list[str]:
        if isinstance(column, str | bytes) or not isinstance(column, Iterable):
            raise HouseEdgeError(f"{self.name}: {label} is a single value, expected a column")
        if isinstance(column, Mapping):  # by row label, as `DataFrame.to_dict` gives it
            column = column.values()
        values = column.tolist() if hasattr(column, "tolist") else list(column)
        return list(map(str if {*map(type, values)} <= {str, int} else _cell, values))


def _cell(value: object) -> str:
    """A value as text. One missing value turns a frame's whole numbers, IDs too, into floats.

    >>> [_cell(value) for value in (7.0, 0.5, float("nan"), None, "None")]
    ['7', '0.5', '', '', 'None']
    """
    if isinstance(value, str):
        return value
    text = str(value)
    return "" if text in MISSING else text.removesuffix(".0")
