"""One machine's exact marginal likelihood, by lag pair, hot cell, size orientation and flip.

Lists over flips have an entry for a flip at each tick from 0 to the cutoff, then one for no flip.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import exp, fsum, lgamma, log
from operator import sub
from typing import NamedTuple

from ...episode import Machine
from ...support.numerics import logsumexp, softmax
from ..masks import Masks
from ..mining import SHORTLIST, Pattern, matches
from .beta import Tally, log_gamma_splits
from .state import Cells, PatternShare, State

HOPELESS = 30.0  # a hypothesis this far below the best, at its own best flip, is dropped
TINY = 1e-300
CHI_SQUARE_SLACK = 10.0  # a pair stays if its chi-square is within this of half the best one's


class Orientation(NamedTuple):
    """Which ticks are in the size cell that favours big wins, and which in the other."""

    high: int
    low: int


Orientations = list[tuple[Orientation, float]]  # each with its posterior probability


class Hypothesis(NamedTuple):
    """A pattern, and which of its cells is hot until the flip. Both cells are sets of ticks."""

    pattern: Pattern
    even_hot: bool
    hot: int
    cold: int
    orientations: Orientations


Rows = list[tuple[Hypothesis, Sequence[float]]]  # for each hypothesis, a list over flips


def likelihoods(machine: Machine, masks: Masks, state: State) -> Rows:
    """P(hypothesis, the machine's spins | flip), up to one factor."""
    priors = state.priors(machine)
    cells = priors.win_cells(machine.signal)
    logs = list(_paired(masks, state.patterns, cells, priors.sizes))
    sizes, sides = _orientations(masks, Pattern(), priors.sizes)
    wins = cells.plain.log_marginal(*Tally.of(masks.wins, masks.seen))
    plain = log(state.no_pattern) + sizes + wins
    peaks = [base + max(terms) for _, base, terms in logs]
    top = max([plain, *peaks])
    rows: Rows = [
        (hypothesis, array("d", [exp(term + base - top) for term in terms]))
        for (hypothesis, base, terms), peak in zip(logs, peaks, strict=True)
        if peak > top - HOPELESS
    ]
    # Having no pattern is never ruled out, so that no flip has a likelihood of 0.
    flat = [max(exp(plain - top), TINY)] * (masks.cutoff + 2)
    return [*rows, (Hypothesis(Pattern(), False, 0, 0, sides), flat)]


def _paired(
    masks: Masks, patterns: Sequence[PatternShare], wins: Cells, sizes: Cells
) -> Iterator[tuple[Hypothesis, float, list[float]]]:
    """Each hypothesis with a lag pair, and its log-likelihood: a constant, plus a term by flip."""
    for pattern, share in _shortlist(masks, patterns):
        even, odd = masks.parity_cells(pattern.lags)
        size_evidence, sides = _orientations(masks, pattern, sizes)
        constant, even_hot, odd_hot = _flip_evidence(masks, even, odd, wins)
        base = log(share / 2) + size_evidence + constant
        unplaced = Tally.of(masks.wins, masks.seen & ~(even | odd))
        for hypothesis, prior, terms in (
            (Hypothesis(pattern, True, even, odd, sides), wins.first_high, even_hot),
            (Hypothesis(pattern, False, odd, even, sides), wins.second_high, odd_hot),
        ):
            yield hypothesis, base + prior.log_marginal(*unplaced), terms


def _shortlist(masks: Masks, patterns: Sequence[PatternShare]) -> Sequence[PatternShare]:
    """The patterns whose chi-square leaves them a chance against the best one."""
    ranked = matches(masks, [pattern.lags for pattern, _ in patterns])[:SHORTLIST]
    kept = [m.lags for m in ranked if m.chi_square + CHI_SQUARE_SLACK >= ranked[0].chi_square / 2]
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


def _orientations(masks: Masks, pattern: Pattern, sizes: Cells) -> tuple[float, Orientations]:
    """log P(the sizes of the wins), and the posterior on which way round the size cells are."""
    first, second = masks.size_cells(pattern.size_lag)
    groups = (first, second, ~(first | second))
    one, two, rest = (Tally.of(masks.bigs, masks.wins & ticks) for ticks in groups)
    if pattern.size_lag is None:
        return sizes.plain.log_marginal(*rest), [(Orientation(0, 0), 1.0)]
    logs = [
        sizes.high.log_marginal(*high) + sizes.low.log_marginal(*low) + unplaced.log_marginal(*rest)
        for high, low, unplaced in ((one, two, sizes.first_high), (two, one, sizes.second_high))
    ]
    sides = (Orientation(first, second), Orientation(second, first))
    return logsumexp(logs) - log(2), list(zip(sides, softmax(logs), strict=True))
