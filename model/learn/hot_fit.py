"""The hot state's effect and switch rate, by maximising the filter's own evidence.

Treating the inferred path as data would converge too, but only over dozens of iterations.
"""

from collections.abc import Sequence
from math import exp, fsum, log
from typing import NamedTuple

from ..findings import Estimate
from ..joint.hot_cold import forward
from ..mechanism import EFFECTS, SWITCH_RATES, Mechanism
from ..schema import Range
from .climb import climb

LOG_EFFECTS = Range(log(0.02), log(EFFECTS.high))
LOG_RATES = Range(log(SWITCH_RATES.low), log(0.35))  # any faster, and it is mere noise


class HotEvidence(NamedTuple):
    """One episode's, under the current effect δ."""

    log_ratios: list[float]  # log P(spins at t | hot) − log P(spins at t | cold)
    win_gap: float  # Σ_spins P(win | hot) − P(win | cold)


def fit_hot(mechanism: Mechanism, episodes: Sequence[HotEvidence]) -> list[Estimate]:
    """Climb in the switch rate, and then in the effect."""
    current = mechanism.hot_effect
    lean = fsum(fsum(episode.log_ratios) for episode in episodes)
    curvature = fsum(episode.win_gap for episode in episodes) / (2 * current)

    def evidence(effect: float, switch_rate: float) -> float:
        # log P(spins at t | H) ≈ log P(spins at t | no effect) + H·log_ratio/2 − curvature·δ²/2,
        # and the log ratio grows in proportion to δ.
        scale = effect / current
        filters = [forward([scale * x for x in e.log_ratios], switch_rate) for e in episodes]
        return fsum(f.log_evidence for f in filters) - (scale * lean + curvature * effect**2) / 2

    rate = climb(lambda x: evidence(current, exp(x)), log(mechanism.switch_rate), 0.4, LOG_RATES)
    effect = climb(lambda x: evidence(exp(x), exp(rate.at)), log(current), 0.15, LOG_EFFECTS)
    return [effect.of_log("hot_effect", evidence=effect.height), rate.of_log("switch_rate")]


def hot_share_variance(log_ratios: list[float], switch_rate: float) -> float:
    """The posterior variance of the share of hot ticks: the evidence's bend, as all lean hot."""
    lean = 0.01
    cooler, level, hotter = (
        forward([x + shift for x in log_ratios], switch_rate).log_evidence
        for shift in (-lean, 0.0, lean)
    )
    return (cooler - 2 * level + hotter) / (lean * max(len(log_ratios), 1)) ** 2
