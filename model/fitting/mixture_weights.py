"""A mixture's weights, and which of its components are worth having.

A *row* is one observation's likelihood under each component, to any scale; a missing one is 0.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from math import fsum, log
from typing import Generic, NamedTuple, TypeVar

from ..support.numerics import dot

K = TypeVar("K", bound=Hashable)
PSEUDO_COUNT = 0.5  # Jeffreys' prior, so that no final weight is ever 0
FEWEST_MEMBERS = 0.3  # with fewer expected members, a component cannot earn any penalty


class Selection(NamedTuple, Generic[K]):
    weights: dict[K, float]
    evidence: dict[K, float]  # the nats lost without each component


class Likelihoods(Generic[K]):
    def __init__(self, rows: Sequence[dict[K, float]], components: Iterable[K]) -> None:
        self.count = len(rows)
        self.columns = {key: [row.get(key, 0.0) for row in rows] for key in components}

    def totals(self, weights: dict[K, float]) -> list[float]:
        """Σ_k weight(k)·likelihood(k), for each row."""
        totals = [0.0] * self.count
        for key, weight in weights.items():
            totals = [t + weight * x for t, x in zip(totals, self.columns[key], strict=True)]
        return totals

    def log_likelihood(self, weights: dict[K, float]) -> float:
        return fsum(map(log, self.totals(weights)))

    def fit(
        self, weights: dict[K, float], steps: int, pseudo_count: float = 1e-3
    ) -> dict[K, float]:
        """Some steps of EM: weight(k) ∝ Σ_rows P(k | row)."""
        for _ in range(steps):
            inverses = [1 / total for total in self.totals(weights)]
            members = {key: p * dot(self.columns[key], inverses) for key, p in weights.items()}
            total = self.count + pseudo_count * len(weights)
            weights = {key: (n + pseudo_count) / total for key, n in members.items()}
        return weights


def select(
    rows: Sequence[dict[K, float]],
    weights: dict[K, float],
    penalty: Callable[[K, Collection[K]], float] | None,
    fallback: K,
) -> Selection[K]:
    """Drop each component, rarest first, that the rest can replace for less than its penalty.

    Without a penalty, all stay. So does the fallback, which no row may give a likelihood of 0.
    """
    mixture = Likelihoods(rows, weights)
    if not penalty:
        return Selection(mixture.fit(weights, 4, PSEUDO_COUNT), {})
    for steps in (2, 2, 3, 3):  # dropping the hopeless as EM goes makes each step cheaper
        weights = mixture.fit(weights, steps)
        weights = {
            k: p for k, p in weights.items() if k == fallback or p * len(rows) > FEWEST_MEMBERS
        }
    current, evidence = mixture.log_likelihood(weights), {}
    for key in sorted(weights, key=lambda k: round(weights[k], 9)):
        if key != fallback:
            others = mixture.fit({k: p for k, p in weights.items() if k != key}, steps=2)
            without = mixture.log_likelihood(others)
            if current - without < penalty(key, others):
                weights, current = others, without
            else:
                evidence[key] = current - without
    return Selection(mixture.fit(weights, 2, PSEUDO_COUNT), evidence)
