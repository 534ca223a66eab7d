"""Each aspect of the spins in each situation, against the rest: a net for the unforeseen.

A test splits the machines into groups, so that effects of opposite signs do not cancel.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import cycle
from math import hypot
from typing import NamedTuple

from ..fast.rows import FINE, Row, joined, steps_of, sums_over
from ..fitting.e_step import MachineResiduals
from ..mechanism import Mechanism
from .aspects import ASPECTS, STRENGTH, WIDTH, WINS, Aspect, Case
from .clue import MATERIAL, PLAIN, PRECISE, REFIT, VAGUE, Clue, chi_square
from .situations import (
    AFTER_CHANGE,
    ALWAYS,
    FAVOURED,
    JUST_AFTER,
    JUST_BEFORE,
    PARTNER,
    WHEN_HOT,
    situations,
)

WEAK = 4.0  # nats, below which a test is not worth its words
MOST = 0.6  # of the evidence: a coarser grouping that has this much is the simpler account
ANY_LAG = "at some lag"
OVERLAP = 2.0  # neighbouring lags say much the same, so a test over all eight counts this much less
RESEMBLANCE = 0.5  # a situation is seldom a fault's very cause, so it shows this share of its cost
# The first is the strength's own test; and a change is placed to suit the strength around it.
SKIPPED = {(WINS, FAVOURED), (STRENGTH, JUST_BEFORE), (STRENGTH, JUST_AFTER)}
POOLED, BY_EPISODE, BY_MACHINE = "", "by episode", "by machine"
# The groupings that reach across episodes, coarsest first. Each is given a machine's signal too.
ACROSS: dict[str, Callable[[MachineResiduals, int], Hashable]] = {
    POOLED: lambda *_: None,
    "by type": lambda found, _: found.kind,
    "by signal": lambda _, signal: signal,
    "by rule": lambda found, _: found.lags,
}


class Table(NamedTuple):
    """Over some groups, for each situation and aspect in turn, in steps of 1 / FINE."""

    scores: Sequence[float]  # √Σ S²
    informations: Sequence[float]  # Σ I
    spreads: Sequence[float]  # √Σ I²

    @classmethod
    def of(cls, group: Row, situations: int) -> "Table":
        """The feature is the flag less its mean, so that a wrong level shows only in ALWAYS."""
        numbers, n = steps_of(group, situations * WIDTH), len(ASPECTS)
        scores, informations = numbers[::2], numbers[1::2]
        wholes = [each or 1 for each in informations[:n]]
        levels = [score / whole for score, whole in zip(scores, wholes, strict=False)]
        centred = [s - i * level for s, i, level in zip(scores, informations, cycle(levels))]
        left = [i - i * i / whole for i, whole in zip(informations, cycle(wholes))]
        centred[:n], left[:n] = scores[:n], informations[:n]
        return cls(centred, left, left)

    @classmethod
    def total(cls, tables: Iterable["Table"]) -> "Table":
        scores, informations, spreads = zip(*tables, strict=True)
        sums = map(sum, zip(*informations, strict=True))
        return cls([*map(hypot, *scores)], [*sums], [*map(hypot, *spreads)])

    def test(self, places: Sequence[int], inflation: float) -> tuple[float, float]:
        """Each place counts as so many more groups."""
        squares = information = spread = 0.0
        for place in places:
            squares += self.scores[place] ** 2
            information += self.informations[place]
            spread += self.spreads[place] ** 2
        return chi_square(squares / inflation / FINE**2, information / FINE, spread / FINE**2)


class Tally(NamedTuple):
    """What an episode's spins come to."""

    machines: int
    situations: list[str]
    sums: dict[tuple[str, Hashable], Row]  # over each situation, by grouping and group of ACROSS
    tables: dict[str, Table]  # for the other two groupings


