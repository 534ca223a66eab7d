"""The fallback for a machine that the model does not explain: its own payout frequencies."""

from collections.abc import Sequence
from math import fsum, lgamma, log

from ..episode import Forecast
from ..support.numerics import normalised
from .settings import ODD_PSEUDO_COUNT, ODD_SHARE


def log_evidence(counts: Sequence[int]) -> float:
    """log P(odd, spins with these counts of each payout), under a Dirichlet prior."""
    prior, total = ODD_PSEUDO_COUNT, ODD_PSEUDO_COUNT * len(counts)
    parts = [lgamma(prior + count) - lgamma(prior) for count in counts]
    return log(ODD_SHARE) + fsum(parts) + lgamma(total) - lgamma(total + sum(counts))


def forecast(counts: Sequence[int]) -> Forecast:
    """
    >>> round(forecast([0, 0, 0, 0, 200])[4], 2)
    0.99
    """
    return tuple(normalised([count + ODD_PSEUDO_COUNT for count in counts]))
