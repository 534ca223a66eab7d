"""Every function of a spin's logit that inference needs, tabulated once for a mechanism.

A spin's *code* is its logit in fixed point, plus whether it won. A history's likelihood is then one
look-up a tick, with no `exp` or `log`. A tick to skip has the code 0, where every table holds 0.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from math import ceil, exp, fsum, log
from operator import add, sub, truediv

from .bits import Ticks
from .columns import (
    LANE_BITS,
    UNIT,
    WHOLE,
    Column,
    Series,
    indicator,
    ones,
    packed,
    reader,
    whole_parts,
)

FINEST = 128  # table entries per unit of logit, which moves no probability by more than 0.001
MOST_ENTRIES = 15_000  # on either side of 0, so that a code fits in 16 bits
CERTAIN = 40.0  # a logit at which a float can no longer tell P(win) from 1


class SpinTables:
    """For spins whose logits, before the hot state's term, are within ±`reach`.

    An offset within ±`max_offset` may then be added to any of them.
    """

    def __init__(self, reach: float, max_offset: float, hot_effect: float) -> None:
        self.steps = steps = min(FINEST, MOST_ENTRIES / (reach + 2 * max_offset + 1))
        self._margin = ceil(max_offset * steps) + 1
        self._half = half = ceil(reach * steps) + self._margin + 1
        odds = [exp(min(max(n / steps, -CERTAIN), CERTAIN)) for n in range(-half, half + 1)]
        heat = exp(hot_effect)
        hot_win = [x * heat / (1 + x * heat) for x in odds]
        cold_win = [x / (heat + x) for x in odds]
        # By symmetry, losing at z is as likely as winning at −z in the other state.
        hot_loss, cold_loss = cold_win[::-1], hot_win[::-1]
        hot, cold = hot_loss + hot_win, cold_loss + cold_win

        self.either = self._padded([log((h + c) / 2) for h, c in zip(hot, cold, strict=True)])
        self.cold = self._padded(map(log, cold))
        self.hot_log_ratio = self._padded(map(log, map(truediv, hot, cold)))
        self.cold_residual = self._padded([-p for p in cold_win] + cold_loss)
        self.win_gap = self._padded(list(map(sub, hot_win, cold_win)) * 2)
        spread = [(h * (1 - h) + c * (1 - c)) / 2 for h, c in zip(hot_win, cold_win, strict=True)]
        self.variance = self._padded(spread * 2)
        skews = [w * (1 - h - c) for w, h, c in zip(spread, hot_win, cold_win, strict=True)]
        self.skew = self._padded(skews * 2)

    def _padded(self, lost_then_won: Iterable[float]) -> list[float]:
        """Code 0 plus an offset reads one of these zeros; a negative code reads from the end."""
        zeros = [0.0] * self._margin
        return [*zeros, *lost_then_won, *zeros]

    def term(self, coefficient: float, feature: Column) -> Series:
        """coefficient·feature(t). Terms add up with `+`."""
        return round(coefficient * self.steps * WHOLE / UNIT) * packed(feature)

    def outcomes(self, intercept: float, won: Ticks, length: int) -> Series:
        """The term that holds the intercept, and says which ticks won."""
        zero = round((intercept * self.steps + self._margin + self._half + 0.5) * WHOLE)
        return zero * ones(length) + (2 * self._half + 1) * WHOLE * indicator(won, length)

    @staticmethod
    def selection(ticks: Ticks, length: int) -> Series:
        """The ticks that `spins` is to count."""
        return indicator(ticks, length) * ((1 << LANE_BITS) - 1)

    def spins(self, logits: Series, selection: Series, length: int) -> "Spins":
        """The spins whose logits are a sum of terms, `outcomes` among them."""
        return Spins(self, whole_parts(logits & selection, length))


class Spins:
    """Some spins at given logits. Each method gives a number a tick, and 0 where one is skipped."""

    def __init__(self, tables: SpinTables, codes: Sequence[int]) -> None:
        self._tables, self._codes, self._read = tables, codes, reader(codes)

    @staticmethod
    def spliced(parts: Sequence[tuple["Spins", int, int]]) -> "Spins":
        """Each part's ticks from a start to a stop, end to end."""
        if len(parts) == 1:
            return parts[0][0]
        runs = [spins._codes[start:stop] for spins, start, stop in parts]
        return Spins(parts[0][0]._tables, list(chain.from_iterable(runs)))

    def shifted(self, offsets: Sequence[float], block: int) -> tuple["Spins", list[float]]:
        """With an offset added to each block of ticks; and those offsets, as they were rounded."""
        shifts = [round(offset * self._tables.steps) for offset in offsets]
        by_tick = chain.from_iterable(map(repeat, shifts, repeat(block)))
        moved = Spins(self._tables, tuple(map(add, self._codes, by_tick))) if any(shifts) else self
        return moved, [shift / self._tables.steps for shift in shifts]

    def log_likelihoods(self) -> Sequence[float]:
        """log P(win or loss), with hot and cold equally likely."""
        return self._read(self._tables.either)

    def cold_log_likelihood(self) -> float:
        """Σ_t log P(win or loss | cold)."""
        return fsum(self._read(self._tables.cold))

    def hot_log_ratios(self) -> Sequence[float]:
        """log P(win or loss | hot) − log P(win or loss | cold)."""
        return self._read(self._tables.hot_log_ratio)

    def cold_residuals(self) -> Sequence[float]:
        """won − P(win | cold): the first derivative of the log-likelihood by the logit."""
        return self._read(self._tables.cold_residual)

    def win_gaps(self) -> Sequence[float]:
        """P(win | hot) − P(win | cold)."""
        return self._read(self._tables.win_gap)

    def variances(self) -> Sequence[float]:
        """P(win)·P(loss), averaged over hot and cold: minus the second derivative."""
        return self._read(self._tables.variance)

    def skews(self) -> Sequence[float]:
        """P(win)·P(loss)·(1 − 2·P(win)): minus the third."""
        return self._read(self._tables.skew)
