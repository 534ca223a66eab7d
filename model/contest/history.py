"""history.csv to a byte per tick. With its shortcut, it takes most of the time spent on reading."""

import warnings
from collections.abc import Iterable, Sequence

from ..episode import PAYOUTS, UNSEEN
from ..errors import HouseEdgeError, Notice
from .plain_history import PlainHistory
from .queries import Query
from .rows import shown
from .table import Source, Table, open_table

HISTORY_COLUMNS = ("episode_id", "machine_id", "tick", "payout")
CACHE_BYTES = 64 << 20  # spellings are unlimited ("7", "07", "7.0"), so the caches must not be
CACHE_ENTRY_BYTES = 150

Spins = dict[tuple[str, str], bytearray]  # by episode ID and machine ID


def read_history(source: Source, queries: Iterable[Query]) -> Spins:
    """Each machine's outcome, or UNSEEN, at each tick below its cutoff."""
    spins = {(q.episode_id, q.machine_id): bytearray([UNSEEN]) * q.cutoff for q in queries}
    with open_table(source, HISTORY_COLUMNS) as table:
        table.offer_blocks(PlainHistory(spins).read)
        reader = SpinReader(table, spins)
        reader.read()
    if reader.late:
        if _may_count_from_one(spins, reader.overruns):
            raise HouseEdgeError(
                f"{source}: no machine has tick 0 and the histories end at the cutoff itself, "
                "expected ticks from 0 to the one before it; if they are numbered from 1, "
                "subtract 1 from each, and otherwise delete the spins at the cutoff"
            )
        count = f"{reader.late:,} spin{'s' * (reader.late > 1)}"
        warnings.warn(f"{source}: left out {count} at or past the cutoff", Notice, stacklevel=2)
    return spins


def _may_count_from_one(spins: Spins, overruns: dict[str, int]) -> bool:
    """Whether tick 0 is absent, and most episodes that have spins end exactly at their cutoff."""
    if any(own and own[0] != UNSEEN for own in spins.values()):
        return False
    logged = {episode for (episode, _), own in spins.items() if own.count(UNSEEN) < len(own)}
    return 2 * [*overruns.values()].count(0) > len(logged | {*overruns})


class SpinReader:
    """Fills in the spins. A cell is checked the first time it occurs, and looked up after that."""

    def __init__(self, table: Table, spins: Spins) -> None:
        self.late = 0  # spins at or past the cutoff
        self.overruns: dict[str, int] = {}  # by episode ID: the last such tick, less the cutoff
        self._table, self._spins = table, spins
        # The caches' keys are raw cells.
        self._machines = dict(spins)
        self._ticks: dict[str, int] = {}
        self._outcomes: dict[str, int] = {}
        self._room = CACHE_BYTES

    def read(self) -> Spins:
        machines, ticks, outcomes = self._machines, self._ticks, self._outcomes
        episode_at, machine_at, tick_at, payout_at = self._table.positions
        width, unseen = self._table.width, UNSEEN
        episode = machine = None
        for row in self._table.raw_rows:
            try:
                if row[machine_at] != machine or row[episode_at] != episode:
                    spins = machines[row[episode_at], row[machine_at]]
                    episode, machine = row[episode_at], row[machine_at]
                tick = ticks[row[tick_at]]
                if spins[tick] == unseen and len(row) == width:
                    spins[tick] = outcomes[row[payout_at]]
                    continue
            except LookupError:  # a new cell, a short row, or a tick past the cutoff
                pass
            self._examine(row)
        return self._spins

    def _examine(self, row: Sequence[str]) -> None:
        """Apply every rule to a row that the caches could not settle."""
        table = self._table
        if (cells := table.cells(row)) is None:
            return
        spins, tick = self._place(*cells[:3])
        if tick >= len(spins):
            self.late += 1
            self.overruns[cells[0]] = max(tick - len(spins), self.overruns.get(cells[0], 0))
            return
        outcome = table.outcome("payout", cells[3])
        if spins[tick] not in (UNSEEN, outcome):
            expected = (
                f"{PAYOUTS[spins[tick]]}, as in an earlier row for tick {tick} of {cells[1]!r}"
            )
            raise table.wrong("payout", cells[3], expected)
        spins[tick] = outcome
        self._remember([row[n] for n in table.positions], spins, tick, outcome)

    def _place(self, episode_id: str, machine_id: str, tick: str) -> tuple[bytearray, int]:
        """Where a row's spin belongs."""
        spins = self._spins.get((episode_id, machine_id))
        if spins is None:
            raise self._table.error(
                f"found the unknown machine {shown(machine_id)} of episode {shown(episode_id)}, "
                "expected a machine of queries.csv"
            )
        return spins, self._table.whole("tick", tick, 0)

    def _remember(self, cells: list[str], spins: bytearray, tick: int, outcome: int) -> None:
        if self._room > 0:
            before = self._entries()
            self._machines[cells[0], cells[1]] = spins
            self._ticks[cells[2]], self._outcomes[cells[3]] = tick, outcome
            self._room -= (self._entries() - before) * (CACHE_ENTRY_BYTES + sum(map(len, cells)))

    def _entries(self) -> int:
        return len(self._machines) + len(self._ticks) + len(self._outcomes)
