"""What one story's spins say about the hot state and about the offset."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from math import fsum
from operator import add, mul
from typing import TypeVar

from .offset import Offset, Quadratic, block_length
from .story import Story
from .tables import STEPS, grid_sum, reader

N = TypeVar("N", int, float)


class Spins:
    """A story's spins from tick `start` on, at a guess of the offset that starts at 0.

    Spins with unseen lags, whatever their tick, speak only of the offset.
    """

    def __init__(self, story: Story, start: int, block: int | None = None) -> None:
        candidate, cutoff = story.candidate, story.candidate.history.cutoff
        self.story, self.start, self.tables = story, start, candidate.model.tables
        self.block = block = block or block_length(cutoff, candidate.model.mechanism.offset_memory)
        firsts = range(-start, max(cutoff, 1) - start, block)
        self.blocks = [slice(max(first, 0), max(first + block, 0)) for first in firsts]
        self.gap_slopes, self.gap_curvatures = [0.0] * len(firsts), [0.0] * len(firsts)
        for tick, spin in candidate.gap_spins(story.sign, story.likeliest_flip):
            self.gap_slopes[tick // block] += spin.slope
            self.gap_curvatures[tick // block] += spin.curvature
        self.codes = story.codes()[start:]
        self.guesses = self.variances = [0.0] * len(firsts)
        self.read = reader(self.codes)
        self.unrefined = grid_sum(self.read(self.tables.either))

    def guess(self, offset: Offset) -> None:
        """Move to the mean of a posterior, which has a value for each block or one for all."""
        copies = len(self.blocks) // len(offset.means)
        shifts = [round(mean * STEPS) for mean in offset.means] * copies
        self.guesses, self.variances = [s / STEPS for s in shifts], offset.variances * copies
        self.read = reader(tuple(map(add, self.codes, self._by_tick(shifts))))

    def offsets(self, scale: float) -> Iterable[float]:
        """The guess at each tick, times `scale`."""
        return self._by_tick([scale * guess for guess in self.guesses])

    def _by_tick(self, by_block: list[N]) -> Iterable[N]:
        runs = map(repeat, by_block, repeat(self.block))
        return islice(chain.from_iterable(runs), self.start, None)

    def slopes(self, hot: Sequence[float]) -> list[float]:
        """result − E P(win) at each tick, given P(hot)."""
        gains = map(mul, hot, self.read(self.tables.slope_gain))
        return list(map(add, self.read(self.tables.cold_slope), gains))

    @property
    def hot_gain(self) -> Sequence[float]:
        """log P(spin | hot) − log P(spin | cold), at each tick."""
        return self.read(self.tables.hot_gain)

    def quadratics(self, hot: Sequence[float]) -> list[Quadratic]:
        """The log-likelihood as a function of the offset, given P(hot) at each tick."""
        tables = self.tables
        slopes = self._block_sums(self.read(tables.cold_slope))
        hot_slopes = self._block_sums(map(mul, hot, self.read(tables.slope_gain)))
        curvatures = self._block_sums(self.read(tables.curvature))
        skews = self._block_sums(self.read(tables.skew)) if any(self.variances) else self.variances
        quadratics = []
        for n, (guess, variance) in enumerate(zip(self.guesses, self.variances, strict=True)):
            # Σ_t result − E P(win). Averaged over u too, it leads to u's mean, not its mode.
            slope = slopes[n] + hot_slopes[n] - variance * skews[n] / 2
            gap_slope = self.gap_slopes[n] - guess * self.gap_curvatures[n]
            curvature = curvatures[n] + self.gap_curvatures[n]
            quadratics.append(Quadratic(guess, slope + gap_slope, curvature))
        return quadratics

    def _block_sums(self, by_tick: Iterable[float]) -> list[float]:
        if len(self.blocks) == 1:
            return [grid_sum(by_tick)]
        return list(map(grid_sum, map(tuple(by_tick).__getitem__, self.blocks)))

    def cold_gain(self) -> float:
        """What the log-likelihood gains from the guess, and from being cold throughout."""
        parts = zip(self.guesses, self.gap_slopes, self.gap_curvatures, strict=True)
        gaps = fsum([u * (slope - u * curvature / 2) for u, slope, curvature in parts])
        return grid_sum(self.read(self.tables.cold)) + gaps - self.unrefined
