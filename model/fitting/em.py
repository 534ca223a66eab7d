"""Hard EM: alternate the E-step and the M-step, and never go downhill."""

from collections.abc import Sequence
from math import fsum, inf
from typing import NamedTuple

from ..episode import Episode
from ..mechanism import Mechanism
from ..support.workers import Workers
from .e_step import Statistics, e_step
from .m_step import m_step, rounded
from .start import Rates
from .structure import CHAIN_PENALTY, structure, total_penalty

MAX_ITERATIONS = 20  # five times what a usual fit takes
SETTLED = 50  # near the top, a step gains about this many times less than the one before
HOPE = 4  # times its latest gain: what a run may yet gain, were each a fifth less than the last
SHORTEST = 0.2  # of a step; if a quarter of it falls too, it points the wrong way
NOISE = 4.0  # nats by which the approximate evidence wobbles from one iterate to the next


class Iterate(NamedTuple):
    mechanism: Mechanism
    statistics: Statistics
    objective: float  # the log evidence, less the penalties


class Sample(NamedTuple):
    """What a fit runs on."""

    episodes: Sequence[Episode]
    rates: Rates
    workers: Workers
    tolerance: float  # nats that are not worth another iteration
    may_drop: bool  # whether it is large enough to judge that a rule or a term is idle
    keeps_residuals: bool = True  # a scan needs them, but they fill the memory
    head: Iterate | None = None  # of its first episodes, which need not be inferred again


class Run(NamedTuple):
    best: Iterate
    objectives: list[float]  # of each iterate that was kept
    iterations: int  # E-steps in all
    converged: bool
    result: Mechanism  # the best iterate, with its last Newton step if that was too small to check


def evaluate(mechanism: Mechanism, sample: Sample) -> Iterate:
    statistics = Statistics()
    if sample.head and sample.head.mechanism == mechanism:
        statistics.include(sample.head.statistics)
    rest = sample.episodes[len(statistics.log_evidences) :]
    statistics.include(e_step(mechanism, rest, sample.workers, sample.keeps_residuals))
    penalty = total_penalty(mechanism, sum(len(episode.machines) for episode in sample.episodes))
    # No log probability is above 0, but Laplace's approximation can be, far from the truth.
    evidence = -fsum(map(abs, statistics.log_evidences))
    return Iterate(mechanism, statistics, round(evidence - penalty, 3))


def hard_em(start: Mechanism, sample: Sample, to_beat: float = -inf) -> Run:
    """Climb from `start`. A step that falls is retaken without dropping anything, then shorter.

    A run that is too slow ever to reach `to_beat` is given up.
    """
    best = evaluate(rounded(start), sample)
    objectives, may_drop, length, promised = [best.objective], sample.may_drop, 1.0, 0.0
    # A trial that wins at once, and narrowly, inherits shares that had settled already.
    gain = best.objective - to_beat if -inf < to_beat < best.objective and not start.chain else inf
    for iterations in range(1, MAX_ITERATIONS + 1):
        update = m_step(best.mechanism, best.statistics, sample.rates, may_drop, length)
        is_same = structure(update.mechanism) == structure(best.mechanism)
        # Newton's promise leaves out the shares and the chain, so their gain must be small too.
        enough = max(sample.tolerance, NOISE) if best.mechanism.chain else sample.tolerance
        if is_same and gain - promised < SETTLED * enough and update.promised < enough:
            return Run(best, objectives, iterations, True, update.mechanism)
        reach = HOPE * max(gain, update.promised) + CHAIN_PENALTY * (not is_same)
        if iterations == MAX_ITERATIONS or length < SHORTEST or best.objective + reach < to_beat:
            break
        trial = evaluate(update.mechanism, sample)
        if trial.objective > best.objective:
            best, gain, length = trial, trial.objective - best.objective, 1.0
            promised = update.promised
            objectives.append(best.objective)
        elif not is_same and may_drop:
            may_drop = False
        elif update.promised < NOISE:
            return Run(best, objectives, iterations, True, best.mechanism)
        else:
            length /= 2
    return Run(best, objectives, iterations, False, best.mechanism)
