"""The hot state's effect and switch rate, by maximising the filter's own evidence.

Treating the inferred path as data would converge too, but only over dozens of iterations.
"""

from collections.abc import Sequence
from math import exp, fsum, log
from operator import mul
from typing import NamedTuple

from ..findings import Estimate
from ..inference.hot_cold import forward
from ..inference.spins import Spins
from ..inference.tables import grid_sum
from ..mechanism import EFFECTS, SWITCH_RATES, Mechanism
from ..support.numerics import dot
from ..support.schema import Range
from .climb import climb

LOG_EFFECTS = Range(log(0.02), log(EFFECTS.high))
LOG_RATES = Range(log(SWITCH_RATES.low), log(0.35))  # any faster, and it is mere noise


class HotEvidence(NamedTuple):
    """One episode's, under the current effect δ."""

    log_ratios: list[float]  # log P(spins at t | hot) − log P(spins at t | cold)
    win_gaps: list[float]  # by machine: Σ_t P(win | hot) − P(win | cold)
    missed_slope: float  # d log P(spins) / dδ, less what `fit_hot`'s approximation makes of it

    @classmethod
    def of(cls, machines: Sequence[Spins], hot: Sequence[float], effect: float) -> "HotEvidence":
        log_ratios = list(map(fsum, zip(*[spins.hot_gain for spins in machines], strict=True)))
        win_gaps, slopes = [], []
        for spins in machines:
            cold, gain = spins.read(spins.tables.cold_slope), spins.read(spins.tables.slope_gain)
            win_gaps.append(-grid_sum(gain))
            # Σ_t P(hot)·(slope if hot) − P(cold)·(slope if cold)
            slopes.append(
                grid_sum(map(mul, hot, gain)) + 2 * grid_sum(map(mul, hot, cold)) - grid_sum(cold)
            )
        rough = dot([p - 0.5 for p in hot], log_ratios) / (effect or 1.0) - fsum(win_gaps) / 2
        return cls(log_ratios, win_gaps, fsum(slopes) - rough)

    def share_variance(self, switch_rate: float) -> float:
        """The posterior variance of the share of hot ticks: the evidence's bend as all lean."""
        lean = 0.01
        cooler, level, hotter = (
            forward([x + shift for x in self.log_ratios], switch_rate).log_evidence
            for shift in (-lean, 0.0, lean)
        )
        return (cooler - 2 * level + hotter) / (lean * max(len(self.log_ratios), 1)) ** 2


def fit_hot(mechanism: Mechanism, episodes: Sequence[HotEvidence]) -> list[Estimate]:
    """Climb in the switch rate, and then in the effect."""
    current = mechanism.hot_effect
    lean = fsum(fsum(episode.log_ratios) for episode in episodes)
    curvature = fsum(fsum(episode.win_gaps) for episode in episodes) / (2 * current)
    missed_slope = fsum(episode.missed_slope for episode in episodes)

    def evidence(effect: float, switch_rate: float) -> float:
        # log P(spins at t | H) ≈ log P(spins at t | no effect) + H·log_ratio/2 − curvature·δ²/2,
        # and the log ratio grows about in proportion to δ.
        scale = effect / current
        filters = [forward([scale * x for x in e.log_ratios], switch_rate) for e in episodes]
        rough = fsum(f.log_evidence for f in filters) - (scale * lean + curvature * effect**2) / 2
        return rough + missed_slope * (effect - current)

    rate = climb(lambda x: evidence(current, exp(x)), log(mechanism.switch_rate), LOG_RATES)
    effect = climb(lambda x: evidence(exp(x), exp(rate.at)), log(current), LOG_EFFECTS)
    return [effect.of_log("hot_effect", evidence=effect.height), rate.of_log("switch_rate")]
