"""The score test of a logistic slope at 0, from two-by-two tables of ticks."""

from collections.abc import Iterable
from math import fsum
from typing import NamedTuple

from ...fast.bits import Tally, Ticks
from .state import SHIFTS

SLOPE_PRECISION = 1 / 0.5**2  # a normal prior: side effects move a logit by about a half


class ScoreTest(NamedTuple):
    """Those of separate tables add up."""

    score: float
    information: float

    @classmethod
    def of(cls, trials: Ticks, successes: Ticks, marked: Ticks) -> "ScoreTest":
        """Whether, among `trials`, the `marked` ticks are `successes` more often."""
        (k, n), (both, m) = Tally.of(successes, trials), Tally.of(successes, trials & marked)
        return cls(both - m * k / n, m * (n - m) * k * (n - k) / n**3) if n else cls(0, 0)

    @classmethod
    def total(cls, parts: Iterable["ScoreTest"]) -> "ScoreTest":
        return cls(*map(fsum, zip((0, 0), *parts, strict=True)))

    def scaled(self, step: float) -> "ScoreTest":
        """The test for a quantity that is `step` higher at the marked ticks, rather than 1."""
        return ScoreTest(self.score * step, self.information * step * step)

    def chi_square(self) -> float:
        return self.score**2 / self.information if self.information else 0.0

    def slope(self) -> float:
        """The log odds ratio, by one Newton step from 0."""
        return SHIFTS.clamp(self.score / (self.information + SLOPE_PRECISION))
