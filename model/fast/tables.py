"""Every function of a spin's logit that inference needs, tabulated once for a mechanism.

A spin's *code* is its logit in fixed point, plus whether it won. A history's likelihood is then one
look-up a tick, with no `exp` or `log`. A tick to skip has the code 0, where every table holds 0.
"""

from collections.abc import Callable, Iterable, Sequence
from math import ceil, exp, log
from operator import sub, truediv
from typing import Any, NamedTuple, TypeVar

from .bits import Ticks
from .columns import (
    LANE_BITS,
    UNIT,
    WHOLE,
    Column,
    Series,
    cut,
    indicator,
    ones,
    packed,
    reader,
    stepwise,
    whole_parts,
)
from .rows import WIDE, Row, row_of, steps_of

T = TypeVar("T")
FINEST = 128  # table entries per unit of logit, which moves no probability by more than 0.001
MOST_ENTRIES = 15_000  # on either side of 0, so that a code fits in 16 bits
TOTAL_STEPS = 2.0**32  # to 1, which leaves half of a wide lane for the sum
CERTAIN = 40.0  # a logit at which a float can no longer tell P(win) from 1


class Totals(NamedTuple):
    """Sums over some spins. `Spins` says what each is for one spin."""

    log_likelihood: float
    cold_log_likelihood: float  # log P(wins and losses | cold throughout)
    cold_residual: float
    win_gap: float
    variance: float
    skew: float


def _table(lost_then_won: Iterable[float]) -> list[float]:
    return [0.0, *lost_then_won]


def _side_by_side(*tables: list[float]) -> list[Row]:
    """Each code's `Totals` as a row, so that one `sum` adds them all."""
    columns = [[round(x * TOTAL_STEPS) for x in table] for table in tables]
    return [row_of(steps, WIDE) for steps in zip(*columns, strict=True)]


def _apart(total: Row) -> Totals:
    return Totals._make([n / TOTAL_STEPS for n in steps_of(total, len(Totals._fields), WIDE)])


class SpinTables:
    """For spins whose logits, before the hot state's term, are within ±`reach`.

    An offset within ±`max_offset` may then be added to any of them.
    """

    def __init__(self, reach: float, max_offset: float, hot_effect: float) -> None:
        self.steps = steps = min(FINEST, MOST_ENTRIES / (reach + max_offset + 1))
        self._half = half = ceil((reach + max_offset) * steps) + 2
        odds = [exp(min(max(n / steps, -CERTAIN), CERTAIN)) for n in range(-half, half + 1)]
        heat = exp(hot_effect)
        hot_win = [x * heat / (1 + x * heat) for x in odds]
        cold_win = [x / (heat + x) for x in odds]
        # By symmetry, losing at z is as likely as winning at −z in the other state.
        hot_loss, cold_loss = cold_win[::-1], hot_win[::-1]
        hot, cold = hot_loss + hot_win, cold_loss + cold_win

        self.either = _table([log((h + c) / 2) for h, c in zip(hot, cold, strict=True)])
        self.hot_log_ratio = _table(map(log, map(truediv, hot, cold)))
        self.cold_residual = _table([-p for p in cold_win] + cold_loss)
        self.win_gap = _table(list(map(sub, hot_win, cold_win)) * 2)
        spread = [(h * (1 - h) + c * (1 - c)) / 2 for h, c in zip(hot_win, cold_win, strict=True)]
        self.variance = _table(spread * 2)
        skews = [w * (1 - h - c) for w, h, c in zip(spread, hot_win, cold_win, strict=True)]
        self.skew = _table(skews * 2)
        of_cold = _table(map(log, cold)), self.cold_residual
        self.totals = _side_by_side(self.either, *of_cold, self.win_gap, self.variance, self.skew)

    def term(self, coefficient: float, feature: Column) -> Series:
        """coefficient·feature(t). Terms add up with `+`."""
        return round(coefficient * self.steps * WHOLE / UNIT) * packed(feature)

    def outcomes(self, intercept: float, won: Ticks, length: int) -> Series:
        """The term that holds the intercept, and says which ticks won."""
        zero = round((intercept * self.steps + self._half + 1.5) * WHOLE)
        return zero * ones(length) + (2 * self._half + 1) * WHOLE * indicator(won, length)


class Spins:
    """Some spins whose logits are a sum of terms, `outcomes` among them.

    The methods from `log_likelihoods` on give a number a tick, and 0 where one is skipped.
    """

    def __init__(self, tables: SpinTables, logits: Series, selection: Series, length: int) -> None:
        self._tables, self._length = tables, length
        self._logits, self._selection = logits, selection
        self._reader: Callable[[Sequence[Any]], Sequence[Any]] | None = None
        self._totals: dict[int, list[Totals]] = {}

    def _read(self, table: Sequence[T]) -> Sequence[T]:
        if not self._reader:
            self._reader = reader(whole_parts(self._logits, self._selection, self._length))
        return self._reader(table)

    def part(self, start: int, stop: int) -> "Spins":
        """Those from one tick up to another."""
        if stop - start == self._length:
            return self
        logits, selection = cut(self._logits, start, stop), cut(self._selection, start, stop)
        return Spins(self._tables, logits, selection, stop - start)

    def then(self, later: "Spins") -> "Spins":
        """These, followed by others."""
        bits = LANE_BITS * self._length
        logits = cut(self._logits, 0, self._length) | later._logits << bits
        selection = self._selection | later._selection << bits
        return Spins(self._tables, logits, selection, self._length + later._length)

    def shifted(self, offsets: Sequence[float], block: int) -> "Spins":
        """With an offset added to the logits of each block of ticks."""
        shifts = [round(offset * self._tables.steps * WHOLE) for offset in offsets]
        if not any(shifts):
            return self
        logits = self._logits + stepwise(shifts, block)
        return Spins(self._tables, logits, self._selection, self._length)

    def totals(self, block: int) -> list[Totals]:
        """For each block of ticks, of which there is at least one."""
        if block not in self._totals:
            rows, starts = self._read(self._tables.totals), range(0, self._length or 1, block)
            self._totals[block] = [_apart(sum(rows[n : n + block])) for n in starts]
        return self._totals[block]

    def log_likelihoods(self) -> Sequence[float]:
        """log P(win or loss), with hot and cold equally likely."""
        return self._read(self._tables.either)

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
