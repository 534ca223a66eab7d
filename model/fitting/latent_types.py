"""Machine types for a fit that was given none: a latent class model of each machine's payouts.

Within one type, a machine's rule and sign move its win rate almost anywhere, and its size sign
moves its share of big wins. So a machine gives three tallies, each multinomial within a type:

- the band that its win rate falls in, counted once, so that a type may have any spread of rates;
- its small and its big wins, counted as only a few;
- its big wins by payout, whose proportions depend on the type alone.
"""

from collections.abc import Sequence
from itertools import chain
from math import fsum, inf, log
from typing import NamedTuple

from ..episode import PAYOUTS, UNKNOWN_TYPE, Episode, Machine, in_neutral_order
from ..support.numerics import argmax, dot, logsumexp, normalised, softmax

MOST_TYPES = 6  # a forecast weighs no more than these for a machine
MOST_MACHINES = 1000  # to learn the types from; more would only take longer
BANDS = 12  # each half a logit wide, the outer two open: about the spread of the machines' offsets
SIZE_WINS = 12  # a machine's share of big wins strays from its type's as if it rested on these
PRIOR_COUNT = 0.5  # Jeffreys's
LEAST_GAIN = 0.05  # nats a machine that a type must add: more than the tallies' dependence gives
CLEAR_GAIN = 15.0  # nats to overrule a given type: twice the most that chance gave, in simulations
SETTLED = 1e-3  # nats a machine: a step of EM that gains less is the last
PATIENCE = 2  # numbers of types to try beyond the best, as EM may stop at a poor optimum for one
BLOCKS = (slice(0, BANDS), slice(BANDS, BANDS + 2), slice(BANDS + 2, None))

Tally = list[float]  # the BLOCKS, end to end


class _Class(NamedTuple):
    log_share: float
    log_rates: list[float]  # of each cell of a tally, within its block


def with_latent_types(episodes: Sequence[Episode]) -> list[Episode]:
    """The episodes, with a type for each machine that has none.

    A type that all machines share may be a dummy, so it too is divided if the payouts clearly say
    so. The new names are no legal type's, so a forecast weighs all of them for each machine.
    """
    kinds = {machine.kind for episode in episodes for machine in episode.machines}
    vague = kinds if len(kinds) == 1 else kinds & {UNKNOWN_TYPE}
    if not vague:
        return list(episodes)
    machines = [m for e in in_neutral_order(episodes) for m in e.machines if m.kind in vague]
    classes, gain = _best_mixture([*map(_tally, machines[:MOST_MACHINES])])
    if gain < CLEAR_GAIN and UNKNOWN_TYPE not in vague:
        return list(episodes)

    def typed(machine: Machine) -> Machine:
        if machine.kind not in vague:
            return machine
        scores = [round(score, 6) for score in _log_joint(classes, _tally(machine))]
        return machine._replace(kind=f"(inferred {argmax(scores) + 1})")

    return [e._replace(machines=tuple(map(typed, e.machines))) for e in episodes]


def _tally(machine: Machine) -> Tally:
    losses, small, *big = map(machine.spins.count, range(len(PAYOUTS)))
    wins = small + sum(big)
    band = int(BANDS / 2 + 2 * log((wins + PRIOR_COUNT) / (losses + PRIOR_COUNT)))
    bands = [0.0] * BANDS
    bands[min(max(band, 0), BANDS - 1)] = 1.0
    discount = SIZE_WINS / (SIZE_WINS + wins)
    return [*bands, discount * small, discount * sum(big), *big]


def _best_mixture(tallies: list[Tally]) -> tuple[list[_Class], float]:
    """The classes, and how many nats they gain over a single one, after their penalty.

    The penalty is low: with few machines, a type too many costs far less than one too few.
    """
    ranked, penalty = sorted(tallies, key=_mean_size), LEAST_GAIN * len(tallies)
    single, classes = _mixture(ranked, 1)
    best = 0.0
    for count in range(2, MOST_TYPES + 1):
        if count > len(classes) + PATIENCE:
            break
        log_likelihood, more = _mixture(ranked, count)
        if (gain := log_likelihood - single - penalty * (count - 1)) > best:
            best, classes = gain, more
    return classes, best


def _mean_size(tally: Tally) -> float:
    """Rises with the size of the machine's wins."""
    return dot(normalised([n + PRIOR_COUNT for n in tally[BANDS:]]), range(len(tally) - BANDS))


def _mixture(ranked: list[Tally], count: int) -> tuple[float, list[_Class]]:
    """The log-likelihood and the classes that EM finds, from `count` even runs of the tallies."""
    size, cells = len(ranked), list(zip(*ranked, strict=True))
    memberships = [[float(n * count // size == k) for k in range(count)] for n in range(size)]
    before = -inf
    while True:
        classes = [_fitted(weights, cells) for weights in zip(*memberships, strict=True)]
        joints = [_log_joint(classes, tally) for tally in ranked]
        log_likelihood = fsum(map(logsumexp, joints))
        if log_likelihood < before + SETTLED * size:
            return log_likelihood, classes
        before, memberships = log_likelihood, [*map(softmax, joints)]


def _fitted(weights: Sequence[float], cells: Sequence[Sequence[float]]) -> _Class:
    counts = [dot(weights, cell) + PRIOR_COUNT for cell in cells]
    rates = chain.from_iterable(normalised(counts[block]) for block in BLOCKS)
    share = (fsum(weights) + PRIOR_COUNT) / (len(weights) + PRIOR_COUNT)
    return _Class(log(share), [*map(log, rates)])


def _log_joint(classes: list[_Class], tally: Tally) -> list[float]:
    return [log_share + dot(log_rates, tally) for log_share, log_rates in classes]
