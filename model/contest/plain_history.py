"""A shortcut through a history.csv as the organizers write it: each machine's rows together.

It knows only rows that are plainly right. At the first other one it gives up, and the general
reader, which has all the rules and messages, takes over from the start of that block.
"""

import re
from collections.abc import Mapping

from ..episode import PAYOUTS, UNSEEN

RUN = re.compile(r"(\n[^,\n]*+,[^,\n]*+,)[^\n]*+(?:\1[^\n]*+)*+")  # lines that share two cells
MOST_TICKS = 4096  # bounds the table of line endings at a few MiB


class PlainHistory:
    """Fills in the spins, by looking up the start of each run of lines, and each line's end."""

    def __init__(self, spins: Mapping[tuple[str, str], bytearray]) -> None:
        self._starts = {f"\n{episode},{machine},": own for (episode, machine), own in spins.items()}
        self._ends = {
            f"{tick},{payout}": (tick, outcome)
            for tick in range(min(max(map(len, spins.values()), default=0), MOST_TICKS))
            for outcome, payout in enumerate(PAYOUTS)
        }

    def read(self, block: str) -> int:
        """How many lines the block has, or 0 if it is not plain."""
        text, position, lines, unseen = "\n" + block.removesuffix("\n"), 0, 0, UNSEEN
        try:
            while position < len(text):
                if not (run := RUN.match(text, position)):
                    return 0
                spins, ends = self._starts[run[1]], run[0].split(run[1])[1:]
                if position and spins.count(unseen) < len(spins):  # many short runs would be slow
                    return 0
                for tick, outcome in map(self._ends.__getitem__, ends):
                    if spins[tick] != unseen:
                        return 0
                    spins[tick] = outcome
                position, lines = run.end(), lines + len(ends)
        except LookupError:  # another spelling, an unknown machine, or a tick past the cutoff
            return 0
        return lines
