"""Sets of ticks as big integers: bit t is set if tick t is in the set.

`&`, `^` and `int.bit_count` then test a rule on a whole history at once.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, Self

from ..episode import LOSS, MAX_LAG, UNSEEN
from ..rule import Rule

Ticks = int
SMALL_WIN = 1  # the outcome of payout 1; every higher one is a big win


class Tally(NamedTuple):
    successes: int
    trials: int

    @classmethod
    def of(cls, successes: Ticks, trials: Ticks) -> "Tally":
        return cls((successes & trials).bit_count(), trials.bit_count())


class SpinSets(NamedTuple):
    """A machine's spins as three sets of ticks, each within the one before."""

    cutoff: int
    seen: Ticks
    won: Ticks
    big: Ticks  # paid 2 or more

    @classmethod
    def of(cls, spins: bytes) -> Self:
        """
        >>> [bin(ticks) for ticks in SpinSets.of(bytes([0, 1, UNSEEN, 4]))[1:]]
        ['0b1011', '0b1010', '0b1000']
        """
        return cls(len(spins), *[ticks_with(spins, outcomes) for outcomes in _NESTED_OUTCOMES])

    def complete(self, lags: Iterable[int], start: int = 0) -> Ticks:
        """The ticks from `start` on that count as evidence, and were seen along with these lags.

        Logs differ in whether a rule acts before its lags exist, so the first serve only as lags.
        """
        return with_lags_seen(self.seen & ~below(max(start, MAX_LAG)), self.seen, lags)

    def lone(self, complete: Ticks) -> list[int]:
        """The other ticks that count as evidence."""
        return list(members(self.complete(()) ^ complete))

    def holds(self, rule: Rule) -> Ticks:
        """The ticks, up to the cutoff, at which the rule gives X = +1, were its lags all seen."""
        return rule_holds(rule, self.won, below(self.cutoff + 1))

    def cells(self, rule: Rule) -> tuple[Ticks, Ticks]:
        """The ticks, up to the cutoff, at which X is known to be +1, and those for −1."""
        known = with_lags_seen(below(self.cutoff + 1), self.seen, rule.lags) if rule.lags else 0
        holds = rule_holds(rule, self.won, known)
        return holds, known ^ holds

    def size_cells(self, size_lag: int | None) -> tuple[Ticks, Ticks]:
        """The ticks with a big win at the size lag, and those with any other seen spin there."""
        return (self.big << size_lag, (self.seen ^ self.big) << size_lag) if size_lag else (0, 0)

    def has_next(self, ticks: Ticks) -> bool:
        """Whether the spin to be forecast is among `ticks`."""
        return bool(ticks >> self.cutoff & 1)

    def after_big(self, size_lag: int | None) -> Ticks:
        """The ticks with a big win at the size lag, if there is one."""
        return self.big << size_lag if size_lag else 0

    def size_counts(self, ticks: Ticks, size_lag: int | None) -> dict[int, tuple[int, int]]:
        """The small and big wins among `ticks`: after a big win (+1), and otherwise (−1)."""
        after_big, small = ticks & self.after_big(size_lag), self.won ^ self.big
        return {
            side: ((part & small).bit_count(), (part & self.big).bit_count())
            for side, part in ((1, after_big), (-1, ticks ^ after_big))
        }


_NESTED_OUTCOMES = [range(lowest, UNSEEN) for lowest in (LOSS, SMALL_WIN, SMALL_WIN + 1)]
_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")


def ticks_with(by_tick: bytes, values: range | tuple[int, ...]) -> Ticks:
    """The ticks whose byte is one of `values`."""
    return int(by_tick[::-1].translate(_digits(values)) or b"0", 2)


@cache
def _digits(values: range | tuple[int, ...]) -> bytes:
    return bytes(b"01"[byte in values] for byte in range(256))


def between(start: int, stop: int) -> Ticks:
    """Every tick from `start` up to, but without, `stop`."""
    return below(stop) & ~below(start)


def below(tick: int) -> int:
    """Every tick before `tick`."""
    return (1 << tick) - 1


def later(ticks: Ticks, lag: int) -> Ticks:
    """The ticks that come `lag` after these."""
    return ticks << lag


def spliced(first: Ticks, second: Ticks, tick: int) -> Ticks:
    """The ticks of `first` before `tick`, and those of `second` from then on."""
    return first & below(tick) | second & ~below(tick)


def members(ticks: int) -> Iterator[int]:
    """The ticks of a set, in order.

    >>> list(members(0b1010))
    [1, 3]
    """
    digits = f"{ticks:b}"[::-1]
    tick = -1
    while (tick := digits.find("1", tick + 1)) >= 0:
        yield tick


def flags(ticks: int, length: int) -> bytes:
    """For each tick below `length`, 1 if it is in the set, else 0.

    >>> list(flags(~0b101, 4))
    [0, 1, 0, 1]
    """
    return f"{ticks & below(length) | 1 << length:b}"[:0:-1].encode().translate(_DIGIT_VALUES)


def with_lags_seen(ticks: int, seen: int, lags: Iterable[int]) -> int:
    """Those of `ticks` for which the spin at every lag was seen."""
    for lag in lags:
        ticks &= seen << lag
    return ticks


def rule_holds(rule: Rule, won: int, ticks: int) -> int:
    """Those of `ticks` at which the rule gives X = +1.

    >>> bin(rule_holds(Rule((1, 2), "+--+"), won=0b00110, ticks=0b11100))
    '0b1000'
    """
    return where_rule_holds(rule, {lag: won << lag for lag in rule.lags}, ticks)


def where_rule_holds(rule: Rule, won_at: dict[int, int], everywhere: int) -> int:
    """The same for any sets, given the part of `everywhere` in which each lag won."""
    holds = 0
    for lags in _xor_terms(rule.lags, rule.table):
        term = everywhere
        for lag in lags:
            term &= won_at[lag]
        holds ^= term
    return holds


@cache
def _xor_terms(lags: tuple[int, ...], table: str) -> list[tuple[int, ...]]:
    """The truth table as an XOR of ANDs of lags (its algebraic normal form)."""
    cells = range(len(table))
    return [
        tuple(lag for k, lag in enumerate(lags) if cell >> k & 1)
        for cell in cells
        if sum(table[part] == "+" for part in cells if part & cell == part) % 2
    ]
