"""The M-step: every constant from the E-step's summary, and every term kept by its evidence."""

from math import fsum, hypot, sqrt
from typing import Any, NamedTuple

from ..findings import Estimate
from ..inference.pruning import PRUNED
from ..mechanism import Changes, Mechanism, RuleShare
from ..rule import Rule
from ..support.schema import from_data, to_data
from . import logistic
from .discover import NO_RULE, price
from .expect import Expected
from .flip_fit import fit_flip_range, fit_ramp
from .hot_fit import fit_hot
from .logistic import Rates
from .offset_fit import fit_offsets, recentred
from .peer_scan import best_peer_lag
from .shares import PSEUDO_COUNT, Mixture, select

# The evidence, in nats, that each term needs. Those that search among lags or rates need more.
PRICES = {
    "strength": 4.0,
    "size_tilt": 4.0,
    "signal_effect": 3.0,
    "peer_effect": 5.0,
    "hot_effect": 3.5,
    "offset_spread": 1.5,
    "offset_memory": 6.0,
}
RANGE_PRICE = 5.0
HIDDEN_TERMS, AMPLE_MACHINES = ("hot_effect", "offset_spread"), 400


class Step(NamedTuple):
    mechanism: Mechanism
    estimates: dict[str, Estimate]


def total_price(mechanism: Mechanism) -> float:
    """What the objective charges for the mechanism's terms and rules."""
    terms = [nats for name, nats in PRICES.items() if getattr(mechanism, name)]
    rules = [rule for rule, _ in mechanism.rules if rule != NO_RULE]
    return fsum(terms + [price(rule, rules[:n]) for n, rule in enumerate(rules)])


def maximise(mechanism: Mechanism, expected: Expected, rates: Rates, is_pilot: bool) -> Step:
    """A pilot sees too few episodes to judge by, so it drops nothing."""
    updated, estimates = _fit_terms(mechanism, expected, rates, is_pilot)
    changes: dict[str, Any] = {}
    for name, value, _, evidence in estimates:
        kept = is_pilot or evidence is None or evidence > _needed(name, len(expected.rules))
        changes[name] = value if kept else 0.0
    lag, effect, evidence = best_peer_lag(mechanism, expected.peers)
    is_new = lag != mechanism.peer_lag or not mechanism.peer_effect
    if is_new and (is_pilot or evidence > PRICES["peer_effect"]):
        changes |= {"peer_lag": lag, "peer_effect": effect}
    updated = updated._replace(
        rules=mechanism.rules if is_pilot else _rules(mechanism, expected),
        ramp=fit_ramp(mechanism.ramp, expected.flips),
        flip_range=fit_flip_range(expected.flips, RANGE_PRICE),
        **changes,
    )
    updated = tidied(with_conditions(updated, expected))
    # Rounding keeps differences in the last bit from growing over the iterations.
    rounded = from_data(Mechanism, to_data(updated), "the fit")
    return Step(rounded, {estimate.name: estimate for estimate in estimates})


def _needed(term: str, machines: int) -> float:
    """Few machines cannot prove a hidden term, and missing it costs more than fitting noise."""
    return PRICES[term] * (min(machines / AMPLE_MACHINES, 1) if term in HIDDEN_TERMS else 1)


def _fit_terms(
    mechanism: Mechanism, expected: Expected, rates: Rates, is_pilot: bool
) -> tuple[Mechanism, list[Estimate]]:
    """The mechanism with new payout weights, and an estimate for each term that it has."""
    estimates = fit_hot(mechanism, expected.hot) if mechanism.hot_effect else []
    if mechanism.offset_spread:
        estimates += fit_offsets(mechanism, expected.offsets, PRICES["offset_memory"])
    tried = ["signal_effect"] if is_pilot else []  # it may have either sign, so it starts at 0
    free = [name for name in logistic.BOUNDS if getattr(mechanism, name) or name in tried]
    fitted, errors = logistic.maximise(mechanism, expected.cells, rates, free)
    fitted = recentred(fitted, expected.mean_offsets)
    if "signal_effect" in free:  # an offset is easily mistaken for a signal
        signalled = sum(abs(machine.signal) for machine in expected.mean_offsets)
        confusion = mechanism.offset_spread / sqrt(max(signalled, 1))
        errors["signal_effect"] = hypot(errors["signal_effect"], confusion)
    for name in free:
        value, error = getattr(fitted, name), errors[name]
        estimates.append(Estimate(name, value, error, evidence=(value / error) ** 2 / 2))
    return fitted, estimates


def _rules(mechanism: Mechanism, expected: Expected) -> tuple[RuleShare, ...]:
    shares = dict(mechanism.rules)
    # Posterior over prior gives a likelihood. What inference pruned was at most this likely.
    floor = {NO_RULE: PRUNED.story}
    rows = [
        floor | {rule: p / shares[rule] for rule, p in own.items() if p > 0}
        for own in expected.rules
    ]
    return tuple(RuleShare(*each) for each in select(rows, shares, price, NO_RULE).shares.items())


def with_conditions(mechanism: Mechanism, expected: Expected) -> Mechanism:
    """Refit the priors on change, from a summary that was made under them."""
    for name, short in (("changes", False), ("short_changes", True)):
        prior = dict(enumerate(getattr(mechanism, name)))
        rows = [
            {n: p / prior[n] for n, p in enumerate(conditions) if p}
            for is_short, conditions in expected.conditions
            if is_short == short
        ]
        if rows:
            shares = Mixture(rows, prior).fit(prior, 10, PSEUDO_COUNT)
            changes: dict[str, Any] = {name: Changes(*shares.values())}
            mechanism = mechanism._replace(**changes)
    return mechanism


def tidied(mechanism: Mechanism) -> Mechanism:
    """Without whatever has no effect: rules of no strength, flips of no rule, and so on."""
    shares: dict[Rule, float] = {}
    for rule, share in mechanism.rules:
        rule = rule if mechanism.strength else NO_RULE._replace(size_lag=rule.size_lag)
        rule = rule if mechanism.size_tilt else rule._replace(size_lag=None)
        shares[rule] = shares.get(rule, 0.0) + share
    has_rules = any(rule.lags for rule in shares)
    is_needed = {
        "size_tilt": any(rule.size_lag for rule in shares),
        "switch_rate": mechanism.hot_effect,
        "peer_lag": mechanism.peer_effect,
        "offset_memory": mechanism.offset_spread and mechanism.offset_memory,
        **dict.fromkeys(("strength", "ramp", "flip_range", "changes", "short_changes"), has_rules),
    }
    order = sorted(shares, key=lambda rule: (not rule.lags, *rule[:2], rule.size_lag or 0))
    defaults = {n: Mechanism._field_defaults[n] for n, needed in is_needed.items() if not needed}
    return mechanism._replace(rules=tuple(RuleShare(r, shares[r]) for r in order), **defaults)
