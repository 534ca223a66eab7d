"""From the tests of the joint model's residuals to a verdict."""

from collections.abc import Sequence
from functools import partial
from math import fsum

from ..episode import LOSS, Episode, first, without_copies
from ..findings import FITS, MISFIT, TOO_LITTLE_DATA, Verdict
from ..fitting.e_step import e_step
from ..fitting.fit import Scanned, informative
from ..fitting.scans import scan
from ..mechanism import Mechanism
from ..support.numerics import dot
from ..support.workers import SERIAL, Workers
from .aspects import Case, counted_spins
from .clue import (
    LEAST_REFERENCE_ERROR,
    MATERIAL,
    SIGNIFICANT,
    Clue,
    findings,
)
from .contrasts import contrasts, tallies
from .leads import constant_clues, lead_clues
from .over_time import near_cutoff, over_time, same_tick
from .own_choices import own_choices
from .strays import stray_clues

FEWEST_SPINS = 3000  # in which a plain effect that costs a point is significant
EXAMINED = 60_000  # spins, in which one that costs a tenth of a point is
# Spins for the costly tests. The first show half a point, even if its sign differs by machine; the
# second are looked at only if the strongest evidence then lies between DOUBT and significance.
STAGES = (16_000, 60_000)
DOUBT = 9.0  # nats, which chance reaches about one time in eight


def examine(mechanism: Mechanism, episodes: Sequence[Episode], workers: Workers) -> Verdict:
    """The verdict on a mechanism, from a sample of any histories."""
    sample = first(informative(without_copies(episodes)), EXAMINED, Episode.seen_spins)
    statistics = e_step(mechanism, sample, workers)
    leads = scan(sample, statistics, workers)
    return judge(mechanism, Scanned(sample, statistics, leads), workers)


def judge(mechanism: Mechanism, scanned: Scanned, workers: Workers = SERIAL) -> Verdict:
    """The same, given what it leaves unexplained."""
    episodes, statistics, leads = scanned
    cases: list[Case] = [*zip(episodes, statistics.residuals, strict=True)]
    spins = sum(counted_spins(found.variances) for _, own in cases for found in own)
    reference = _reference_error(_first_machines(cases, STAGES[0]))
    clues = [*stray_clues(mechanism, cases, reference, workers)]
    if spins:
        clues += lead_clues(mechanism, leads, spins)
        clues += constant_clues(statistics.derivatives, spins)
        clues += [*near_cutoff(mechanism, cases), same_tick(cases, spins)]
        clues += _net(mechanism, cases, spins, reference, workers)
    if found := findings(clues, reference):
        return Verdict(MISFIT, found)
    return Verdict(FITS if spins >= FEWEST_SPINS else TOO_LITTLE_DATA)


def _first_machines(cases: Sequence[Case], spins: int) -> list[Case]:
    """The same for machines, as one episode may be huge. Each has a spin that counts."""
    sample = []
    for episode, residuals in cases:
        kept = []
        for found in residuals:
            if spins > 0 and (own := counted_spins(found.variances)):
                kept.append(found)
                spins -= own
        sample += [(episode, kept)] * bool(kept)
    return sample


def _net(
    mechanism: Mechanism, cases: Sequence[Case], spins: int, reference: float, workers: Workers
) -> list[Clue]:
    """The tests for what no fit looks for."""
    for size in STAGES:
        sample = _first_machines(cases, size)
        by_episode = workers.map(partial(tallies, mechanism), sample)
        tested = sum(tally.spins for machines in by_episode for tally in machines)
        clues = [*contrasts(by_episode, tested), *over_time(by_episode, tested)]
        clues += own_choices(sample, by_episode, tested)
        evidence = max((c.evidence for c in clues if c.points(reference) >= MATERIAL), default=0)
        if tested == spins or not DOUBT < evidence <= SIGNIFICANT:
            break
    return clues


def _reference_error(cases: Sequence[Case]) -> float:
    """The reference gives each machine one forecast, so it misses how P(win) varies over time."""
    squares, spins = [], 1
    for episode, residuals in cases:
        for found in residuals:
            own = episode.machines[found.number].spins
            ticks = zip(own, found.residuals, found.variances, strict=True)
            chances = [(spin != LOSS) - residual for spin, residual, counts in ticks if counts]
            squares.append(dot(chances, chances) - fsum(chances) ** 2 / len(chances))
            spins += len(chances)
    # The payouts that share the chance of a win add about half as much again.
    return LEAST_REFERENCE_ERROR + 1.5 * fsum(squares) / spins
