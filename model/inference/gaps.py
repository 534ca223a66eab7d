"""Spins whose lags were not all seen.

Under one hypothesis, the pattern of a machine's latest wins is a Markov chain, and a forward filter
sums the unseen ones out. That takes a step for every tick, so all hypotheses first take such spins
*alone*, at the chain's long-run rates, and only those still in doubt are filtered.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import fsum, log
from typing import NamedTuple

from ..episode import UNSEEN
from ..fast.window import CELLS, Observation, Window
from ..rule import Rule
from ..support.numerics import blend, dot
from .settings import EXACT_REACH, LOGIT_STEP, WARM_UP

LOST, SMALL, BIG, HIDDEN = range(4)  # a spin's result: all that the filter needs to know of it
RESULTS = bytes(HIDDEN if n == UNSEEN else min(n, BIG) for n in range(256))  # by outcome

Results = tuple[float, float, float]  # P(LOST), P(SMALL), P(BIG)


class Regime(NamedTuple):
    """What sets a spin's chances."""

    holds: bool  # X is +1
    after_big: bool  # the spin at the size lag was a big win

    def z(self, size_sign: int) -> int:
        return size_sign if self.after_big else -size_sign


class Marginals(NamedTuple):
    """A stand-in for `Window` that treats the unseen spins as independent, whatever the reach."""

    rule: Rule
    tick: int
    won: tuple[float, ...]  # P(won) for the latest ticks, the latest last

    @classmethod
    def even(cls, rule: Rule, tick: int) -> "Marginals":
        return cls(rule, tick, (0.5,) * rule.reach)

    def after(self, observations: Sequence[Observation]) -> tuple[dict[int, float], "Marginals"]:
        """Take in some ticks. Also gives P(spin | earlier spins) for each that was seen."""
        won, seen = list(self.won), {}
        for tick, observation in enumerate(observations, self.tick):
            chances = observation.probabilities()
            joint = [(lags, p * chances[cell]) for lags, p, cell in _patterns(self.rule, won)]
            total = fsum([p for _, p in joint])
            if observation.won is not None:
                seen[tick] = total
                for lag in self.rule.inputs:  # Bayes' rule for each lag, on its own
                    won[-lag] = fsum([p for lags, p in joint if lag in lags]) / total
            won.append(total if observation.won is None else float(observation.won))
        return seen, Marginals(
            self.rule, self.tick + len(observations), tuple(won[-len(self.won) :])
        )

    def cells(self) -> list[float]:
        """The probability of each of CELLS, at the coming tick."""
        patterns = list(_patterns(self.rule, self.won))
        return [fsum([p for _, p, cell in patterns if cell == n]) for n in range(len(CELLS))]


def _patterns(rule: Rule, won: Sequence[float]) -> Iterator[tuple[tuple[int, ...], float, int]]:
    """Each set of the rule's inputs that may be those that won, its probability, and its cell."""
    patterns: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
    for lag in dict.fromkeys(rule.inputs):
        options = [(more, q) for more, q in (((lag,), won[-lag]), ((), 1 - won[-lag])) if q > 0]
        patterns = [(lags + more, p * q) for lags, p in patterns for more, q in options]
    for lags, p in patterns:
        x = rule.value(sum([(lag in lags) << k for k, lag in enumerate(rule.lags)]))
        yield lags, p, CELLS.index((x > 0, rule.size_lag in lags))


