"""The joint model's fit: discover the rules, then search on a pilot, and on more machines."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..episode import Episode, first, in_neutral_order, total_spins
from ..findings import Estimate, JointFindings, PairEvidence, RuleEvidence
from ..mechanism import Mechanism
from ..rule import lag_sets, parity
from ..support.workers import SERIAL, Workers
from ..win_rule import CONSTANTS
from ..words import mechanism_in_words
from .changes import with_short_conditions
from .discovery import Discovery, discover
from .e_step import Statistics, conditions
from .em import Run, Sample, hard_em
from .leads import Lead
from .m_step import m_step
from .opening import opening
from .search import search
from .start import payout_rates

# The first show a few strong rules; the second give each eight, even if there are all 28 pairs.
DISCOVERY_MACHINES = (100, 240)
PLAINLY = 200.0  # nats for each rule, with which more machines would show no others
SEARCH_MACHINES = 1200  # they show any term worth 0.02 points; more only refine the constants
SEARCH_TICKS = 320_000  # in all; the same bound where histories are long, for the memory's sake
COSTLY_MACHINES = 320  # with many levels, a machine's own doubt dwarfs that of the constants
PILOT_MACHINES = 150  # enough to show any twist that costs a point, at a quarter of the time
# Sampling noise alone costs a fit half a nat for each of its 20 constants.
PILOT_TOLERANCE, TOLERANCE = 4.0, 1.0
ENOUGH_FULL = 0.8  # if full histories hold this share of the spins, they alone fit the constants
USUAL = ("strength", "size_tilt", "hot_effect", "offset_spread")  # reported even if absent


class Scanned(NamedTuple):
    episodes: Sequence[Episode]
    statistics: Statistics
    leads: list[Lead]


class JointFit(NamedTuple):
    mechanism: Mechanism
    findings: JointFindings
    scanned: Scanned  # what the mechanism leaves unexplained, for a verdict


def fit_joint(episodes: Sequence[Episode], workers: Workers = SERIAL) -> JointFit:
    """The mechanism behind these episodes, whatever their order."""
    episodes = in_neutral_order(episodes)
    rates, full = payout_rates(episodes), informative(episodes)
    discovery = _discovery(full, workers)
    pilot = Sample(first(full, PILOT_MACHINES), rates, workers, PILOT_TOLERANCE, may_drop=False)
    hopeless: set[Hashable] = set()
    run, _ = search(opening(discovery, pilot), pilot, hopeless)
    ticks = max([episode.cutoff for episode in pilot.episodes], default=0)
    most = min(SEARCH_MACHINES, max(SEARCH_TICKS // (ticks + 1), PILOT_MACHINES))
    searched = first(full, min(most, COSTLY_MACHINES) if _is_costly(run.result) else most)
    sample = Sample(searched, rates, workers, TOLERANCE, may_drop=True, head=run.best)
    run, leads = search(run.best.mechanism, sample, hopeless)
    scanned = Scanned(searched, run.best.statistics, leads)
    if len(searched) < len(full) and not _is_costly(run.result):
        sample = sample._replace(episodes=full, keeps_residuals=False, head=run.best)
        run = hard_em(run.best.mechanism, sample)

    mechanism = run.result
    if len(full) < len(episodes) and mechanism.strength:
        short = [episode for episode in episodes if episode.is_short()]
        posteriors = workers.map(partial(conditions, mechanism), first(short, SEARCH_MACHINES))
        mechanism = with_short_conditions(mechanism, posteriors)
    return JointFit(mechanism, _findings(run, sample, discovery), scanned)


def _discovery(episodes: Sequence[Episode], workers: Workers) -> Discovery:
    for count in DISCOVERY_MACHINES:
        found = discover([m for e in first(episodes, count) for m in e.machines], workers)
        evidence = found.rules.evidence  # a size lag shows far less than its rule
        if evidence and all(rule.size_lag and nats > PLAINLY for rule, nats in evidence.items()):
            break
    return found


def _is_costly(mechanism: Mechanism) -> bool:
    """Whether each machine has many levels to try, which takes several times as long."""
    return bool(mechanism.chain or mechanism.strength_spread)


def informative(episodes: Sequence[Episode]) -> Sequence[Episode]:
    """Short histories cost as much time as full ones, and say little, so they are mostly spared."""
    full = [episode for episode in episodes if not episode.is_short()]
    return full if total_spins(full) >= ENOUGH_FULL * total_spins(episodes) else episodes


def _findings(run: Run, sample: Sample, discovery: Discovery) -> JointFindings:
    mechanism = run.result
    *_, found, evidence = m_step(run.best.mechanism, run.best.statistics, sample.rates, True)
    rules = [RuleEvidence(r, round(evidence[r], 1)) for r, _ in mechanism.rules if r in evidence]
    pairs = [PairEvidence((a, b), round(discovery.alone(parity(a, b)), 1)) for a, b in lag_sets(2)]
    values = {
        name: getattr(mechanism, name) for name in CONSTANTS if name in found or name in USUAL
    }
    estimates = []
    for name, value in (
        values | {effect.name: effect.size for effect in mechanism.effects}
    ).items():
        _, _, error, nats, at_bound = found.get(name, Estimate(name, 0.0))
        estimates.append(Estimate(name, value, error, nats and round(nats, 1), at_bound))
    return JointFindings(
        tuple(rules),
        tuple(pairs),
        tuple(estimates),
        round(run.objectives[0]),
        tuple(round(after - before, 2) for before, after in pairwise(run.objectives)),
        run.converged,
        tuple(mechanism_in_words(mechanism)),
    )
