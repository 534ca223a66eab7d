"""A machine under one explanation, so that its spins can simply be counted."""

from math import fsum
from typing import NamedTuple

from ...episode import Machine
from ..masks import Association, Masks
from ..mining import Pattern
from .beta import Tally
from .mixture import MachinePosterior, middle_flip


class Reading(NamedTuple):
    """`hot` and `cold` are the seen ticks in each cell, any flip already allowed for."""

    machine: Machine
    masks: Masks
    pattern: Pattern = Pattern()
    hot: int = 0
    cold: int = 0

    def win_cells(self) -> list[int]:
        """The seen ticks, in groups that each have one win rate."""
        return [self.hot, self.cold] if self.hot | self.cold else [self.masks.seen]

    def size_cells(self) -> tuple[int, int]:
        """The size cell in which more of the wins were big, and the other."""
        masks = self.masks
        first, second = masks.size_cells(self.pattern.size_lag)
        lead = Association.of(masks.wins & (first | second), masks.bigs, first).score
        return (first, second) if lead > 0 else (second, first)

    def win_tallies(self) -> list[Tally]:
        masks = self.masks
        even, _ = masks.parity_cells(self.pattern.lags)
        return _tallies(masks.wins, masks.seen, self.hot, self.cold, even)

    def size_tallies(self) -> list[Tally]:
        masks = self.masks
        first, _ = masks.size_cells(self.pattern.size_lag)
        return _tallies(masks.bigs, masks.wins, *self.size_cells(), first)

    def size_shifts(self) -> list[Association]:
        high, low = self.size_cells()
        return [Association.of(c & (high | low), self.masks.wins, high) for c in self.win_cells()]


def likeliest(posterior: MachinePosterior) -> Reading:
    """The machine under its heaviest hypothesis, flipped if that is likelier than not."""
    (pattern, _, hot, cold, _), weights = max(
        posterior.weights, key=lambda entry: round(fsum(entry[1]), 9)
    )
    masks = posterior.masks
    if weights[-1] < fsum(weights) / 2:
        flip = middle_flip(weights[:-1])
        hot, cold = masks.swapped(hot, cold, flip), masks.swapped(cold, hot, flip)
    return Reading(posterior.machine, masks, pattern, hot & masks.seen, cold & masks.seen)


def _tallies(successes: int, trials: int, high: int, low: int, first: int) -> list[Tally]:
    """What one machine says about each of the priors in `Cells`."""
    first_high = high & first | low & ~first
    groups = (high, low, first_high, (high | low) ^ first_high, trials)
    return [Tally.of(successes, trials & ticks) for ticks in groups]
