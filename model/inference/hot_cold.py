"""The episode's hot/cold state H: a two-state Markov chain, by forward-backward.

The filter knows nothing of spins. Its input is the log of one likelihood ratio a tick,
ratio(t) = P(spins at t | hot) / P(spins at t | cold). The chain starts even.
"""

from collections.abc import Sequence
from math import exp, fsum, log, log2
from typing import NamedTuple

MAX_LOG_RATIO = 500.0  # keeps e^x finite; beyond it the state is certain anyway


class Filtered(NamedTuple):
    log_evidence: float  # log P(spins) − log P(spins | cold throughout)
    hot: list[float]  # P(hot at t | spins up to t)
    hot_next: float  # P(hot at the tick after the last | all spins)


def forward(log_ratios: Sequence[float], switch_rate: float) -> Filtered:
    """Take in the ticks one by one."""
    if max(log_ratios, default=0.0) > MAX_LOG_RATIO:
        log_ratios = [min(log_ratio, MAX_LOG_RATIO) for log_ratio in log_ratios]
    persistence = 1 - 2 * switch_rate
    expected = 0.5
    evidences, filtered = [], []
    for ratio in map(exp, log_ratios):
        # Bayes' rule: P(hot | spins) = P(hot)·ratio / (P(hot)·ratio + P(cold))
        evidence = expected * ratio + (1 - expected)
        hot = expected * ratio / evidence
        # P(hot next) = P(hot)·(1 − ρ) + P(cold)·ρ
        expected = switch_rate + persistence * hot
        evidences.append(evidence)
        filtered.append(hot)
    return Filtered(fsum(map(log2, evidences)) * log(2), filtered, expected)  # log2 is the faster


def backward(filtered: Filtered, switch_rate: float) -> list[float]:
    """P(hot at t | all spins)."""
    stay, persistence = 1 - switch_rate, 1 - 2 * switch_rate
    smoothed = []
    later = filtered.hot_next
    for hot in reversed(filtered.hot):
        expected = switch_rate + persistence * hot
        # P(H_t | all) = P(H_t | up to t) · Σ P(H_t+1 | H_t)·P(H_t+1 | all) / P(H_t+1 | up to t)
        later = hot * (stay * later / expected + switch_rate * (1 - later) / (1 - expected))
        smoothed.append(later)
    return smoothed[::-1]


def before(smoothed: Sequence[float], ticks: int, switch_rate: float) -> list[float]:
    """P(hot) at some ticks without evidence, just before those of `smoothed`."""
    lean, persistence = smoothed[0] - 0.5 if smoothed else 0.0, 1 - 2 * switch_rate
    return [0.5 + lean * persistence**distance for distance in range(ticks, 0, -1)]
