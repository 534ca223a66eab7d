"""Sums of residuals against many features at once, for the scans."""

from collections.abc import Iterable, Sequence
from math import fsum, hypot
from typing import NamedTuple

from ..rule import MAX_REACH
from ..support.numerics import walsh_hadamard
from .bits import Ticks, flags, ticks_with
from .columns import UNIT, VALUES, ZERO, Column, packed
from .rows import row_of, steps_of

PADDING = bytes([ZERO]) * MAX_REACH  # between machines, so that no lag reaches the one before
MOST_VALUES = 32  # a feature with more is rounded to sevenths, as each value costs a pass
ROUNDED = bytes(ZERO + round(7 * min(value, 1)) * UNIT // 7 for value in VALUES)


class Moments(NamedTuple):
    """Of a feature f: Σ residual·f, Σ variance·f and Σ variance·f²."""

    score: float
    weight: float
    information: float


class Sheet:
    """Many machines' residuals end to end, each bit of them as a set of ticks.

    Their sum over any set of ticks then takes a few counts of bits.
    """

    def __init__(self, residuals: Iterable[Column], variances: Iterable[Column]) -> None:
        self._residuals = _bit_planes(PADDING.join([*residuals, b""]), range(8))
        # Variances only scale a test, so their last bit is not worth a pass.
        above_zero = PADDING.join([*variances, b""]).translate(
            bytes(max(n - ZERO + (n == ZERO + 1), 0) for n in range(256))
        )
        self._variances = _bit_planes(above_zero, range(1, 7))

    def moments(self, feature: Iterable[Column], lags: Iterable[int]) -> list[Moments]:
        """For the feature, a column for each machine, delayed by each of `lags`."""
        joined = PADDING.join(feature)
        if len(present := _distinct(joined)) > MOST_VALUES:
            present = _distinct(joined := joined.translate(ROUNDED))
        ticks = {VALUES[byte]: ticks_with(joined, (byte,)) for byte in present if byte != ZERO}
        found = []
        for lag in lags:
            sums = [(f, *self._sums(where << lag)) for f, where in ticks.items()]
            found.append(
                Moments(
                    fsum([f * residual for f, residual, _ in sums]),
                    fsum([f * variance for f, _, variance in sums]),
                    fsum([f * f * variance for f, _, variance in sums]),
                )
            )
        return found

    def _sums(self, ticks: Ticks) -> tuple[float, float]:
        residual, variance = (
            sum([(plane & ticks).bit_count() << bit for bit, plane in planes])
            for planes in (self._residuals, self._variances)
        )
        return (residual - ZERO * ticks.bit_count()) / UNIT, variance / UNIT


def _distinct(numbers: bytes) -> list[int]:
    return [byte for byte in range(256) if byte in numbers]


def _bit_planes(numbers: bytes, bits: range) -> list[tuple[int, Ticks]]:
    planes = [
        (bit, ticks_with(numbers, tuple(n for n in range(256) if n >> bit & 1))) for bit in bits
    ]
    return [(bit, plane) for bit, plane in planes if plane]


def lagged_sums(residuals: Column, feature: Column) -> list[float]:
    """Σ_t residual(t)·feature(t − lag), for each lag from 1 to MAX_REACH.

    Multiplying two series convolves them. Sums over more than 100,000 ticks would overflow.
    """
    length = len(feature)
    product = packed(residuals) * packed(feature[::-1])
    lanes = steps_of(product, 2 * length + MAX_REACH)
    return [steps / UNIT**2 for steps in lanes[length : length + MAX_REACH]]


def parity_squares(blocks: Sequence[tuple[Ticks, int, Column]], lags: Sequence[int]) -> list[float]:
    """Σ_blocks (Σ_t residual(t)·parity(t))², for the parity of every subset of up to eight lags.

    A block is a machine's wins, a tick, and its residuals from there on. Bit k of a position in the
    result says whether `lags[k]` is in the subset. Summing the residuals by the pattern of wins at
    the lags, a Walsh-Hadamard transform gives every parity's sum; a row does all blocks at once.
    """
    kernel, by_block = sum(1 << 8 * lag + k for k, lag in enumerate(lags)), []
    for won, start, residuals in blocks:
        width = MAX_REACH + len(residuals)
        wins = int.from_bytes(flags(won << MAX_REACH >> start, width), "little")
        by_tick = (wins * kernel).to_bytes(width + MAX_REACH, "little")[MAX_REACH:]
        by_block.append(sums := [0] * (1 << len(lags)))
        for pattern, residual in zip(by_tick, residuals, strict=False):
            sums[pattern] += residual - ZERO
    rows = [*map(row_of, zip(*by_block, strict=True))] or [0] * (1 << len(lags))
    # The sum of squares is whole, so rounding undoes any difference between platforms' `hypot`.
    lengths = (hypot(*steps_of(row, len(blocks))) for row in walsh_hadamard(rows))
    return [round(length**2) / UNIT**2 for length in lengths]
