"""The posterior over each machine's lag pair, hot cell, size orientation and flip.

Lists over flips have an entry for a flip at each tick from 0 to the cutoff, then one for no flip.
"""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from math import exp, fsum, lgamma, log
from operator import add, mul, sub, truediv
from typing import NamedTuple

from ...episode import Episode, Machine
from ...numerics import dot, logsumexp, normalised, softmax
from ..masks import Masks
from ..mining import SHORTLIST, Pattern, matches
from .beta import Tally, log_gamma_splits
from .state import FLIP_BINS, Cells, PatternShare, State

HOPELESS = 30.0  # a hypothesis this far below the best, at its own best flip, is dropped
TINY = 1e-300


class Orientation(NamedTuple):
    """Which ticks are in the size cell that favours big wins, and which in the other."""

    high: int
    low: int


class Hypothesis(NamedTuple):
    """A pattern, and which of its cells is hot until the flip. Both cells are sets of ticks."""

    pattern: Pattern
    hot: int
    cold: int
    orientations: tuple[tuple[Orientation, float], ...]  # each with its posterior probability


Rows = list[tuple[Hypothesis, Sequence[float]]]  # for each hypothesis, a list over flips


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
    likelihoods = [_likelihoods(*each, state) for each in zip(episode.machines, masks, strict=True)]
    totals = [_summed(rows) for rows in likelihoods]
    shares = state.short_changes if episode.is_short() else state.changes
    changes, factors = _pool(totals, _flip_prior(episode.cutoff, state), shares)
    for rows, factor in zip(likelihoods, factors, strict=True):
        rows[:] = [
            (hypothesis, array("d", list(map(mul, row, factor)))) for hypothesis, row in rows
        ]
    return Posterior(changes, list(map(MachinePosterior, episode.machines, masks, likelihoods)))


def flip_bin(tick: int, cutoff: int) -> int:
    return FLIP_BINS * tick // (cutoff + 1)


def _summed(rows: Rows) -> Sequence[float]:
    """L_m: the likelihood of a machine's spins at each flip, whatever its hypothesis."""
    return array("d", map(fsum, zip(*(row for _, row in rows), strict=True)))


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


def _likelihoods(machine: Machine, masks: Masks, state: State) -> Rows:
    """P(hypothesis, the machine's spins | flip), up to one factor."""
    priors = state.priors(machine)
    cells = priors.win_cells(machine.signal)
    logs = []
    for pattern, share in shortlist(masks, state.patterns):
        even, odd = masks.parity_cells(pattern.lags)
        sizes, sides = _orientations(masks, pattern, priors.sizes)
        rest = Tally.of(masks.wins, masks.seen & ~(even | odd))
        constant, even_hot, odd_hot = _flip_evidence(masks, even, odd, cells)
        base = log(share / 2) + sizes + constant
        for hypothesis, prior, terms in (
            (Hypothesis(pattern, even, odd, sides), cells.first_high, even_hot),
            (Hypothesis(pattern, odd, even, sides), cells.second_high, odd_hot),
        ):
            logs.append((hypothesis, base + prior.log_marginal(*rest), terms))
    sizes, sides = _orientations(masks, Pattern(), priors.sizes)
    plain = (
        log(state.no_pattern) + sizes + cells.plain.log_marginal(*Tally.of(masks.wins, masks.seen))
    )
    peaks = [base + max(terms) for _, base, terms in logs]
    top = max([plain, *peaks])
    likelihoods: Rows = [
        (hypothesis, array("d", [exp(term + base - top) for term in terms]))
        for (hypothesis, base, terms), peak in zip(logs, peaks, strict=True)
        if peak > top - HOPELESS
    ]
    # Having no pattern is never ruled out, so that no flip has a likelihood of 0.
    flat = [max(exp(plain - top), TINY)] * (masks.cutoff + 2)
    return [*likelihoods, (Hypothesis(Pattern(), 0, 0, sides), flat)]


def shortlist(masks: Masks, patterns: Sequence[PatternShare]) -> Sequence[PatternShare]:
    """The patterns whose chi-square leaves them a chance against the best one."""
    ranked = matches(masks, [pattern.lags for pattern, _ in patterns])[:SHORTLIST]
    kept = [match.lags for match in ranked if match.chi_square >= ranked[0].chi_square / 2 - 10]
    return [entry for entry in patterns if entry.pattern.lags in kept]


def hot_counts(masks: Masks, ticks: int, hot: int, cold: int) -> list[int]:
    """For each flip, how many of `ticks` were played in a hot cell."""
    steps = map(sub, masks.flags(ticks & hot), masks.flags(ticks & cold))
    counts = list(accumulate(steps, initial=(ticks & cold).bit_count()))
    return [*counts, counts[-1]]


def _flip_evidence(
    masks: Masks, even: int, odd: int, cells: Cells
) -> tuple[float, list[float], list[float]]:
    """log P(the wins in both cells | flip): a constant, plus a term for either cell being hot.

    A flip only moves spins between the cells, so the hot cell's counts settle the whole marginal.
    """
    wins, spins = Tally.of(masks.wins, masks.seen & (even | odd))
    high, low = cells.high.shape(), cells.low.shape()
    won, lost, played = map(log_gamma_splits, high, low, (wins, spins - wins, spins))
    constant = fsum(lgamma(both) - lgamma(a) - lgamma(b) for a, b, both in (high, low))
    counts = [hot_counts(masks, ticks, even, odd) for ticks in (masks.wins, masks.seen)]
    even_hot = [won[k] + lost[n - k] - played[n] for k, n in zip(*counts, strict=True)]
    won, lost, played = won[::-1], lost[::-1], played[::-1]
    odd_hot = [won[k] + lost[n - k] - played[n] for k, n in zip(*counts, strict=True)]
    return constant, even_hot, odd_hot


def _orientations(
    masks: Masks, pattern: Pattern, sizes: Cells
) -> tuple[float, tuple[tuple[Orientation, float], ...]]:
    """log P(the sizes of the wins), and the posterior on which way round the size cells are."""
    if pattern.size_lag is None:
        return sizes.plain.log_marginal(*Tally.of(masks.bigs, masks.wins)), (
            (Orientation(0, 0), 1.0),
        )
    first, second = masks.size_cells(pattern.size_lag)
    one, two, rest = (
        Tally.of(masks.bigs, masks.wins & c) for c in (first, second, ~(first | second))
    )
    logs = [
        sizes.high.log_marginal(*high) + sizes.low.log_marginal(*low) + unplaced.log_marginal(*rest)
        for high, low, unplaced in ((one, two, sizes.first_high), (two, one, sizes.second_high))
    ]
    sides = zip(
        (Orientation(first, second), Orientation(second, first)), softmax(logs), strict=True
    )
    return logsumexp(logs) - log(2), tuple(sides)