class WinProcess:
    """A machine that follows one rule, with every other term held fixed."""

    def __init__(self, rule: Rule, results: Callable[[Regime], Results]) -> None:
        self.rule = rule
        self._results = {r: results(r) for r in (Regime(*cell) for cell in CELLS)}
        # Sizes are not part of the pattern: an unseen win was big with this chance.
        (_, small, big), (_, small_after, big_after) = (
            blend((0.5, 0.5), [self._results[Regime(holds, after)] for holds in (False, True)])
            for after in (False, True)
        )
        after = big / (1 - big_after + big)  # P(a big win) in the long run, were X even
        self._big_share = after / (after + after * small_after + (1 - after) * small)
        self._unknown_size = self._by_cell(HIDDEN)

    def _by_cell(self, size_spin: int) -> list[tuple[float, ...]]:
        """Each result's chance in each cell, given the spin at the size lag."""
        cells = []
        for holds, size_won in CELLS:
            big, results = size_won * self._was_big(size_spin), self._results
            pairs = zip(results[Regime(holds, True)], results[Regime(holds, False)], strict=True)
            cells.append([b + big * (a - b) for a, b in pairs])
        return list(zip(*cells, strict=True))

    def _was_big(self, size_spin: int) -> float:
        """P(the spin at the size lag was big | it won)."""
        return self._big_share if size_spin == HIDDEN else size_spin == BIG

    def regimes(self, cell: tuple[bool, bool], size_spin: int) -> Iterator[tuple[Regime, float]]:
        """The regimes of a cell, with their probabilities."""
        holds, size_won = cell
        big = size_won * self._was_big(size_spin)
        yield Regime(holds, True), big
        yield Regime(holds, False), 1 - big

    @cached_property
    def observations(self) -> list[list[Observation]]:
        """By the result at the size lag, then by the spin's own."""
        seen, unseen = Observation.of, Observation.unseen
        not_big, after_big, unknown = [
            [seen(False, lost), seen(True, small), seen(True, big), unseen(lost)]
            for lost, small, big in (self._by_cell(SMALL), self._by_cell(BIG), self._unknown_size)
        ]
        return [not_big, not_big, after_big, unknown]

    @cached_property
    def long_run(self) -> Window | Marginals:
        """The latest wins at tick 0, with nothing seen."""
        start = (Window if self.rule.reach <= EXACT_REACH else Marginals).even(self.rule, -WARM_UP)
        return start.after([Observation.unseen(self._unknown_size[LOST])] * WARM_UP)[1]

    def long_run_results(self) -> list[float]:
        cells = self.long_run.cells()
        return [dot(cells, by_cell) for by_cell in self._unknown_size]


class LoneSpin(NamedTuple):
    """A lone spin's log-likelihood, and its first two derivatives by the offset."""

    log_likelihood: float
    score: float
    information: float

    def at(self, offset: float) -> float:
        return self.log_likelihood + offset * (self.score - offset * self.information / 2)

    def tempered(self, weight: float, base: float) -> "LoneSpin":
        """Counting only by `weight` what it says beyond a `base` log-likelihood."""
        log_likelihood = base + weight * (self.log_likelihood - base)
        return LoneSpin(log_likelihood, weight * self.score, weight * self.information)


def lone_spins(low: WinProcess, high: WinProcess, plain: Results, size: float) -> list[LoneSpin]:
    """For each result, from the long-run rates at offsets of ∓LOGIT_STEP and a level of ±1.

    At a level of a smaller `size`, they are nearer to the `plain` rates, those without any rule.
    """
    pairs = list(zip(low.long_run_results(), high.long_run_results(), strict=True))
    rates = [(a + b) / 2 for a, b in pairs]
    scores = [(b - a) / (a + b) / LOGIT_STEP for a, b in pairs]
    information = dot(rates, [score**2 for score in scores])
    return [
        LoneSpin(log(usual) + size * log(rate / usual), score, information)
        for rate, usual, score in zip(rates, plain, scores, strict=True)
    ]


def filtered(
    stretches: Iterable[tuple[WinProcess, int]],
    results: bytes,
    start: Window | Marginals | None = None,
) -> tuple[dict[int, float], Window | Marginals]:
    """Filter some results that follow each process up to its stop. See `Window.after`.

    Without a `start`, they begin in the first process's long run.
    """
    (first, _), *_ = stretches = list(stretches)
    size_spins = bytes([HIDDEN]) * (first.rule.size_lag or 0) + results
    observations: list[Observation] = []
    for process, stop in stretches:
        table, ticks = process.observations, range(len(observations), min(stop, len(results)))
        observations += [table[size_spins[tick]][results[tick]] for tick in ticks]
    return (start or first.long_run).after(observations)
