"""Tests of the residuals by tick: cycles, trends, shocks, and the ticks before the cutoff."""

from collections.abc import Iterable, Iterator, Sequence
from math import fsum

from ..fitting.periods import LONGEST, best_period
from ..inference.offsets import block_sums
from ..mechanism import Mechanism
from ..support.numerics import dot
from .aspects import ASPECTS, STRENGTH, WINS, Case, Series, counted_spins, series, totals
from .clue import REFIT, SYMPTOM, VAGUE, Clue, dispersion
from .contrasts import ContrastSums

STRETCH = 32  # ticks: short enough to follow a slow drift, and long enough to measure it
LATEST = slice(-16, None)  # ticks that stand for the cutoff, which is all that the score looks at
HINDSIGHT = 2  # a path is drawn to suit the spins, which hides half of a wrong strength or more
SHOCK = "If a fresh shock on each tick is the cause, no forecast can win these points."


def over_time(by_episode: Sequence[Sequence[ContrastSums]], spins: int) -> Iterator[Clue]:
    for number, aspect in enumerate(ASPECTS):
        scores, informations = (
            [totals([tally.series[n] for tally in machines]) for machines in by_episode]
            for n in (2 * number, 2 * number + 1)
        )
        by_tick = totals(scores), totals(informations)
        period, evidence = best_period(*[each[:LONGEST] for each in by_tick])
        # The fit's scan has the cycles of the wins; and one that comes but once is a trend.
        if aspect != WINS and 2 * period < len(by_tick[0]):
            words = f"{aspect.words} follows a cycle of {period:g} ticks"
            yield Clue("time", words, aspect.advice, evidence, evidence / spins)
        for how, sums in {
            "from tick to tick, in all episodes alike": by_tick,
            "slowly with the tick, in all episodes alike": [_stretches([x]) for x in by_tick],
            "over time, for a whole episode at once": [*map(_stretches, (scores, informations))],
        }.items():
            evidence, gain = dispersion(*sums)
            words = f"{aspect.words} varies {how}"
            weight = SYMPTOM if "whole" in how else VAGUE
            advice = REFIT if aspect == STRENGTH else aspect.advice  # as a change may explain it
            yield Clue("time", words, advice, evidence, gain / spins, weight)


def _stretches(rows: Iterable[Series]) -> list[float]:
    return [x for row in rows for x in block_sums(row, STRETCH, -(-len(row) // STRETCH))]


def same_tick(cases: Sequence[Case], spins: int) -> Clue:
    """Whether the residuals of an episode's machines agree on each tick."""
    ticks = [tick for _, own in cases for tick in zip(*[m.residuals for m in own], strict=True)]
    squares = [*map(dot, ticks, ticks)]
    # The products of different machines' residuals are the score of a shared shock's variance.
    products = [fsum(tick) ** 2 - square for tick, square in zip(ticks, squares, strict=True)]
    score, information = max(fsum(products), 0) / 2, dot(products, products) / 4 + 1
    evidence, gain = score**2 / information / 2, score / information * fsum(squares) / 2
    words = "the machines of an episode win and lose together, on the same tick"
    return Clue("same tick", words, SHOCK, evidence, gain / spins, VAGUE)


def near_cutoff(mechanism: Mechanism, cases: Sequence[Case]) -> Iterator[Clue]:
    """A fault that comes late costs more than its share of the spins would say."""
    machines = [(episode, found) for episode, residuals in cases for found in residuals]
    if spins := sum(counted_spins(found.variances[LATEST]) for _, found in machines):
        rows = [map(fsum, series(mechanism, *machine, LATEST)) for machine in machines]
        sums = [*zip(*rows, strict=True)]
        for aspect, *by_machine in zip(ASPECTS, sums[::2], sums[1::2], strict=True):
            words = f"{aspect.words} is off in the last {-LATEST.start} ticks before the cutoff"
            advice = REFIT if aspect == STRENGTH else aspect.advice
            for groups in (by_machine, [[fsum(each)] for each in by_machine]):
                evidence, gain = dispersion(*groups)
                gain *= HINDSIGHT if aspect == STRENGTH else 1
                yield Clue("cutoff", words, advice, evidence, gain / spins, SYMPTOM)
