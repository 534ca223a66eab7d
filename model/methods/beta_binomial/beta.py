"""Beta priors on a rate: their marginal likelihoods, and their empirical-Bayes estimates."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import fsum, lgamma
from operator import add
from typing import Annotated, NamedTuple

from ...fast.bits import Tally
from ...support.schema import Range

MEANS = Range(1e-4, 1 - 1e-4)  # so that no outcome is impossible
STRENGTHS = Range(1, 500)  # in trials; a history of a few hundred cannot tell higher ones apart
TELLING_TRIALS = 15  # with this many trials, a machine has a quarter of a say in the strength


class Beta(NamedTuple):
    """Beta(a, b), as its mean a / (a + b) and its strength a + b."""

    mean: Annotated[float, MEANS]
    strength: Annotated[float, STRENGTHS]

    def shape(self) -> tuple[float, float, float]:
        """a, b and a + b."""
        return self.mean * self.strength, (1 - self.mean) * self.strength, self.strength

    def rate(self, successes: int, trials: int) -> float:
        """The posterior mean."""
        return (self.mean * self.strength + successes) / (self.strength + trials)

    def log_marginal(self, successes: int, trials: int) -> float:
        """log P(one given sequence with these counts) = log B(a + k, b + n − k) − log B(a, b)."""
        a, b, both = self.shape()
        after = lgamma(a + successes) + lgamma(b + trials - successes) - lgamma(both + trials)
        return after - lgamma(a) - lgamma(b) + lgamma(both)

    def refined(self, tallies: Iterable[Tally]) -> "Beta":
        """The Beta behind machines' tallies, by moments. This one counts as one more machine."""
        seen = [(k, n) for k, n in tallies if n]
        # A machine's trials share one rate, so they are worth at most about `strength` of ours.
        rates = [(k / n, n / (self.strength + n)) for k, n in seen]
        p = MEANS.clamp(_weighted_mean([(self.mean, 1), *rates]))
        # Var k = n·p·(1 − p)·(1 + (n − 1)·ρ), where ρ = 1 / (strength + 1).
        correlations = [
            (((k - n * p) ** 2 / (n * p * (1 - p)) - 1) / (n - 1), (n / (n + TELLING_TRIALS)) ** 2)
            for k, n in seen
            if n > 1
        ]
        correlation = _weighted_mean([(1 / (self.strength + 1), 1), *correlations])
        return Beta(p, STRENGTHS.clamp(1 / max(correlation, 1 / (STRENGTHS.high + 1)) - 1))


def _weighted_mean(pairs: Sequence[tuple[float, float]]) -> float:
    return fsum(value * weight for value, weight in pairs) / fsum(weight for _, weight in pairs)


def log_gamma_splits(first: float, second: float, total: int) -> list[float]:
    """log Γ(first + k) + log Γ(second + total − k), for each k from 0 to `total`."""
    size = max(1 << total.bit_length(), 256)  # rounded up, so that machines share tables
    return list(map(add, _log_gammas(first, size), _log_gammas(second, size)[total::-1]))


@lru_cache(maxsize=128)  # six tables for each type and signal, in a size or two
def _log_gammas(start: float, size: int) -> Sequence[float]:
    return array("d", [lgamma(start + k) for k in range(size)])
