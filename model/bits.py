"""Sets of ticks as big integers: bit t is set if tick t is in the set.

`&`, `^` and `int.bit_count` then test a rule on a whole history at once.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from .episode import LOSS, MAX_LAG, UNSEEN
from .rule import Rule

SMALL_WIN = 1  # the outcome of payout 1; every higher one is a big win


class Planes(NamedTuple):
    """A machine's spins as three sets of ticks, each within the one before."""

    seen: int
    won: int
    big: int

    @property
    def counted(self) -> int:
        """The ticks that count as evidence.

        Logs differ in whether a rule acts before its lags exist, so the first serve only as lags.
        """
        return self.seen & ~below(MAX_LAG)

    def after_big(self, ticks: int, size_lag: int | None) -> int:
        """Those of `ticks` with a big win at the size lag, if there is one."""
        return ticks & self.big << size_lag if size_lag else 0


def _digits_of(outcomes: range) -> bytes:
    return bytes(b"01"[outcome in outcomes] for outcome in range(256))


_PLANE_DIGITS = [_digits_of(range(lowest, UNSEEN)) for lowest in (LOSS, SMALL_WIN, SMALL_WIN + 1)]
_BIT_COUNTS = bytes(map(int.bit_count, range(256)))
_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")


def planes(spins: bytes) -> Planes:
    """The ticks that were seen, that won, and that paid 2 or more.

    >>> [bin(ticks) for ticks in planes(bytes([0, 1, UNSEEN, 4]))]
    ['0b1011', '0b1010', '0b1000']
    """
    latest_first = spins[::-1]
    return Planes(*[int(latest_first.translate(digits) or b"0", 2) for digits in _PLANE_DIGITS])


def below(tick: int) -> int:
    """Every tick before `tick`."""
    return (1 << tick) - 1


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


def octet_counts(ticks: int, cutoff: int) -> bytes:
    """How many of `ticks` lie in each run of eight, up to the cutoff.

    >>> list(octet_counts(0b1_0000_0111, cutoff=20))
    [3, 1, 0]
    """
    return ticks.to_bytes(cutoff // 8 + 1, "little").translate(_BIT_COUNTS)
