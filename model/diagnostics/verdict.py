"""From the tests of the joint model's residuals to a verdict."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from math import fsum

from ..episode import LOSS, Episode, first, without_copies
from ..fast.rows import Row
from ..findings import FITS, MISFIT, TOO_LITTLE_DATA, Verdict
from ..fitting.e_step import Statistics, e_step
from ..fitting.fit import Scanned, informative
from ..fitting.scans import scan
from ..mechanism import Mechanism
from ..support.numerics import dot
from ..support.workers import HANDFUL, SERIAL, Workers
from .aspects import Case, counted_spins, spin_rows
from .clue import LEAST_REFERENCE_ERROR, Clue, findings
from .contrasts import Tally, contrasts, tally
from .cycles import Spectrum, own_cycles
from .leads import constant_clues, lead_clues
from .over_time import by_tick, near_cutoff, over_time
from .soaked import soaked_clues
from .strays import stray_clues
from .together import together

FEWEST_SPINS = 3000  # in which a plain effect that costs a point is significant
# Spins are looked at in stages, for as long as the strongest evidence is in doubt. The first stage
# shows half a point, even if its sign differs by machine; the second a tenth, if it does not.
STAGES = NETTED, INFERRED, THOROUGH, MOST = 15_000, 32_000, 64_000, 128_000
DOUBT = 0.6  # of a test's threshold
PLAIN_EFFECTS = 2  # as many as the contest's own rounds have
TYPICAL = 8000  # spins that give the reference's error to a few percent


def examine(mechanism: Mechanism, episodes: Sequence[Episode], workers: Workers) -> Verdict:
    """The verdict on a mechanism, from a sample of any histories."""
    episodes, statistics = informative(without_copies(episodes)), Statistics()
    for size in _stages(mechanism, INFERRED):
        sample = first(episodes, size, Episode.seen_spins)
        statistics.include(e_step(mechanism, sample[len(statistics.residuals) :], workers))
        scanned = Scanned(sample, statistics, scan(sample, statistics, workers))
        verdict, is_in_doubt = _judged(mechanism, scanned, workers)
        if not is_in_doubt or len(sample) == len(episodes):
            break
    return verdict


def judge(mechanism: Mechanism, scanned: Scanned, workers: Workers = SERIAL) -> Verdict:
    """The same, given what it leaves unexplained."""
    return _judged(mechanism, scanned, workers)[0]


def _stages(mechanism: Mechanism, least: int) -> list[int]:
    """A fit that needed more than the usual parts may have hidden most of a fault with them."""
    extras = mechanism.chain or mechanism.offset_memory or mechanism.strength_spread
    if extras or mechanism.return_after or len(mechanism.effects) > PLAIN_EFFECTS:
        least = THOROUGH
    return [size for size in STAGES if size >= least]


def _judged(mechanism: Mechanism, scanned: Scanned, workers: Workers) -> tuple[Verdict, bool]:
    """Also whether more spins might make it a misfit."""
    episodes, statistics, leads = scanned
    cases: list[Case] = [*zip(episodes, statistics.residuals, strict=True)]
    spins, reference = _spins(cases), _reference_error(_first_machines(cases, TYPICAL))
    clues = [*stray_clues(mechanism, cases, reference, workers)]
    if spins:
        broad = (workers if len(cases) > HANDFUL else SERIAL).start(_broad, mechanism, cases, spins)
        clues += _net(mechanism, cases, reference, workers)
        clues += broad()
        clues += lead_clues(mechanism, leads, spins)
        clues += constant_clues(statistics.derivatives, spins)
    if found := findings(clues, reference):
        return Verdict(MISFIT, found), False
    return Verdict(FITS if spins >= FEWEST_SPINS else TOO_LITTLE_DATA), _in_doubt(clues, reference)


def _broad(mechanism: Mechanism, cases: Sequence[Case], spins: int) -> list[Clue]:
    """The tests that need many machines, and little of each."""
    clues = [*near_cutoff(mechanism, cases), *together(cases, spins)]
    return [*clues, *soaked_clues(mechanism, cases, spins)]


def _net(
    mechanism: Mechanism, cases: Sequence[Case], reference: float, workers: Workers
) -> list[Clue]:
    """The costly tests, for what no fit looks for."""
    sums: list[tuple[Tally, list[Row], list[Spectrum]]] = []
    cases = _first_machines(cases, MOST)
    for size in _stages(mechanism, NETTED):
        sample = cases[: len(_first_machines(cases, size))]
        sums += workers.map(partial(_net_sums, mechanism), sample[len(sums) :])
        (tallies, ticks, machines), spins = zip(*sums, strict=True), _spins(sample)
        clues = [*contrasts(tallies, spins), *over_time(ticks, spins)]
        clues += own_cycles("machine", [*chain(*machines)], spins)
        if len(sample) == len(cases) or not _in_doubt(clues, reference):
            break
    return clues


def _net_sums(mechanism: Mechanism, case: Case) -> tuple[Tally, list[Row], list[Spectrum]]:
    episode, residuals = case
    rows = [spin_rows(mechanism, episode, found) for found in residuals]
    spectra = [Spectrum.of(found.residuals) for found in residuals]
    return tally(mechanism, case, rows), by_tick(rows), spectra


def _in_doubt(clues: Iterable[Clue], reference: float) -> bool:
    shares = [clue.evidence / clue.threshold for clue in clues if clue.is_material(reference)]
    return DOUBT < max(shares, default=0) <= 1


def _spins(cases: Sequence[Case]) -> int:
    return sum(counted_spins(found.variances) for _, own in cases for found in own)


def _first_machines(cases: Sequence[Case], spins: int) -> list[Case]:
    """The fewest that hold so many spins, as an episode may be huge. Empty ones are left out."""
    sample = []
    for episode, residuals in cases:
        kept = []
        for found in residuals:
            if spins > 0 and (own := counted_spins(found.variances)):
                kept.append(found)
                spins -= own
        sample += [(episode, kept)] * bool(kept)
    return sample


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
