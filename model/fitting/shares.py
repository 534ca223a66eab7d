"""The shares of a mixture's components, and which components are worth having.

A *row* is one observation's likelihood under each component, to any scale; a missing one is 0.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from math import fsum, log
from typing import Generic, NamedTuple, TypeVar

from ..support.numerics import dot

K = TypeVar("K", bound=Hashable)
PSEUDO_COUNT = 0.5  # no component's final share is ever 0
FEWEST_MEMBERS = 0.3  # a component with fewer expected members is not even tried


class Selection(NamedTuple, Generic[K]):
    shares: dict[K, float]
    evidence: dict[K, float]  # the nats lost without each component


class Mixture(Generic[K]):
    def __init__(self, rows: Sequence[dict[K, float]], components: Iterable[K]) -> None:
        self.count = len(rows)
        self.columns = {key: [row.get(key, 0.0) for row in rows] for key in components}

    def likelihoods(self, shares: dict[K, float]) -> list[float]:
        """Σ_k share(k)·likelihood(k), for each row."""
        totals = [0.0] * self.count
        for key, share in shares.items():
            totals = [t + share * x for t, x in zip(totals, self.columns[key], strict=True)]
        return totals

    def log_likelihood(self, shares: dict[K, float]) -> float:
        return fsum(map(log, self.likelihoods(shares)))

    def fit(self, shares: dict[K, float], steps: int, pseudo_count: float = 1e-3) -> dict[K, float]:
        """Some steps of EM: share(k) ∝ Σ_rows P(k | row)."""
        for _ in range(steps):
            inverses = [1 / total for total in self.likelihoods(shares)]
            members = {key: p * dot(self.columns[key], inverses) for key, p in shares.items()}
            total = self.count + pseudo_count * len(shares)
            shares = {key: (n + pseudo_count) / total for key, n in members.items()}
        return shares


def select(
    rows: Sequence[dict[K, float]],
    shares: dict[K, float],
    price: Callable[[K, Collection[K]], float],
    fallback: K,
) -> Selection[K]:
    """Drop each component, rarest first, that the rest can replace for less than its price.

    The fallback stays, and every row must give it a likelihood above 0.
    """
    mixture = Mixture(rows, shares)
    for steps in (2, 2, 3, 3):
        shares = mixture.fit(shares, steps)
        shares = {
            k: p for k, p in shares.items() if k == fallback or p * len(rows) > FEWEST_MEMBERS
        }
    current, evidence = mixture.log_likelihood(shares), {}
    for key in sorted(shares, key=lambda k: round(shares[k], 9)):
        if key != fallback:
            others = mixture.fit({k: p for k, p in shares.items() if k != key}, steps=2)
            without = mixture.log_likelihood(others)
            if current - without < price(key, others):
                shares, current = others, without
            else:
                evidence[key] = current - without
    return Selection(mixture.fit(shares, 2, PSEUDO_COUNT), evidence)
