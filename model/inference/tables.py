"""Every function of a spin's logit that inference needs, tabulated once for a mechanism.

A spin's *code* is its logit in fixed point, plus its result. A history's likelihood is then one
look-up a tick, with no `exp` or `log`. A tick to skip has the code 0, where every table holds 0.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import ceil, exp, log
from operator import itemgetter, sub, truediv

from .series import WHOLE, Series, ones

STEPS = 128  # table entries per unit of logit
_COARSE = 1.5 * 2**35  # near this, floats are 2^-17 apart

Reader = Callable[[Sequence[float]], Sequence[float]]


def fixed(logit: float) -> int:
    """A logit as a series holds it."""
    return round(logit * STEPS * WHOLE)


def on_grid(values: Iterable[float]) -> list[float]:
    """Each value rounded to a multiple of 2^-17, by a detour through a large number."""
    return [value + _COARSE - _COARSE for value in values]


def grid_sum(values: Iterable[float]) -> float:
    """The sum of values on the grid, or of products of two probabilities on it.

    Nothing is rounded on the way, so the fast built-in gives the same on every Python.
    """
    return sum(values)


def reader(codes: Sequence[int]) -> Reader:
    """A function that looks every code up in the table that it is given."""
    if len(codes) < 2:  # itemgetter would not return a tuple
        return lambda table: [table[code] for code in codes]
    return itemgetter(*codes)


def ramp_code(before: int, after: int, place: int, ramp: int) -> int:
    """The code of a spin within a ramp, from its codes under the old and the new sign."""
    return before + ((after - before) * (2 * place + 1) + ramp) // (2 * ramp)


class SpinTables:
    """For a spin whose logit, before the hot state's term, is within ±`reach`.

    An offset within ±`max_offset` may then be added to any code.
    """

    def __init__(self, reach: float, max_offset: float, hot_effect: float) -> None:
        self._margin = ceil(max_offset * STEPS) + 1
        self._half = ceil(reach * STEPS) + self._margin + 1
        odds = [exp(step / STEPS) for step in range(-self._half, self._half + 1)]
        heat = exp(hot_effect)
        hot_win = [x * heat / (1 + x * heat) for x in odds]
        cold_win = [x / (heat + x) for x in odds]
        # By symmetry, losing at z is as likely as winning at −z in the other state.
        hot_loss, cold_loss = cold_win[::-1], hot_win[::-1]
        hot, cold = hot_loss + hot_win, cold_loss + cold_win

        # log P(result), with the hot state unknown
        self.either = self._padded([log((h + c) / 2) for h, c in zip(hot, cold, strict=True)])
        # log P(result | cold), and what hot adds to it
        self.cold = self._padded(map(log, cold))
        self.hot_gain = self._padded(map(log, map(truediv, hot, cold)))
        # d/dz of the two above; for a logistic rule, the slope is result − P(win)
        self.cold_slope = self._padded([-p for p in cold_win] + cold_loss)
        self.slope_gain = self._padded(list(map(sub, cold_win, hot_win)) * 2)
        # −d²/dz² = P(win)·P(loss), averaged over the two states
        spread = [(h * (1 - h) + c * (1 - c)) / 2 for h, c in zip(hot_win, cold_win, strict=True)]
        self.curvature = self._padded(spread * 2)
        # −d³/dz³ = P(win)·P(loss)·(1 − 2·P(win)), near enough
        skews = [w * (1 - h - c) for w, h, c in zip(spread, hot_win, cold_win, strict=True)]
        self.skew = self._padded(skews * 2)

        self.ramp_row = cache(self._ramp_row)

    def _padded(self, lost_then_won: Iterable[float]) -> list[float]:
        """Code 0 plus an offset reads one of these zeros; a negative code reads from the end."""
        zeros = [0.0] * self._margin
        return [*zeros, *on_grid(lost_then_won), *zeros]

    def origin(self, won: Series, length: int) -> Series:
        """What to add to a series of logits, to turn it into codes."""
        zero = (self._margin + self._half) * WHOLE + WHOLE // 2  # the half rounds to nearest
        return zero * ones(length) + (2 * self._half + 1) * WHOLE * won

    def _ramp_row(self, ramp: int, before: int, after: int) -> tuple[float, ...]:
        """For a spin with these codes under the old and the new sign: see `flips.RampRows`."""
        return tuple(
            self.either[ramp_code(before, after, place, ramp)]
            - self.either[before if place < ramp // 2 else after]
            for place in range(ramp)
        )