def tally(mechanism: Mechanism, case: Case, rows: Sequence[Sequence[Row]]) -> Tally:
    """`rows` has the spins of each of the case's machines, of which there must be one."""
    (episode, residuals), machines = case, []
    sums: dict[tuple[str, Hashable], Row] = defaultdict(int)
    for found, own, listed in zip(residuals, rows, situations(mechanism, *case), strict=True):
        machines.append(joined(sums_over([ticks for _, ticks in listed], own), WIDTH))
        for name, key in ACROSS.items():
            sums[name, key(found, episode.machines[found.number].signal)] += machines[-1]
    tables = {
        BY_EPISODE: Table.of(sum(machines), len(listed)),
        BY_MACHINE: Table.total(Table.of(each, len(listed)) for each in machines),
    }
    return Tally(len(machines), [words for words, _ in listed], sums, tables)


def contrasts(tallies: Sequence[Tally], spins: int) -> Iterator[Clue]:
    """The tests that show anything, each for the grouping of the machines that shows it best."""
    tables = _tables(tallies)
    mutual = dict.fromkeys(tables, 2.0)  # see `is_hot`
    mutual[BY_MACHINE] = 1 + len(tallies) / sum(each.machines for each in tallies)
    for situation, sets in _sets(tallies[0].situations).items():
        # Only an episode or a machine has a choice of its own among options.
        groupings = [BY_EPISODE, BY_MACHINE] if sets[1:] else [*tables]
        overlap = OVERLAP if ANY_LAG in situation else 1
        for number, aspect in enumerate(ASPECTS):
            places = [each * len(ASPECTS) + number for each in sets]
            tests = [
                tables[g].test(places, mutual[g] if situation == WHEN_HOT else 1) for g in groupings
            ]
            evidence = max(tests)[0] / overlap
            if evidence > WEAK and (aspect, situation) not in SKIPPED:
                best = next(n for n, each in enumerate(tests) if each[0] >= MOST * max(tests)[0])
                test = aspect, situation, groupings[best]
                yield Clue(
                    aspect.check,
                    _words(*test, tables[POOLED].scores[places[0]]),
                    _advice(*test),
                    evidence,
                    tests[best][1] / overlap / spins,
                    _weight(*test),
                    material=MATERIAL * (1 if situation == ALWAYS else RESEMBLANCE),
                )


def _tables(tallies: Sequence[Tally]) -> dict[str, Table]:
    groups: dict[tuple[str, Hashable], Row] = defaultdict(int)
    for each in tallies:
        for group, sums in each.sums.items():
            groups[group] += sums
    parts = defaultdict(list)
    for (grouping, _), sums in groups.items():
        parts[grouping].append(Table.of(sums, len(tallies[0].situations)))
    for grouping in (BY_EPISODE, BY_MACHINE):
        parts[grouping] = [each.tables[grouping] for each in tallies]
    return {name: Table.total(each) if each[1:] else each[0] for name, each in parts.items()}


def _sets(situations: Sequence[str]) -> dict[str, list[int]]:
    """The places of each situation's sets of ticks. It may also hold at any one near lag."""
    places = defaultdict(list)
    for place, words in enumerate(situations):
        for name in dict.fromkeys([words, re.sub(r"at lag [1-8]$", ANY_LAG, words)]):
            places[name].append(place)
    return places


def _words(aspect: Aspect, situation: str, grouping: str, score: float) -> str:
    if grouping == POOLED:
        way = "higher" if score > 0 else "lower"
        return f"{aspect.words} is {way} than the model expects {situation}".rstrip()
    if situation == ALWAYS:
        return f"{aspect.words} differs {grouping} in a way that the model lacks"
    return f"{aspect.words} shifts {situation}, in a way that differs {grouping}"


def _weight(aspect: Aspect, situation: str, grouping: str) -> float:
    if (aspect, situation, grouping) == (STRENGTH, ALWAYS, POOLED):
        return (VAGUE + PLAIN) / 2  # any term that is missing makes the rules look weaker
    if PARTNER in situation:
        return VAGUE / 2  # any effect of the peers shows there, once for each of them
    return PRECISE if situation == AFTER_CHANGE else PLAIN


def _advice(aspect: Aspect, situation: str, grouping: str) -> str:
    if situation == ALWAYS and (aspect in (WINS, STRENGTH) or grouping in (POOLED, "by type")):
        return REFIT
    return REFIT if (aspect, situation) == (STRENGTH, AFTER_CHANGE) else aspect.advice
