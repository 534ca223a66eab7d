"""history.csv to a byte per tick. Nearly all of the time spent on reading is spent here."""

import warnings
from collections.abc import Iterable

from ..episode import PAYOUTS, UNSEEN
from ..errors import Notice
from .files import File
from .queries import Query
from .rows import shown
from .table import Table, open_table

HISTORY_COLUMNS = ("episode_id", "machine_id", "tick", "payout")
CACHE_BYTES = 64 << 20  # spellings are unlimited ("7", "07", "7.0"), so the caches must not be
CACHE_ENTRY_BYTES = 150

Spins = dict[tuple[str, str], bytearray]  # by episode ID and machine ID


def read_history(file: File, queries: Iterable[Query]) -> Spins:
    """Each machine's outcome, or UNSEEN, at each tick below its cutoff."""
    spins = {(q.episode_id, q.machine_id): bytearray([UNSEEN]) * q.cutoff for q in queries}
    with open_table(file, HISTORY_COLUMNS) as table:
        log = _Log(table, spins)
        log.read()
    if log.late:
        count = f"{log.late:,} spin{'s' * (log.late > 1)}"
        warnings.warn(f"{file}: left out {count} at or past the cutoff", Notice, stacklevel=2)
    return spins


class _Log:
    """Fills in the spins. A cell is checked the first time it occurs, and looked up after that."""

    def __init__(self, table: Table, spins: Spins) -> None:
        self.late = 0
        self._table, self._spins = table, spins
        # The caches' keys are raw cells.
        self._machines = dict(spins)
        self._ticks: dict[str, int] = {}
        self._outcomes: dict[str, int] = {}
        self._room = CACHE_BYTES

    def read(self) -> None:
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

    def _examine(self, row: list[str]) -> None:
        """Apply every rule to a row that the caches could not settle."""
        table = self._table
        if (cells := table.cells(row)) is None:
            return
        spins = self._spins.get((cells[0], cells[1]))
        if spins is None:
            raise table.error(
                f"found the unknown machine {shown(cells[1])} of episode {shown(cells[0])}, "
                "expected a machine of queries.csv"
            )
        tick = table.whole("tick", cells[2], 0)
        if tick >= len(spins):
            self.late += 1
            return
        outcome = table.outcome("payout", cells[3])
        if spins[tick] not in (UNSEEN, outcome):
            expected = (
                f"{PAYOUTS[spins[tick]]}, as in an earlier row for tick {tick} of {cells[1]!r}"
            )
            raise table.wrong("payout", cells[3], expected)
        spins[tick] = outcome
        self._remember([row[n] for n in table.positions], spins, tick, outcome)

    def _remember(self, cells: list[str], spins: bytearray, tick: int, outcome: int) -> None:
        if self._room > 0:
            before = self._entries()
            self._machines[cells[0], cells[1]] = spins
            self._ticks[cells[2]], self._outcomes[cells[3]] = tick, outcome
            self._room -= (self._entries() - before) * (CACHE_ENTRY_BYTES + sum(map(len, cells)))

    def _entries(self) -> int:
        return len(self._machines) + len(self._ticks) + len(self._outcomes)
