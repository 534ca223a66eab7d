"""The posterior over each machine's lag pair, hot cell, size orientation and flip.

Lists over flips have an entry for a flip at each tick from 0 to the cutoff, then one for no flip.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import exp, fsum, lgamma, log
from operator import add, mul, sub, truediv
from typing import NamedTuple

from ...episode import Episode, Machine
from ...numerics import dot, logsumexp, normalised, softmax
from ..masks import Masks
from ..mining import SHORTLIST, Pattern, matches
from .beta import Tally, log_gamma_splits
from .state import FLIP_BINS, Cells, PatternShare, Priors, State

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


class MachinePosterior(NamedTuple):
    machine: Machine
    masks: Masks
    likelihoods: dict[Hypothesis, Sequence[float]]  # ∝ P(hypothesis, spins | flip)
    flip_factors: Sequence[float]  # P(flip | episode) / the sum of those likelihoods

    def weights(self) -> Iterator[tuple[Hypothesis, list[float]]]:
        """P(hypothesis, flip | episode)."""
        for hypothesis, likelihoods in self.likelihoods.items():
            yield hypothesis, list(map(mul, likelihoods, self.flip_factors))


class Posterior(NamedTuple):
    changes: Sequence[float]  # P(no flip), P(a flip per machine), P(one shared flip)
    machines: list[MachinePosterior]


def infer(episode: Episode, state: State) -> Posterior:
    """Weigh each machine's hypotheses, then pool the evidence on flips across the episode."""
    masks = [Masks.of(machine) for machine in episode.machines]
    likelihoods = [_likelihoods(*each, state) for each in zip(episode.machines, masks, strict=True)]
    totals = [array("d", map(fsum, zip(*each.values(), strict=True))) for each in likelihoods]
    changes, factors = _pool(totals, _flip_prior(episode.cutoff, state), state.changes)
    return Posterior(changes, list(map(MachinePosterior, episode.machines, masks, likelihoods, factors)))


def flip_bin(tick: int, cutoff: int) -> int:
    return FLIP_BINS * tick // (cutoff + 1)


def _flip_prior(cutoff: int, state: State) -> list[float]:
    return normalised([state.flip_shares[flip_bin(tick, cutoff)] for tick in range(cutoff + 1)])


def _pool(
    totals: Sequence[Sequence[float]], prior: list[float], change_shares: Sequence[float]
) -> tuple[Sequence[float], list[Sequence[float]]]:
    """The posterior on the kind of change, and each machine's `flip_factors`."""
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


def _likelihoods(machine: Machine, masks: Masks, state: State) -> dict[Hypothesis, Sequence[float]]:
    priors = state.priors(machine)
    cells = priors.win_cells(machine.signal)
    logs: dict[Hypothesis, tuple[float, list[float]]] = {}
    for pattern, share in shortlist(masks, state.patterns):
        even, odd = masks.parity_cells(pattern.lags)
        sizes, sides = _orientations(masks, pattern, priors.sizes)
        rest = cells.plain.log_marginal(*Tally.of(masks.wins, masks.seen & ~(even | odd)))
        constant, even_hot, odd_hot = _flip_evidence(masks, even, odd, cells)
        base = log(share / 2) + sizes + rest + constant
        if even or odd:
            logs[Hypothesis(pattern, even, odd, sides)] = base, even_hot
            logs[Hypothesis(pattern, odd, even, sides)] = base, odd_hot
        else:  # with both cells empty, the two hypotheses are one
            logs[Hypothesis(pattern, 0, 0, sides)] = base + log(2), even_hot
    sizes, sides = _orientations(masks, Pattern(), priors.sizes)
    plain = log(state.no_pattern) + sizes + cells.plain.log_marginal(*Tally.of(masks.wins, masks.seen))
    peaks = {hypothesis: base + max(terms) for hypothesis, (base, terms) in logs.items()}
    top = max([plain, *peaks.values()])
    likelihoods: dict[Hypothesis, Sequence[float]] = {
        hypothesis: array("d", [exp(term + base - top) for term in terms])
        for hypothesis, (base, terms) in logs.items()
        if peaks[hypothesis] > top - HOPELESS
    }
    # Having no pattern is never ruled out, so that no flip has a likelihood of 0.
    likelihoods[Hypothesis(Pattern(), 0, 0, sides)] = [max(exp(plain - top), TINY)] * (masks.cutoff + 2)
    return likelihoods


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


def _orientations(masks: Masks, pattern: Pattern, sizes: Cells) -> tuple[float, tuple[tuple[Orientation, float], ...]]:
    """log P(the sizes of the wins), and the posterior on which way round the size cells are."""
    first, second = masks.size_cells(pattern.size_lag)
    one, two, rest = (Tally.of(masks.bigs, masks.wins & c) for c in (first, second, ~(first | second)))
    logs = [
        sizes.high.log_marginal(*high) + sizes.low.log_marginal(*low)
        for high, low in ((one, two), (two, one))
    ]
    sides = zip((Orientation(first, second), Orientation(second, first)), softmax(logs), strict=True)
    return logsumexp(logs) - log(2) + sizes.plain.log_marginal(*rest), tuple(sides)
