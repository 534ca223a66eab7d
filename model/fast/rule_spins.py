"""A machine's spins as one rule sees them, worked out for all ticks at once."""

from ..rule import Rule
from .bits import SpinSets, between, flags, with_lags_seen
from .columns import Series, constant, selection, signs
from .tables import SpinTables


class RuleSpins:
    """A spin is *complete* if it came at tick `start` or later, and the rule's lags were seen.

    Step 0 is tick `shift`. Where a lag was not seen, the columns take it for a loss.
    """

    def __init__(self, sets: SpinSets, rule: Rule, start: int, shift: int) -> None:
        self._sets, self._size_lag, self._shift = sets, rule.size_lag, shift
        self._complete, self._steps = sets.complete(rule.inputs, start), sets.cutoff - shift
        holds = sets.holds(rule) >> shift
        self.x = signs(holds, self._steps) if rule.lags else constant(0, self._steps)
        # +1 after a big win at the size lag, and otherwise −1
        self.side = signs(sets.after_big(rule.size_lag) >> shift, self._steps)
        self.sizes = sets.size_counts(self._complete, rule.size_lag)  # see `size_counts`
        self.lone_ticks = sets.lone(self._complete)  # of the spins that count, but are not complete
        self.is_next_complete = bool(with_lags_seen(1 << sets.cutoff, sets.seen, rule.inputs))

    def are_complete(self) -> bytes:
        """1 or 0 at each step."""
        return flags(self._complete >> self._shift, self._steps)

    def size_counts(self, start: int, stop: int) -> dict[int, tuple[int, int]]:
        """The complete small and big wins in some steps, by the side."""
        ticks = self._complete & between(start + self._shift, stop + self._shift)
        return self._sets.size_counts(ticks, self._size_lag)

    def outcomes(self, tables: SpinTables, after_big: float, otherwise: float) -> Series:
        """The term of the logits that holds these two intercepts, and says which spins won."""
        won, mean = self._sets.won >> self._shift, (after_big + otherwise) / 2
        return tables.outcomes(mean, won, self._steps) + tables.term(after_big - mean, self.side)

    def selection(self) -> Series:
        """Of the complete spins."""
        return selection(self._complete >> self._shift, self._steps)
