"""A machine's own offset u, whose posterior is close to normal.

Near a guess g, the log-likelihood of some spins is score·(u − g) − information·(u − g)² / 2.
With a normal prior, that gives the Laplace approximation. An offset that wanders has one value
for each block of ticks, and the same update becomes a Kalman filter.
"""

from collections.abc import Iterable, Sequence
from math import exp, fsum, log
from typing import NamedTuple

from .settings import BLOCK, MAX_SPREADS


class Quadratic(NamedTuple):
    """The log-likelihood of one block's spins as a function of u, near `guess`."""

    guess: float
    score: float
    information: float


def block_sums(by_step: Iterable[float], block: int, blocks: int) -> list[float]:
    if blocks == 1:
        return [fsum(by_step)]
    numbers = tuple(by_step)
    return [fsum(numbers[n * block : (n + 1) * block]) for n in range(blocks)]


class Offset(NamedTuple):
    log_evidence: float  # log P(spins) − log P(spins | u = the guesses)
    means: list[float]  # E(u | all spins), block by block
    variances: list[float]


def block_length(steps: int, memory: float | None) -> int:
    """How many steps share one value of u."""
    return max(steps, 1) if memory is None else BLOCK


def laplace(blocks: Sequence[Quadratic], spread: float, memory: float | None) -> Offset:
    """The posterior of u in each block; its prior is normal, with mean 0."""
    if not spread:
        return Offset(0.0, [0.0] * len(blocks), [0.0] * len(blocks))
    kept = 1.0 if memory is None else exp(-BLOCK / memory)
    renewed = (1 - kept**2) * spread**2
    log_evidence, mean, variance = 0.0, 0.0, spread**2
    means, variances = [], []
    for guess, score, information in blocks:
        gap = mean - guess
        pull = score - information * gap  # the score at the prior's mean
        shrink = 1 / (1 + information * variance)
        # log ∫ prior(u)·likelihood(u) du
        log_evidence += gap * (score + pull) / 2 + (pull**2 * variance * shrink + log(shrink)) / 2
        # 1 / variance grows by the information, and the mean moves by variance·score
        variance *= shrink
        mean += variance * pull
        means.append(mean)
        variances.append(variance)
        mean, variance = kept * mean, kept**2 * variance + renewed
    for n in reversed(range(len(blocks) - 1)):  # later blocks inform earlier ones
        predicted = kept**2 * variances[n] + renewed
        gain = kept * variances[n] / predicted
        means[n] += gain * (means[n + 1] - kept * means[n])
        variances[n] += gain**2 * (variances[n + 1] - predicted)
    limit = MAX_SPREADS * spread
    return Offset(log_evidence, [min(max(mean, -limit), limit) for mean in means], variances)
