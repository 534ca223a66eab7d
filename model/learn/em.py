"""Fitting the joint model: discover the rules, then refit every constant by hard EM."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import fsum
from typing import NamedTuple

from ..episode import Episode
from ..findings import Estimate, JointFindings, PairEvidence, RuleEvidence
from ..mechanism import Mechanism
from ..params import episode_digest
from ..schema import from_data, to_data
from ..workers import SERIAL, Workers
from .discover import NO_RULE, Discovery, discover, with_size_lags
from .expect import Expected, combined, expect
from .grow import PARITIES
from .maximise import maximise, tidied, total_price, with_conditions
from .rough import Record
from .start import first_mechanism, payout_rates

SEARCH_ITERATIONS = 3
MAX_ITERATIONS = 15
TOLERANCE = 1.0  # nats; sampling noise alone costs a fit about half a nat for each constant
DISCOVERY_MACHINES = 1200
BATCH = 4  # episodes to a task; fixed, so that no sum depends on the number of workers
CLEAR_RULES = 20.0  # nats a machine, beyond which no lack of a rule could look like one
ENOUGH_FULL = 0.8  # if full histories hold this share of the spins, they alone fit the constants


class JointFit(NamedTuple):
    mechanism: Mechanism
    findings: JointFindings


class Run(NamedTuple):
    mechanism: Mechanism
    estimates: dict[str, Estimate]
    objectives: list[float]
    converged: bool


def fit_joint(episodes: Sequence[Episode], workers: Workers = SERIAL) -> JointFit:
    """The mechanism behind these episodes, whatever their order."""
    episodes = sorted((e for e in episodes if e.machines), key=episode_digest)
    rates = payout_rates(episodes)
    full = [episode for episode in episodes if not episode.is_short()]
    if _spins(full) < ENOUGH_FULL * _spins(episodes):
        full = episodes
    records = [Record.of(m) for episode in full for m in episode.machines][:DISCOVERY_MACHINES]
    discovery = discover(records, workers)
    rules = discovery.likeliest()

    starts = [
        first_mechanism(rates, discovery.rules.shares, list(zip(records, rules, strict=True)))
    ]
    # Wandering rates or a hot state make streaks too, and only the full model can tell.
    if (
        0
        < fsum(own[r] for own, r in zip(discovery.evidence, rules, strict=True))
        < CLEAR_RULES * len(rules)
    ):
        sizes_only = with_size_lags(records, discovery.evidence, [NO_RULE])
        starts.append(first_mechanism(rates, sizes_only.shares, []))
    runs = [hard_em(tidied(start), full, rates, workers) for start in starts]
    run = max(runs, key=lambda run: round(run.objectives[-1], 3))

    mechanism = run.mechanism
    if full is not episodes and mechanism.strength:
        short = [episode for episode in episodes if episode.is_short()]
        mechanism = with_conditions(mechanism, mechanism, e_step(mechanism, short, False, workers))
    return JointFit(mechanism, _findings(run, discovery))


def hard_em(
    mechanism: Mechanism,
    episodes: Sequence[Episode],
    rates: dict[str, list[float]],
    workers: Workers,
) -> Run:
    """Alternate E and M steps, until the objective gains little and no term is dropped."""
    objectives: list[float] = []
    estimates: dict[str, Estimate] = {}
    for iteration in range(MAX_ITERATIONS):
        searching = iteration < SEARCH_ITERATIONS
        expected = e_step(mechanism, episodes, searching, workers)
        charged = total_price(mechanism)
        objectives.append(fsum(expected.log_evidence) - charged)
        step = maximise(mechanism, expected, rates, searching)
        # Rounding here keeps differences in the last bit from growing over the iterations.
        mechanism = from_data(Mechanism, to_data(step.mechanism), "the fit")
        estimates |= step.estimates
        settled = not searching and total_price(mechanism) == charged
        if settled and objectives[-1] - objectives[-2] < TOLERANCE:
            return Run(mechanism, estimates, objectives, converged=True)
    return Run(mechanism, estimates, objectives, converged=False)


def e_step(
    mechanism: Mechanism, episodes: Sequence[Episode], searching: bool, workers: Workers
) -> Expected:
    batches = [episodes[n : n + BATCH] for n in range(0, len(episodes), BATCH)]
    return combined(workers.map(partial(expect, mechanism, searching), batches))


def _spins(episodes: Sequence[Episode]) -> int:
    return sum(episode.seen_spins() for episode in episodes)


def _findings(run: Run, discovery: Discovery) -> JointFindings:
    mechanism = run.mechanism
    known = discovery.rules.evidence
    rules = [
        RuleEvidence(rule, round(known[rule], 1)) for rule, _ in mechanism.rules if rule in known
    ]
    pairs = [
        PairEvidence((rule.lags[0], rule.lags[1]), round(discovery.alone(rule), 1))
        for rule in PARITIES
        if len(rule.lags) == 2
    ]
    estimates = [
        Estimate(name, getattr(mechanism, name) or 0.0, error, evidence and round(evidence, 1))
        for name, _, error, evidence in (
            run.estimates[n] for n in Mechanism._fields if n in run.estimates
        )
        if name != "switch_rate" or mechanism.hot_effect
    ]
    gains = [round(after - before, 2) for before, after in pairwise(run.objectives)]
    return JointFindings(
        tuple(rules),
        tuple(pairs),
        tuple(estimates),
        round(run.objectives[0]),
        tuple(gains),
        run.converged,
    )
