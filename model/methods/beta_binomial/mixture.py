"""The posterior of an episode, whose machines pool their evidence on flips."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from math import fsum, log
from operator import add, mul, truediv
from typing import NamedTuple

from ...episode import Episode, Machine
from ...support.numerics import dot, logsumexp, normalised, softmax
from ..masks import Masks
from .evidence import Rows, likelihoods
from .state import FLIP_BINS, State


class MachinePosterior(NamedTuple):
    machine: Machine
    masks: Masks
    weights: Rows  # P(hypothesis, flip | episode)


class Posterior(NamedTuple):
    changes: Sequence[float]  # P(no flip), P(a flip per machine), P(one shared flip)
    machines: list[MachinePosterior]


def infer(episode: Episode, state: State) -> Posterior:
    """Weigh each machine's hypotheses, then pool the evidence on flips across the episode."""
    masks = [Masks.of(machine) for machine in episode.machines]
    tables = [likelihoods(*each, state) for each in zip(episode.machines, masks, strict=True)]
    totals = [_summed(rows) for rows in tables]
    shares = state.short_changes if episode.is_short() else state.changes
    changes, factors = _pool(totals, _flip_prior(episode.cutoff, state), shares)
    weights = map(_scaled, tables, factors)
    return Posterior(changes, list(map(MachinePosterior, episode.machines, masks, weights)))


def middle_flip(flips: Sequence[float]) -> int:
    """The median tick. Unlike the likeliest one, it has no ties for a last bit to decide."""
    running = list(accumulate(flips))
    return bisect_left(running, 0.4999 * running[-1])  # equal weights would tie at exactly 0.5


def flip_bin(tick: int, cutoff: int) -> int:
    return FLIP_BINS * tick // (cutoff + 1)


def _summed(rows: Rows) -> Sequence[float]:
    """L_m: the likelihood of a machine's spins at each flip, whatever its hypothesis."""
    return array("d", map(fsum, zip(*(row for _, row in rows), strict=True)))


def _scaled(rows: Rows, factors: Sequence[float]) -> Rows:
    return [(hypothesis, array("d", list(map(mul, row, factors)))) for hypothesis, row in rows]


def _flip_prior(cutoff: int, state: State) -> list[float]:
    return normalised([state.flip_shares[flip_bin(tick, cutoff)] for tick in range(cutoff + 1)])


def _pool(
    totals: Sequence[Sequence[float]], prior: list[float], change_shares: Sequence[float]
) -> tuple[Sequence[float], list[Sequence[float]]]:
    """The posterior on the kind of change, and for each machine P(flip | episode) / L_m."""
    # P(spins | a flip per machine) = Π_m Σ_t P(t)·L_m(t)
    alone = [dot(prior, total) for total in totals]
    # P(spins | a shared flip) = Σ_t P(t)·Π_m L_m(t)
    *together, unflipped = map(fsum, zip(*(map(log, total) for total in totals), strict=True))
    together = list(map(add, together, map(log, prior)))
    evidence = (unflipped, fsum(map(log, alone)), logsumexp(together))
    stable, drift, shared = changes = softmax(list(map(add, evidence, map(log, change_shares))))
    shared_flips = [shared * p for p in softmax(together)]
    factors: list[Sequence[float]] = []
    for total, own in zip(totals, alone, strict=True):
        scale, pooled = drift / own, map(truediv, shared_flips, total)
        flipped = [scale * p + other for p, other in zip(prior, pooled, strict=True)]
        factors.append(array("d", [*flipped, stable / total[-1]]))
    return changes, factors
