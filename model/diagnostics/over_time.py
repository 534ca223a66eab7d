"""Tests of the residuals by tick: cycles, trends, and the ticks before the cutoff."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from ..fast.rows import FINE, Row, joined, steps_of
from ..fitting.periods import LONGEST, best_period
from ..mechanism import Mechanism
from .aspects import ASPECTS, STRENGTH, WIDTH, WINS, Aspect, Case, counted_spins, spin_rows
from .clue import REFIT, SIGNIFICANT, SYMPTOM, VAGUE, Clue, dispersion

PERIODS = 2.0  # nats: the best of all periods is this much likelier than other tests by chance
STRETCH = 32  # ticks: short enough to follow a slow drift, and long enough to measure it
LATEST = slice(-16, None)  # ticks that stand for the cutoff, which is all that the score looks at
HINDSIGHT = 2  # a path is drawn to suit the spins, which hides half of a wrong strength or more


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
    for how, groups, weight, spared in (
        ("from tick to tick, in all episodes alike", ticks, VAGUE, None),
        ("slowly with the tick, in all episodes alike", _stretches([ticks]), VAGUE / 2, None),
        # The chain times each machine's change alone, so a shared one would show in the strength.
        ("over time, for a whole episode at once", _stretches(episodes), SYMPTOM, STRENGTH),
    ):
        for aspect, scores, informations in _by_aspect(groups):
            if aspect != spared:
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
