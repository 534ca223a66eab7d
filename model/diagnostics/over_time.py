"""Tests of the residuals by tick: cycles, trends, shocks, and the ticks before the cutoff."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from math import cos, fsum, hypot, pi
from operator import mul

from ..fast.rows import FINE, Row, joined, steps_of
from ..fitting.periods import LONGEST, best_period
from ..inference.offsets import block_sums
from ..mechanism import Mechanism
from ..support.numerics import dot
from .aspects import ASPECTS, STRENGTH, WIDTH, WINS, Aspect, Case, counted_spins, spin_rows
from .clue import AT_CUTOFF, OWN_METHOD, REFIT, SIGNIFICANT, SYMPTOM, VAGUE, Clue, dispersion
from .cycles import Spectrum, own_cycles

PERIODS = 2.0  # nats: the best of all periods is this much likelier than other tests by chance
STRETCH = 32  # ticks: short enough to follow a slow drift, and long enough to measure it
PARTS = 8  # of a history, in which these slowest waves are taken as level:
DRIFTS = [[cos(pi * half_turns * (n + 0.5) / PARTS) for n in range(PARTS)] for half_turns in (1, 2)]
LATEST = slice(-16, None)  # ticks that stand for the cutoff, which is all that the score looks at
HINDSIGHT = 2  # a path is drawn to suit the spins, which hides half of a wrong strength or more
SHOCK = "If a fresh shock on each tick is the cause, no forecast can win these points."


def by_tick(series: Iterable[Sequence[Row]]) -> list[Row]:
    """
    >>> by_tick([[1, 2], [3]])
    [4, 2]
    """
    return [*map(sum, zip_longest(*series, fillvalue=0))]


def over_time(episodes: Sequence[Sequence[Row]], spins: int) -> Iterator[Clue]:
    """Each episode is given by tick."""
    ticks = by_tick(episodes)
    for aspect, scores, informations in _by_aspect(ticks[:LONGEST]):
        if aspect != WINS:  # the fit's scan has the cycles of the wins
            period, evidence = best_period(scores, informations, clear=0.7 * SIGNIFICANT)
            if 2 * period < len(ticks):  # one that comes but once is a trend
                words = f"{aspect.words} follows a cycle of {period:g} ticks"
                yield Clue("time", words, aspect.advice, evidence - PERIODS, evidence / spins)
    for how, groups, weight in (
        ("from tick to tick, in all episodes alike", ticks, VAGUE),
        ("slowly with the tick, in all episodes alike", _stretches([ticks]), VAGUE),
        ("over time, for a whole episode at once", _stretches(episodes), SYMPTOM),
    ):
        for aspect, scores, informations in _by_aspect(groups):
            evidence, gain = dispersion(scores, informations)
            words = f"{aspect.words} varies {how}"
            yield Clue("time", words, _advice(aspect), evidence, gain / spins, weight)


def near_cutoff(mechanism: Mechanism, cases: Sequence[Case]) -> Iterator[Clue]:
    """A fault that comes late costs more than its share of the spins would say."""
    machines = [(episode, found) for episode, residuals in cases for found in residuals]
    if spins := sum(counted_spins(found.variances[LATEST]) for _, found in machines):
        rows = [sum(spin_rows(mechanism, *machine, LATEST)) for machine in machines]
        for aspect, scores, informations in (*_by_aspect(rows), *_by_aspect([sum(rows)])):
            words = f"{aspect.words} is off in the last {-LATEST.start} ticks before the cutoff"
            evidence, gain = dispersion(scores, informations)
            gain *= HINDSIGHT if aspect == STRENGTH else 1
            yield Clue("cutoff", words, _advice(aspect), evidence, gain / spins, SYMPTOM)


def _by_aspect(rows: Sequence[Row]) -> Iterator[tuple[Aspect, list[float], list[float]]]:
    numbers = [n / FINE for n in steps_of(joined(rows, WIDTH), WIDTH * len(rows))]
    for n, aspect in enumerate(ASPECTS):
        yield aspect, numbers[2 * n :: WIDTH], numbers[2 * n + 1 :: WIDTH]


def _stretches(series: Iterable[Sequence[Row]]) -> list[Row]:
    return [sum(own[n : n + STRETCH]) for own in series for n in range(0, len(own), STRETCH)]


def _advice(aspect: Aspect) -> str:
    return REFIT if aspect == STRENGTH else aspect.advice  # as a change may explain it


def together(cases: Sequence[Case], spins: int) -> Iterator[Clue]:
    """Whether the residuals of an episode's machines share a cycle, a drift, or a tick's luck."""
    episodes = [[found.residuals for found in own] for _, own in cases if own]
    sums = [[*map(fsum, zip(*series, strict=True))] for series in episodes]
    squares = [[root * root for root in map(hypot, *series)] for series in episodes]
    yield from own_cycles("episode", [*map(Spectrum.of, sums)], spins)

    scores, informations = [], []
    for series in zip(sums, squares, strict=True):
        own, square = (block_sums(x, -(-len(x) // PARTS), PARTS) for x in series)
        scores += [dot(own, wave) for wave in DRIFTS]
        informations += [dot(square, map(mul, wave, wave)) for wave in DRIFTS]
    evidence, gain = dispersion(scores, informations)
    words = f"{WINS.words} drifts for a whole episode at once, further than its hot state can"
    yield Clue("time", words, OWN_METHOD, evidence, AT_CUTOFF * gain / spins, VAGUE / AT_CUTOFF)

    # The products of different machines' residuals are the score of a shared shock's variance.
    products = [x * x - square for x, square in zip(chain(*sums), chain(*squares), strict=True)]
    score, information = max(fsum(products), 0) / 2, dot(products, products) / 4 + 1
    evidence, gain = score**2 / information / 2, score / information * fsum(chain(*squares)) / 2
    words = "the machines of an episode win and lose together, on the same tick"
    yield Clue("same tick", words, SHOCK, evidence, gain / spins, VAGUE)
