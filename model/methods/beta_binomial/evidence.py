"""One machine's exact marginal likelihood, by rule, hot cell, size orientation and flip time."""

from collections.abc import Iterator
from itertools import accumulate
from math import exp, fsum, lgamma, log
from operator import sub
from typing import NamedTuple

from ...fast.bits import SpinSets, Tally, Ticks, flags
from ...inference.pooling import Curves
from ...mechanism import RuleShare
from ...rule import Rule
from ...support.numerics import logsumexp, softmax
from ..lag_rules import shortlist
from .beta import log_gamma_splits
from .state import CellPriors

RULE_MARGIN = 16.0  # nats by which a rule's rough Bayes factor may trail the best one's
FLIP_MARGIN = 16.0  # the same for a flip time; the tests bound what both cost a forecast


class Orientation(NamedTuple):
    """Which size cell favours big wins, and which does not."""

    high: Ticks
    low: Ticks
    probability: float  # given the sizes of the wins


class CellHypothesis(NamedTuple):
    """A rule, and which of its cells is hot until the flip."""

    rule: Rule
    first_hot: bool  # the first cell has X = +1
    hot: Ticks
    cold: Ticks
    orientations: tuple[Orientation, ...]


def likelihoods(
    spins: SpinSets, rules: tuple[RuleShare, ...], wins: CellPriors, sizes: CellPriors
) -> Curves[CellHypothesis]:
    """P(hypothesis, spins | flip at f). That of no flip, f = cutoff, is never dropped."""
    likely = [Rule(), *shortlist(spins, [rule for rule, _ in rules], RULE_MARGIN)]
    logs = [
        (hypothesis, log(share) + base, terms)
        for rule, share in rules
        if rule._replace(size_lag=None) in likely
        for hypothesis, base, terms in _hypotheses(spins, rule, wins, sizes)
    ]
    scale = max(base + max(terms) for _, base, terms in logs)
    curves = {}
    for hypothesis, base, terms in logs:
        shift, least = base - scale, scale - base - FLIP_MARGIN
        curves[hypothesis] = {f: exp(shift + x) for f, x in enumerate(terms) if x >= least}
        curves[hypothesis][spins.cutoff] = exp(shift + terms[-1])
    return Curves(scale, curves)


def hot_counts(ticks: Ticks, hot: Ticks, cold: Ticks, cutoff: int) -> list[int]:
    """For each flip time, how many of `ticks` were played in a hot cell."""
    steps = map(sub, flags(ticks & hot, cutoff), flags(ticks & cold, cutoff))
    return list(accumulate(steps, initial=Tally.of(cold, ticks).successes))


def _hypotheses(
    spins: SpinSets, rule: Rule, wins: CellPriors, sizes: CellPriors
) -> Iterator[tuple[CellHypothesis, float, list[float]]]:
    """Each with log P(hypothesis, spins | rule, flip at f): a constant, plus a term for each f."""
    first, second = spins.cells(rule)
    base, sides = _orientations(spins, rule.size_lag, sizes)
    unplaced = Tally.of(spins.won, spins.seen & ~(first | second))
    if not rule.lags:
        base += wins.plain.log_marginal(*unplaced)
        yield CellHypothesis(rule, False, 0, 0, sides), base, [0.0] * (spins.cutoff + 1)
        return
    constant, first_hot, second_hot = _flip_evidence(spins, first, second, wins)
    for hypothesis, prior, terms in (
        (CellHypothesis(rule, True, first, second, sides), wins.first_high, first_hot),
        (CellHypothesis(rule, False, second, first, sides), wins.second_high, second_hot),
    ):
        yield hypothesis, base + constant + prior.log_marginal(*unplaced) - log(2), terms


def _flip_evidence(
    spins: SpinSets, first: Ticks, second: Ticks, cells: CellPriors
) -> tuple[float, list[float], list[float]]:
    """log P(the wins in both cells | flip): a constant, plus a term for either cell being hot.

    A flip only moves spins between the cells, so the hot cell's counts settle the whole marginal.
    """
    wins, total = Tally.of(spins.won, spins.seen & (first | second))
    high, low = cells.high.shape(), cells.low.shape()
    won, lost, played = map(log_gamma_splits, high, low, (wins, total - wins, total))
    constant = fsum(lgamma(both) - lgamma(a) - lgamma(b) for a, b, both in (high, low))
    counts = [hot_counts(ticks, first, second, spins.cutoff) for ticks in (spins.won, spins.seen)]
    first_hot = [won[k] + lost[n - k] - played[n] for k, n in zip(*counts, strict=True)]
    won, lost, played = won[::-1], lost[::-1], played[::-1]
    second_hot = [won[k] + lost[n - k] - played[n] for k, n in zip(*counts, strict=True)]
    return constant, first_hot, second_hot


def _orientations(
    spins: SpinSets, size_lag: int | None, sizes: CellPriors
) -> tuple[float, tuple[Orientation, ...]]:
    """log P(the sizes of the wins), and each way round that the size cells may be."""
    first, second = spins.size_cells(size_lag)
    groups = (first, second, ~(first | second))
    one, two, rest = (Tally.of(spins.big, spins.won & ticks) for ticks in groups)
    if not size_lag:
        return sizes.plain.log_marginal(*rest), (Orientation(0, 0, 1.0),)
    logs = [
        sizes.high.log_marginal(*high) + sizes.low.log_marginal(*low) + unplaced.log_marginal(*rest)
        for high, low, unplaced in ((one, two, sizes.first_high), (two, one, sizes.second_high))
    ]
    sides = map(Orientation, (first, second), (second, first), softmax(logs))
    return logsumexp(logs) - log(2), tuple(sides)
