"""Fitting the joint model: discover the rules, then refit every constant by hard EM."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import fsum, inf
from operator import itemgetter
from typing import NamedTuple

from ..episode import Episode, in_neutral_order, total_spins
from ..findings import Estimate, JointFindings, PairEvidence, RuleEvidence
from ..mechanism import Mechanism
from ..support.workers import SERIAL, Workers
from .discover import Discovery, discover
from .expect import Expected, combined, expect
from .grow import PARITIES
from .logistic import Rates
from .maximise import PRICES, maximise, tidied, total_price, with_conditions
from .rough import Record
from .start import payout_rates, starts

PILOT_MACHINES, PILOT_ITERATIONS = 150, 3
MAX_ITERATIONS = 15
TOLERANCE = 2.0  # nats; sampling noise alone costs a fit half a nat for each of some 20 constants
DISCOVERY_MACHINES = 800
BATCH, BATCHES_AT_ONCE = 3, 24  # episodes to a task; summing as it goes bounds the memory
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
    episodes = in_neutral_order(episodes)
    rates = payout_rates(episodes)
    full = [episode for episode in episodes if not episode.is_short()]
    if total_spins(full) < ENOUGH_FULL * total_spins(episodes):
        full = episodes
    records = [Record.of(m) for e in _first(full, DISCOVERY_MACHINES) for m in e.machines]
    discovery = discover(records, workers)
    pilots = [_pilot(start, full, rates, workers) for start in starts(rates, records, discovery)]
    run = hard_em(max(pilots, key=itemgetter(0))[1], full, rates, workers)

    mechanism = run.mechanism
    if full is not episodes and mechanism.strength:
        short = [episode for episode in episodes if episode.is_short()]
        mechanism = with_conditions(mechanism, e_step(mechanism, short, workers))
    return JointFit(mechanism, _findings(run, discovery))


def _pilot(
    mechanism: Mechanism, episodes: Sequence[Episode], rates: Rates, workers: Workers
) -> tuple[float, Mechanism]:
    """The first, rough iterations, on a sample. Also says what objective to expect on all."""
    sample = _first(episodes, PILOT_MACHINES)
    for iteration in range(PILOT_ITERATIONS):
        expected = e_step(mechanism, sample, workers, try_ramps=True)
        if not iteration:  # peers would stand in for a hot state not yet fitted
            expected = expected._replace(peers=[])
        mechanism = maximise(mechanism, expected, rates, is_pilot=True).mechanism
    scale = len(episodes) / max(len(sample), 1)

    def rated(option: Mechanism, summary: Expected) -> tuple[float, Mechanism]:
        return round(scale * fsum(summary.log_evidence) - total_price(option), 3), option

    if not mechanism.offset_memory or mechanism.hot_effect > mechanism.offset_spread / 3:
        return rated(mechanism, expected)
    # Widely wandering offsets can pass for a slight hot state, which EM is slow to give up.
    options = (mechanism, tidied(mechanism._replace(hot_effect=0.0)))
    return max((rated(each, e_step(each, sample, workers)) for each in options), key=itemgetter(0))


def hard_em(
    mechanism: Mechanism, episodes: Sequence[Episode], rates: Rates, workers: Workers
) -> Run:
    """Alternate E and M steps, until the objective gains little and no term changes."""
    objectives: list[float] = []
    estimates: dict[str, Estimate] = {}
    for iteration in range(MAX_ITERATIONS):
        expected = e_step(mechanism, episodes, workers, try_ramps=not iteration)
        objectives.append(fsum(expected.log_evidence) - total_price(mechanism))
        before = _structure(mechanism)
        mechanism, found = maximise(mechanism, expected, rates, is_pilot=False)
        del expected  # it is large, and the next one is about to be made
        estimates |= found
        gain = objectives[-1] - objectives[-2] if iteration else inf
        if gain < TOLERANCE and _structure(mechanism) == before:
            return Run(mechanism, estimates, objectives, converged=True)
    return Run(mechanism, estimates, objectives, converged=False)


def _structure(mechanism: Mechanism) -> object:
    """All that is chosen, rather than measured."""
    terms = [name for name in PRICES if getattr(mechanism, name)]
    return terms, [rule for rule, _ in mechanism.rules], mechanism.peer_lag


def e_step(
    mechanism: Mechanism, episodes: Sequence[Episode], workers: Workers, try_ramps: bool = False
) -> Expected:
    batches = [episodes[n : n + BATCH] for n in range(0, len(episodes), BATCH)]
    total = combined([])
    for n in range(0, len(batches), BATCHES_AT_ONCE):
        parts = workers.map(partial(expect, mechanism, try_ramps), batches[n : n + BATCHES_AT_ONCE])
        total = combined([total, *parts])
    return total


def _first(episodes: Sequence[Episode], machines: int) -> Sequence[Episode]:
    """The fewest episodes, from the front, that hold so many machines."""
    return episodes[: bisect(list(accumulate(len(e.machines) for e in episodes)), machines - 1) + 1]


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
    gains = [round(after - before, 2) for before, after in pairwise(run.objectives)]
    return JointFindings(
        tuple(rules),
        tuple(pairs),
        tuple(_final_estimates(run)),
        round(run.objectives[0]),
        tuple(gains),
        run.converged,
    )


def _final_estimates(run: Run) -> Iterator[Estimate]:
    """One for every term, present or not, and for the switch rate if there is a hot state."""
    for name in Mechanism._fields:
        if name in PRICES or (name == "switch_rate" and run.mechanism.hot_effect):
            _, _, error, evidence = run.estimates.get(name, Estimate(name, 0.0))
            value = getattr(run.mechanism, name) or 0.0
            yield Estimate(name, value, error, evidence and round(evidence, 1))
