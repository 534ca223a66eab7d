"""The win rule: from the terms that act on a spin to the probability of each payout."""

from math import exp, fsum, log
from typing import NamedTuple

from ..episode import Forecast
from ..mechanism import Mechanism
from ..support.numerics import normalised

REGIMES = (-1, 0, 1)  # the values of Z; 0 stands for a rule without a size lag


class Profile(NamedTuple):
    """What a machine's type and its size regime Z fix about a spin."""

    intercept: float  # logit P(win) when z = 0
    sizes: Forecast  # P(payout | win) for 1, 2, 5 and 20

    @property
    def big(self) -> float:
        """P(payout ≥ 2 | win)."""
        return fsum(self.sizes[1:])

    def payouts(self, win: float) -> Forecast:
        """The five probabilities, given P(win)."""
        return (1 - win, *[win * size for size in self.sizes])


def profile(weights: Forecast, tilt: float) -> Profile:
    """The weights (b0, b1·e^z, b2·e^(z+tilt), …) as a logistic rule times a size profile.

    >>> profile((2, 1, 1, 1, 1), tilt=0.0)
    Profile(intercept=0.6931471805599453, sizes=(0.25, 0.25, 0.25, 0.25))
    """
    loss, small, *bigs = weights
    wins = [small, *[big * exp(tilt) for big in bigs]]
    # logit P(win) = z + log((b1 + (b2 + b5 + b20)·e^(τ·Z)) / b0)
    return Profile(log(fsum(wins) / loss), tuple(normalised(wins)))


def profiles(mechanism: Mechanism) -> dict[tuple[str, int], Profile]:
    """The profile for each type and size regime."""
    return {
        (kind, regime): profile(weights, mechanism.size_tilt * regime)
        for kind, weights in mechanism.payout_weights.items()
        for regime in REGIMES
    }


class Terms(NamedTuple):
    """z, taken apart."""

    rule: float
    signal: float
    hot: float
    peers: float
    offset: float


def terms(
    mechanism: Mechanism, pattern: float, signal: int, hot: float, peers: float, offset: float
) -> Terms:
    """z = K·s·m·X + β·signal + δ·H + λ·(peers − 0.5) + u, where `pattern` is s·m·X."""
    return Terms(
        mechanism.strength * pattern,
        mechanism.signal_effect * signal,
        mechanism.hot_effect * hot,
        mechanism.peer_effect * (peers - 0.5),
        offset,
    )
