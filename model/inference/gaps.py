"""Spins whose lags were not all seen.

Under one hypothesis, a machine's latest wins are a Markov chain, and a forward filter sums the
unseen ones out. That takes a step for every tick, so all hypotheses first get by with the chain's
long-run rates, and only those still in doubt are filtered.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import fsum, log
from typing import NamedTuple

from ..episode import UNSEEN
from ..rule import Rule
from ..support.numerics import dot
from .window import CELLS, Filtered, Step, Window

LOST, SMALL, BIG, HIDDEN = range(4)  # all that the chain needs to know of a spin
RESULTS = bytes(HIDDEN if n == UNSEEN else min(n, BIG) for n in range(256))  # by outcome
WARM_UP = 40  # ticks that take the chain from nowhere to its long-run distribution
# Wins come in runs, so spins taken on their own overstate what they know.
LONE_WEIGHT = 0.6

Results = tuple[float, float, float]  # P(LOST), P(SMALL), P(BIG)


class Regime(NamedTuple):
    """What sets a spin's chances."""

    holds: bool  # X is +1
    after_big: bool  # the spin at the size lag was a big win

    def z(self, size_sign: int) -> int:
        return size_sign if self.after_big else -size_sign


class Chain:
    """A machine that follows one rule, with every other term held fixed."""

    def __init__(self, rule: Rule, results: Callable[[Regime], Results]) -> None:
        self.rule = rule
        self._results = {r: results(r) for r in (Regime(*cell) for cell in CELLS)}
        # Sizes are not part of the window: an unseen win was big with this chance.
        self._big_share = fsum(big for *_, big in self._results.values()) / fsum(
            small + big for _, small, big in self._results.values()
        )
        self._unknown_size = self._by_cell(HIDDEN)

    def _by_cell(self, size_spin: int) -> list[tuple[float, ...]]:
        """Each result's chance in each cell, given the spin at the size lag."""
        return list(zip(*[self._in_cell(cell, size_spin) for cell in CELLS], strict=True))

    @cached_property
    def steps(self) -> list[list[Step]]:
        """By the spin at the size lag, then by the spin itself."""
        return [
            [Step.of(False, lost), Step.of(True, small), Step.of(True, big), Step.unseen(lost)]
            for lost, small, big in map(self._by_cell, (LOST, SMALL, BIG, HIDDEN))
        ]

    def regimes(self, cell: tuple[bool, bool], size_spin: int) -> Iterator[tuple[Regime, float]]:
        """The regimes of a cell, with their probabilities."""
        holds, size_won = cell
        big = size_won * (self._big_share if size_spin == HIDDEN else size_spin == BIG)
        yield Regime(holds, True), big
        yield Regime(holds, False), 1 - big

    def _in_cell(self, cell: tuple[bool, bool], size_spin: int) -> list[float]:
        (first, p), (second, q) = self.regimes(cell, size_spin)
        return [
            p * a + q * b for a, b in zip(self._results[first], self._results[second], strict=True)
        ]

    @cached_property
    def long_run(self) -> Window:
        """The window at tick 0, with nothing seen."""
        step = Step.unseen(self._unknown_size[LOST])
        return Window.even(self.rule, -WARM_UP).after([step] * WARM_UP).window

    def long_run_results(self) -> list[float]:
        cells = self.long_run.cells()
        return [dot(cells, by_cell) for by_cell in self._unknown_size]


class LoneSpin(NamedTuple):
    """A lone spin's log-likelihood, and its first two derivatives by the offset."""

    log_likelihood: float
    slope: float
    curvature: float


def lone_spins(low: Chain, high: Chain, step: float, plain: Results) -> list[LoneSpin]:
    """For each result, from the long-run rates of the chains with offsets −step and +step.

    What they say beyond the `plain` rates, those without any rule, is discounted.
    """
    pairs = list(zip(low.long_run_results(), high.long_run_results(), strict=True))
    rates = [(a + b) / 2 for a, b in pairs]
    slopes = [(b - a) / (a + b) / step for a, b in pairs]
    curvature = LONE_WEIGHT * dot(rates, [slope**2 for slope in slopes])
    return [
        LoneSpin(log(usual) + LONE_WEIGHT * log(rate / usual), LONE_WEIGHT * slope, curvature)
        for rate, usual, slope in zip(rates, plain, slopes, strict=True)
    ]


def forward(before: Chain, after: Chain, flip: int, results: bytes) -> Filtered:
    """Filter a history that follows one chain up to tick `flip`, and another from there."""
    size_spins = bytes([HIDDEN]) * (before.rule.size_lag or 0) + results
    steps = [
        (before if tick < flip else after).steps[size_spins[tick]][result]
        for tick, result in enumerate(results)
    ]
    return before.long_run.after(steps)
