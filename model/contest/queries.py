"""The files that have one row per query."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from ..errors import HouseEdgeError
from .limits import MAX_CUTOFF, MAX_MACHINES, MAX_QUERIES, MAX_TICKS
from .table import Source, Table, open_table

T = TypeVar("T")
QUERY_COLUMNS = ("episode_id", "machine_id", "machine_type", "signal", "cutoff")


class Query(NamedTuple):
    """A row of queries.csv."""

    episode_id: str
    machine_id: str
    kind: str
    signal: int
    cutoff: int


def read_per_query(
    source: Source,
    columns: Sequence[str],
    convert: Callable[[Table, list[str]], T],
    query_ids: Collection[str] | None = None,
) -> dict[str, T]:
    """By query ID, what `convert` makes of the row's cells. It must have just any `query_ids`."""
    values: dict[str, T] = {}
    lines: dict[str, int] = {}
    with open_table(source, ("query_id", *columns)) as table:
        for query_id, *cells in table:
            if table.name("query_id", query_id) in lines:
                expected = f"each query once, but it is also on {table.unit} {lines[query_id]}"
                raise table.wrong("query_id", query_id, expected)
            if len(values) == MAX_QUERIES:
                raise table.error(f"too many queries, expected at most {MAX_QUERIES:,} in a split")
            values[query_id], lines[query_id] = convert(table, cells), table.line
    if query_ids is not None:
        expect_same_queries(str(source), values, query_ids)
    return values


def read_queries(source: Source) -> dict[str, Query]:
    """A split's queries by ID, consistent with each other and within the limits."""
    return read_per_query(source, QUERY_COLUMNS, _Roster().admit)


def read_labels(source: Source, query_ids: Collection[str]) -> dict[str, int]:
    """The outcome of each query."""
    return read_per_query(source, ["outcome"], lambda t, row: t.outcome("outcome", *row), query_ids)


def expect_same_queries(name: str, found: Collection[str], expected: Collection[str]) -> None:
    """Refuse the file called `name` unless it has a row for each query and for nothing else."""
    missing = sorted(query_id for query_id in expected if query_id not in found)
    unknown = sorted(query_id for query_id in found if query_id not in expected)
    faults = [
        f"{fault} {query_ids[0]!r}" + f" and {len(query_ids) - 1:,} more" * (len(query_ids) > 1)
        for fault, query_ids in (("no row for", missing), ("a row for the unknown", unknown))
        if query_ids
    ]
    if faults:
        hint = "; is it for another split or round?" * (0 < len(unknown) == len(found))
        raise HouseEdgeError(
            f"{name}: found {', and '.join(faults)}, "
            f"expected the split's {len(expected):,} queries{hint}"
        )


class _Roster:
    """The machines that queries.csv has named so far, to check each new row against."""

    def __init__(self) -> None:
        self._episodes: dict[str, tuple[int, dict[str, int]]] = {}  # cutoff, line by machine
        self._traits: dict[tuple[str, ...], tuple[str, int, int]] = {}  # by their cells
        self._ticks = 0

    def admit(self, table: Table, cells: list[str]) -> Query:
        episode_id, machine_id, kind, signal, cutoff = cells
        traits = self._traits.get((kind, signal, cutoff))
        if traits is None:
            traits = self._traits[kind, signal, cutoff] = (
                table.name("machine_type", kind).lower(),
                table.whole("signal", signal, -1, 1),
                table.whole("cutoff", cutoff, 0, MAX_CUTOFF),
            )
        query = Query(
            table.name("episode_id", episode_id), table.name("machine_id", machine_id), *traits
        )
        self._join_episode(table, query)
        self._ticks += query.cutoff
        if self._ticks > MAX_TICKS:
            raise table.error(
                f"the cutoffs add up to {self._ticks:,} ticks, "
                f"expected at most {MAX_TICKS:,} in a split"
            )
        return query

    def _join_episode(self, table: Table, query: Query) -> None:
        cutoff, lines = self._episodes.setdefault(query.episode_id, (query.cutoff, {}))
        if query.cutoff != cutoff:
            first = f"{table.unit} {min(lines.values())}"
            expected = f"{cutoff} as on {first}: an episode has one cutoff"
            raise table.wrong("cutoff", str(query.cutoff), expected)
        if query.machine_id in lines:
            other = f"{table.unit} {lines[query.machine_id]}"
            expected = f"one query a machine, but it has another on {other}"
            raise table.wrong("machine_id", query.machine_id, expected)
        if len(lines) == MAX_MACHINES:
            raise table.error(
                f"too many machines in episode {query.episode_id!r}, "
                f"expected at most {MAX_MACHINES}"
            )
        lines[query.machine_id] = table.line
