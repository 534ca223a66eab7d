"""The fallback for a machine that the model does not explain: its own payout frequencies."""

from math import fsum, lgamma, log

from ..episode import MAX_LAG, UNSEEN, Forecast
from ..support.numerics import normalised, sigmoid
from .settings import ODD_PSEUDO_COUNT, ODD_SHARE


def log_evidence(spins: bytes) -> float:
    """log P(odd, the counted spins), with a Dirichlet prior on the frequencies."""
    counts, a = [spins.count(outcome, MAX_LAG) for outcome in range(UNSEEN)], ODD_PSEUDO_COUNT
    parts = [lgamma(a + count) - lgamma(a) for count in counts]
    return log(ODD_SHARE) + fsum(parts) + lgamma(a * UNSEEN) - lgamma(a * UNSEEN + sum(counts))


def probability(spins: bytes, log_likelihood: float) -> float:
    """P(odd | spins), given how likely the model finds them."""
    return sigmoid(log_evidence(spins) - log_likelihood)


def forecast(spins: bytes) -> Forecast:
    """
    >>> round(forecast(bytes([4] * 200))[4], 2)
    0.99
    """
    return tuple(normalised([spins.count(outcome) + ODD_PSEUDO_COUNT for outcome in range(UNSEEN)]))
