"""A number for each tick, in two compact forms.

A *column* holds numbers from −1 to 1, a byte each. A *series* packs whole numbers side by side into
one big integer, 32 bits each, so that adding two series, or scaling one, is a single C loop. A tick
of a series may go negative on the way, as long as it ends within 0 to 2**32.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from math import floor, fsum
from operator import itemgetter, mul
from struct import unpack
from typing import Any, TypeAlias

from ..episode import UNSEEN
from .bits import Ticks, below, flags

Column: TypeAlias = bytes
Series: TypeAlias = int
ZERO, UNIT = 127, 126  # the byte of 0, and the step to 1, which halves and sevenths divide
VALUES = [(byte - ZERO) / UNIT for byte in range(256)]
LANE_BITS = 32
WHOLE = 1 << 16  # the low half of a lane is a fraction, which `whole_parts` drops
# The ticks at which a machine's mean is updated. It soon settles, and each update takes time.
FIRST_MEAN, MEAN_GROWTH = 32, 4
_SIGNS = bytes.maketrans(b"\0\1", bytes([ZERO - UNIT, ZERO + UNIT]))


def column(numbers: Iterable[float]) -> Column:
    """
    >>> values(delayed(column([1, -0.5, 1]), 1))
    (0.0, 1.0, -0.5)
    """
    scale, middle = float(UNIT), ZERO + 0.5
    return bytes([floor(scale * number + middle) for number in numbers])


def values(numbers: Column) -> Sequence[float]:
    """A column's numbers."""
    return reader(numbers)(VALUES)


def signed(size: float, signs: Column) -> Sequence[float]:
    """`size` times each number of a column that holds only −1, 0 and 1."""
    return reader(signs)({ZERO - UNIT: -size, ZERO: 0.0, ZERO + UNIT: size})


def mean(numbers: Column) -> float:
    return (sum(numbers) / len(numbers) - ZERO) / UNIT


def is_constant(numbers: Column) -> bool:
    return numbers.count(numbers[0]) == len(numbers)


def constant(number: float, cutoff: int) -> Column:
    """The same number at every tick up to the cutoff."""
    return column([number]) * (cutoff + 1)


def by_outcome(spins: bytes, numbers: Sequence[float]) -> Column:
    """Each spin's number, by its outcome, up to the cutoff.

    An unseen spin gets the machine's mean over its earlier ticks, as updated at a few of them.
    The mean over all ticks would let the later spins explain themselves.
    """
    start, stop = 0, FIRST_MEAN if UNSEEN in spins else len(spins) + 1
    spins, parts = spins + bytes([UNSEEN]), []
    while start < len(spins):
        counts = [spins.count(outcome, 0, start) for outcome in range(UNSEEN)]
        usual = fsum(map(mul, counts, numbers)) / (sum(counts) + 1)
        parts.append(spins[start:stop].translate(column([*numbers, usual]).ljust(256)))
        start, stop = stop, MEAN_GROWTH * stop
    return b"".join(parts)


def signs(ticks: Ticks, cutoff: int) -> Column:
    """+1 at the ticks of a set, and −1 at the others, up to the cutoff."""
    return flags(ticks, cutoff + 1).translate(_SIGNS)


def delayed(numbers: Column, lag: int) -> Column:
    """The number from `lag` ticks earlier, and 0 before that."""
    return (bytes([ZERO]) * lag + numbers)[: len(numbers)]


def weighted_sum(weights: Iterable[float], columns: Sequence[Column]) -> Column:
    """Σ weight·column, which must lie within ±1.

    >>> values(weighted_sum([0.5, 0.5], [column([1, 0]), column([0, -1])]))
    (0.5, -0.5)
    """
    length = len(columns[0])
    total = sum([round(w * WHOLE) * packed(c) for w, c in zip(weights, columns, strict=True)])
    total += (ZERO * WHOLE + WHOLE // 2) * ones(length)
    return total.to_bytes(4 * length, "little")[2::4]


@lru_cache(maxsize=64)  # each machine's wins go into the sum for each of its peers
def packed(numbers: Column) -> Series:
    """A column as a series, in steps of 1 / UNIT."""
    return from_bytes(numbers) - ZERO * ones(len(numbers))


def indicator(ticks: Ticks, length: int) -> Series:
    """1 at each tick of a set, else 0."""
    return from_bytes(flags(ticks, length))


def from_bytes(by_tick: bytes) -> Series:
    return int.from_bytes(by_tick.decode("latin-1").encode("utf-32-le"), "little")


@lru_cache(maxsize=128)
def ones(length: int) -> Series:
    return int.from_bytes(b"\0\0\0\1" * length)


def stepwise(numbers: Sequence[int], block: int) -> Series:
    """Each number for a block of ticks."""
    least = min(numbers)
    lanes = b"".join([(number - least).to_bytes(4, "little") * block for number in numbers])
    return int.from_bytes(lanes, "little") + least * ones(block * len(numbers))


def cut(series: Series, start: int, stop: int) -> Series:
    """Its ticks from one up to another."""
    return series >> LANE_BITS * start & below(LANE_BITS * (stop - start))


def selection(ticks: Ticks, length: int) -> Series:
    """What `whole_parts` takes to keep these ticks."""
    return indicator(ticks, length) * (WHOLE - 1) * WHOLE


def whole_parts(series: Series, selected: Series, length: int) -> tuple[int, ...]:
    """Each selected tick's number divided by WHOLE, rounded down; 0 for the others."""
    wholes = (series & selected) >> LANE_BITS // 2
    return unpack(f"<{length}I", wholes.to_bytes(4 * length, "little"))


def reader(places: Sequence[int]) -> Callable[[Any], Sequence[Any]]:
    """A function that looks each of `places` up in the table that it is given."""
    if len(places) < 2:  # itemgetter would not return a tuple
        return lambda table: [table[place] for place in places]
    return itemgetter(*places)
