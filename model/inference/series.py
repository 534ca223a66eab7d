"""A number per tick, packed side by side into one big integer, 32 bits each.

Adding two series adds them tick by tick, and multiplying by an integer scales every tick, all
in one C loop. A tick may go negative on the way, as long as it ends within 0 to 2**32.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from sys import byteorder
from typing import TypeAlias

Series: TypeAlias = int
LANE_BITS = 32
FRACTION_BITS = 16  # the low half of a lane is a fraction, which `whole_parts` drops
WHOLE = 1 << FRACTION_BITS


@lru_cache(maxsize=16)
def ones(length: int) -> Series:
    """1 at every tick."""
    return int.from_bytes(b"\0\0\0\1" * length)


def indicator(ticks: int) -> Series:
    """1 at each tick of a set (see `bits`), else 0.

    >>> list(whole_parts(indicator(0b011) * 5 * WHOLE + ones(3) * WHOLE, 3))
    [6, 6, 1]
    """
    digits = f"{ticks:b}"  # in UTF-32 a digit fills a lane, and its last bit is its value
    return int.from_bytes(digits.encode("utf-32-be")) & ones(-(-len(digits) // 64) * 64)


def delayed(series: Series, lag: int) -> Series:
    """The value from `lag` ticks earlier, and 0 before that."""
    return series << lag * LANE_BITS


def mask(indicated: Series) -> Series:
    """What to `&` a series with, to keep the indicated ticks and make the others 0."""
    return (indicated << LANE_BITS) - indicated


def whole_parts(series: Series, length: int) -> Sequence[int]:
    """Each tick's value divided by WHOLE, rounded down."""
    wholes = array("H", series.to_bytes(4 * length, "little"))[1::2]
    if byteorder == "big":
        wholes.byteswap()
    return wholes
