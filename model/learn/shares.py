"""The shares of a mixture's components, and which components are worth having."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from math import fsum, log
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
PSEUDO_COUNT = 0.5  # no component's share is ever 0
FEWEST_MEMBERS = 0.3  # a component with fewer expected members is not even tried


class Selection(NamedTuple, Generic[K]):
    shares: dict[K, float]
    evidence: dict[K, float]  # the nats lost without each component


def expected_members(rows: Sequence[dict[K, float]], shares: dict[K, float]) -> dict[K, float]:
    """Σ_rows P(component | row). A row holds each component's likelihood, to any scale."""
    members: dict[K, float] = defaultdict(float)
    for row in rows:
        joint = [(key, shares[key] * value) for key, value in row.items() if key in shares]
        total = fsum([value for _, value in joint])
        for key, value in joint:
            members[key] += value / total
    return {key: members[key] for key in shares}


def fit_shares(
    rows: Sequence[dict[K, float]],
    shares: dict[K, float],
    steps: int,
    pseudo_count: float = PSEUDO_COUNT,
) -> dict[K, float]:
    """Some steps of EM, from `shares`."""
    for _ in range(steps):
        total = len(rows) + pseudo_count * len(shares)
        shares = {k: (n + pseudo_count) / total for k, n in expected_members(rows, shares).items()}
    return shares


def log_likelihood(rows: Sequence[dict[K, float]], shares: dict[K, float]) -> float:
    return fsum(
        [log(fsum([shares.get(k, 0.0) * value for k, value in row.items()])) for row in rows]
    )


def select(
    rows: Sequence[dict[K, float]],
    shares: dict[K, float],
    price: Callable[[K, Collection[K]], float],
    fallback: K,
) -> Selection[K]:
    """Drop each component, rarest first, that the rest can replace for less than its price.

    The fallback stays, and every row must give it a likelihood above 0.
    """
    for _ in range(3):
        shares = fit_shares(rows, shares, steps=3, pseudo_count=1e-3)
        shares = {
            k: p for k, p in shares.items() if k == fallback or p * len(rows) > FEWEST_MEMBERS
        }
        rows = [{k: value for k, value in row.items() if k in shares} for row in rows]
    current, evidence = log_likelihood(rows, shares), {}
    for key in sorted(shares, key=lambda k: round(shares[k], 9)):
        if key != fallback:
            others = {k: p for k, p in shares.items() if k != key}
            others = fit_shares(rows, others, steps=2, pseudo_count=1e-3)
            without = log_likelihood(rows, others)
            if current - without < price(key, others):
                shares, current = others, without
            else:
                evidence[key] = current - without
    return Selection(fit_shares(rows, shares, steps=2), evidence)
