"""*Rows*: a few signed numbers side by side in one integer, so that one addition serves all."""

from collections.abc import Sequence
from functools import lru_cache
from operator import add, getitem
from struct import Struct
from typing import TypeAlias

from .bits import Ticks, below, ticks_with
from .columns import LANE_BITS, ones

Row: TypeAlias = int
FINE = 1 << 15  # steps to 1, which leaves room for sums of up to 65,000
NARROW, WIDE = "iq"  # a number's lane, in `struct`'s letters: 32 bits, or 64
AT_ONCE = 128  # bytes of ticks, which bounds the memory of their tables


def row(numbers: Sequence[float], steps: int = FINE) -> Row:
    """
    >>> steps_of(row([1, -0.5], 4) + row([2, 0.25], 4), 2)
    (12, -1)
    """
    return sum([round(steps * x) << LANE_BITS * place for place, x in enumerate(numbers)])


def joined(rows: Sequence[Row], width: int) -> Row:
    """Rows of `width` numbers each, end to end."""
    half, size = _half(width), 4 * width
    lifted = b"".join([(each + half).to_bytes(size, "little") for each in rows])
    return int.from_bytes(lifted, "little") - _half(width * len(rows))


def steps_of(row: Row, width: int, lane: str = NARROW) -> tuple[int, ...]:
    """A row's numbers, in whole steps."""
    layout, half = _layout(width, lane)
    return layout.unpack((row + half ^ half).to_bytes(layout.size, "little"))


def row_of(steps: Sequence[int], lane: str = NARROW) -> Row:
    """The reverse of `steps_of`."""
    layout, half = _layout(len(steps), lane)
    return (int.from_bytes(layout.pack(*steps), "little") ^ half) - half


def above(row: Row, limit: int, width: int) -> Ticks:
    """Those of the first `width` places whose numbers, in steps, exceed the limit.

    >>> bin(above(row([3, 2, 9, 9], 1), 2, 3))
    '0b101'
    """
    lifted = row + _half(width) - (limit + 1) * ones(width) & below(LANE_BITS * width)
    return ticks_with(lifted.to_bytes(4 * width, "little")[3::4], range(128, 256))


def sums_over(sets: Sequence[Ticks], by_tick: Sequence[Row]) -> list[Row]:
    """For each set of ticks, the sum of their rows.

    Eight ticks have only 256 subsets. A table of those sums serves a byte of every set.

    >>> sums_over([0b101, ~0b001], [1, 20, 300])
    [301, 320]
    """
    size, within = -(-len(by_tick) // 8), below(len(by_tick))
    as_bytes, sums = [(each & within).to_bytes(size, "little") for each in sets], [0] * len(sets)
    for start in range(0, size, AT_ONCE):
        stop = min(start + AT_ONCE, size)
        tables = [_subset_sums(by_tick[8 * n : 8 * n + 8]) for n in range(start, stop)]
        parts = [sum(map(getitem, tables, each[start:stop])) for each in as_bytes]
        sums = [*map(add, sums, parts)]
    return sums


def _subset_sums(rows: Sequence[Row]) -> list[Row]:
    sums = [0]
    for each in rows:
        sums += [total + each for total in sums] if each else sums
    return sums


def _half(width: int) -> Row:
    return _layout(width, NARROW)[1]


@lru_cache(maxsize=128)
def _layout(width: int, lane: str) -> tuple[Struct, Row]:
    """A row's bytes, and the row that lifts each of its numbers clear of the negative ones."""
    top_bit = b"\x80".rjust(Struct(f"<{lane}").size, b"\0")
    return Struct(f"<{width}{lane}"), int.from_bytes(top_bit * width, "little")
