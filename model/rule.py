"""A machine's hidden rule: a truth table over its own earlier wins."""

from itertools import combinations
from typing import Annotated, NamedTuple

from .episode import MAX_LAG
from .support.schema import Range

MAX_REACH = 2 * MAX_LAG  # room for a round that breaks the contest's promise
Lag = Annotated[int, Range(1, MAX_REACH)]
Lags = tuple[int, ...]
LAGS = range(1, MAX_LAG + 1)
MAX_RULE_LAGS = 3


class Rule(NamedTuple):
    """X(t) as a function of the wins at `lags`, and the lag that sets the size regime Z(t).

    Character number `cell` of `table` is the sign of X, where bit k of `cell` is set if the spin
    at `lags[k]` won. So "both won or both lost" is "+--+". No lags and the table "0" mean X = 0.
    """

    lags: tuple[Lag, ...] = ()
    table: str = "0"
    size_lag: Lag | None = None

    @property
    def inputs(self) -> tuple[int, ...]:
        """Every lag that X or Z depends on."""
        return (*self.lags, self.size_lag) if self.size_lag else self.lags

    @property
    def reach(self) -> int:
        """How far back the rule looks."""
        return max(self.inputs, default=0)

    def value(self, cell: int) -> int:
        """X for one pattern of earlier wins."""
        return self.x(self.table[cell] == "+")

    def x(self, holds: bool) -> int:
        """X where the table says "+", or where it does not."""
        return (1 if holds else -1) if self.lags else 0

    def negated(self) -> "Rule":
        """The same rule, for a machine of the opposite sign."""
        return self._replace(table=self.table.translate(str.maketrans("+-", "-+")))

    def canonical(self) -> "Rule":
        """Of a rule and its negation, the one with "+" where all lags lost."""
        return self.negated() if self.table[0] == "-" else self

    def check(self) -> None:
        if len(self.lags) > MAX_RULE_LAGS or list(self.lags) != sorted(set(self.lags)):
            raise ValueError(f"expected at most {MAX_RULE_LAGS} different lags in rising order")
        signs, cells = ("+-" if self.lags else "0"), 1 << len(self.lags)
        if len(self.table) != cells or self.table.strip(signs):
            raise ValueError(f"expected a table of {cells} of the characters {signs!r}")


def parity(*lags: int, size_lag: int | None = None) -> Rule:
    """The rule X = +1 where an even number of the lags won. For a pair, that is XNOR.

    >>> parity(1, 3).table
    '+--+'
    """
    table = "".join("+-"[cell.bit_count() % 2] for cell in range(1 << len(lags)))
    return Rule(lags, table, size_lag)


def lag_sets(*sizes: int, reach: int = MAX_LAG) -> list[Lags]:
    """Every set of lags of the given sizes, up to `reach`."""
    return [lags for size in sizes for lags in combinations(range(1, reach + 1), size)]


def subsets(lags: Lags) -> list[Lags]:
    """Bit k of a position says whether `lags[k]` is in that subset.

    >>> subsets((2, 5))
    [(), (2,), (5,), (2, 5)]
    """
    found: list[Lags] = [()]
    for lag in lags:
        found += [(*subset, lag) for subset in found]
    return found
