"""A spin log that comes with no queries: each machine is asked about its episode's next tick."""

import warnings
from collections import Counter

from ..episode import UNKNOWN_TYPE, UNSEEN
from ..errors import HouseEdgeError, Notice
from .history import HISTORY_COLUMNS, SpinReader, Spins
from .limits import MAX_CUTOFF, MAX_MACHINES, MAX_QUERIES, MAX_TICKS
from .queries import Query
from .table import Source, Table, open_table

UNSEEN_TICK = bytes([UNSEEN])
NO_TRAITS = {"machine_type": UNKNOWN_TYPE, "signal": "0"}  # columns that a log may have


def read_bare_log(source: Source) -> tuple[dict[str, Query], Spins]:
    """Queries named `episode_id:machine_id`, and each machine's spins up to its cutoff."""
    with open_table(source, HISTORY_COLUMNS) as table:
        spins = _GrowingReader(table).read()
        given = [column for column in NO_TRAITS if column in table.header]
    if not spins:
        raise HouseEdgeError(f"{source}: no spins, expected at least one")
    traits = _read_traits(source, given) if given else {}
    ends = {key: len(own.rstrip(UNSEEN_TICK)) for key, own in spins.items()}
    cutoffs = {episode_id: end for (episode_id, _), end in sorted(ends.items(), key=lambda e: e[1])}
    if sum(cutoffs[episode_id] for episode_id, _ in spins) > MAX_TICKS:
        raise HouseEdgeError(f"{source}: too many ticks, expected at most {MAX_TICKS:,} in all")

    queries: dict[str, Query] = {}
    for key, own in spins.items():
        query_id, cutoff = ":".join(key), cutoffs[key[0]]
        if query_id in queries:
            raise HouseEdgeError(
                f"{source}: two machines would share the query ID {query_id!r}; "
                "rename an episode or a machine to do without the colon"
            )
        queries[query_id] = Query(*key, *traits.get(key, (UNKNOWN_TYPE, 0)), cutoff)
        own[:] = own[:cutoff].ljust(cutoff, UNSEEN_TICK)
    if early := sum(end < cutoffs[episode_id] for (episode_id, _), end in ends.items()):
        notice = (
            f"{source}: no spin at the episode's last tick for {early:,} of {len(spins):,} "
            "machines; they too are forecast for the tick after it"
        )
        warnings.warn(notice, Notice, stacklevel=2)
    return queries, spins


class _GrowingReader(SpinReader):
    """Admits each new machine, and lengthens its spins as its ticks require."""

    def __init__(self, table: Table) -> None:
        super().__init__(table, {})
        self._episode_sizes: Counter[str] = Counter()
        self._held = 0  # ticks

    def _place(self, episode_id: str, machine_id: str, tick: str) -> tuple[bytearray, int]:
        table = self._table
        if (episode_id, machine_id) not in self._spins:
            key = table.name("episode_id", episode_id), table.name("machine_id", machine_id)
            self._spins[key] = bytearray()
            self._episode_sizes[episode_id] += 1
            if self._episode_sizes[episode_id] > MAX_MACHINES or len(self._spins) > MAX_QUERIES:
                raise table.error(
                    f"too many machines, expected at most {MAX_MACHINES} in an episode "
                    f"and {MAX_QUERIES:,} in all"
                )
        spins = self._spins[episode_id, machine_id]
        position = table.whole("tick", tick, 0, MAX_CUTOFF - 1)
        if position >= len(spins):
            # Doubling keeps nearly all rows on the fast path, and at most half of the room empty.
            added = 2 * position + 1 - len(spins)
            spins += UNSEEN_TICK * added
            self._held += added
            if self._held > 2 * MAX_TICKS:
                raise table.error(f"too many ticks, expected at most {MAX_TICKS:,} in all")
        return spins, position


def _read_traits(source: Source, given: list[str]) -> dict[tuple[str, str], tuple[str, int]]:
    """Each machine's type and signal, from a log that repeats either or both on every row."""
    traits: dict[tuple[str, str], tuple[str, int]] = {}
    checked = set()
    with open_table(source, ("episode_id", "machine_id", *given)) as table:
        for cells in map(tuple, table):
            if cells in checked:
                continue
            checked.add(cells)
            row = NO_TRAITS | dict(zip(given, cells[2:], strict=True))
            kind = row["machine_type"]
            own = (
                table.name("machine_type", kind).lower() if "machine_type" in given else kind,
                table.whole("signal", row["signal"], -1, 1),
            )
            if traits.setdefault((cells[0], cells[1]), own) != own:
                expected = "the same type and signal on all of a machine's rows"
                raise table.error(f"{cells[1]!r} differs from an earlier row, expected {expected}")
    return traits
