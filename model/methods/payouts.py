"""From the chance of a win, and of its being big, to the five payouts."""

from math import log

from ..episode import Forecast, Machine
from ..support.numerics import normalised, sigmoid
from ..support.schema import Range
from .baselines import PayoutCounts, context_rates, own_counts, shrink

CHANCES = Range(1e-5, 1 - 1e-5)  # no history is long enough to justify more certainty
PRIOR_WINS = 100  # a machine has few big wins, so its own say little about how they split


def logit(chance: float) -> float:
    """The log odds, kept finite."""
    chance = CHANCES.clamp(chance)
    return log(chance / (1 - chance))


def nudged(chance: float, shift: float) -> float:
    """`chance`, with `shift` added to its log odds."""
    return CHANCES.clamp(sigmoid(logit(chance) + shift))


def payout_forecast(win: float, big: float, machine: Machine, payouts: PayoutCounts) -> Forecast:
    """`big` is P(2 or more | win). Big wins split as they do for the machine's type and signal."""
    win, big = CHANCES.clamp(win), CHANCES.clamp(big)
    usual = context_rates(payouts, machine)[2:]
    split = shrink(own_counts(machine)[2:], normalised(usual), PRIOR_WINS)
    return (1 - win, win * (1 - big), *(win * big * share for share in split))
