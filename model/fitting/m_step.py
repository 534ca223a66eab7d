"""The M-step: one Newton step for the constants, counts for the shares, and dropping the idle."""

from collections.abc import Sequence
from math import exp, fsum, log, sqrt
from typing import Any, NamedTuple

from ..findings import Estimate
from ..inference.settings import STAIRS
from ..mechanism import Effect, Mechanism, RuleShare, Weights, payout_weights
from ..rule import Rule
from ..support.numerics import normalised, sigmoid
from ..support.schema import Range, from_data, to_data
from ..win_rule import CONSTANTS, profile
from .changes import fitted_chain, fitted_flip_range, with_conditions
from .e_step import BIG_OUTCOMES, Statistics
from .mixture_weights import select
from .newton import Name, solve
from .start import Rates
from .structure import NO_RULE, constant_penalty, rule_penalty, term_penalty, tidied

RIDGE = 0.2  # the precision of each logit's prior near its centre: a spread of 2 tames tiny kits
STRIDE = 0.7  # the longest step, in logits or logarithms, over which a parabola can be trusted
RAMP_KNOWN = 0.5  # of the information on a ramp; the rest is lost to not knowing its flip time
INTERCEPTS = Range(-20, 20)  # beyond these, no log could hold a single exception
# The constants that are fitted by their logarithms, and how far they may go before they are moot
LOGARITHMIC = {
    "hot_effect": Range(0.02, CONSTANTS["hot_effect"].bounds.high),
    "switch_rate": Range(CONSTANTS["switch_rate"].bounds.low, 0.35),  # any faster is mere noise
    "offset_spread": Range(0.02, CONSTANTS["offset_spread"].bounds.high),
    "offset_memory": Range(8, 1e5),
    "ramp": Range(STAIRS, CONSTANTS["ramp"].bounds.high),
}


class Update(NamedTuple):
    mechanism: Mechanism
    promised: float  # the nats that the Newton step should gain
    estimates: dict[str, Estimate]  # of the mechanism before the update
    rule_evidence: dict[Rule, float]  # the nats lost without each


class _Unknown(NamedTuple):
    value: float
    bounds: Range
    centre: float | None = 0.0  # of its prior, unless it is a logarithm


def m_step(
    mechanism: Mechanism, statistics: Statistics, rates: Rates, may_drop: bool, length: float = 1.0
) -> Update:
    """`length` shortens the Newton step. The plain payout `rates` are the types' prior."""
    unknowns = _unknowns(mechanism, rates)
    step, errors, promised = _newton(unknowns, statistics)
    values = {n: u.bounds.clamp(u.value + length * step.get(n, 0.0)) for n, u in unknowns.items()}
    estimates = _estimates(mechanism, statistics, unknowns, step, errors)

    constants: dict[str, Any] = {name: values[name] for name in CONSTANTS if name in values}
    constants |= {name: exp(constants[name]) for name in LOGARITHMIC if name in constants}
    effects = [
        e._replace(coefficients=(*[values[n] for n in _names(e)],)) for e in mechanism.effects
    ]
    rules = select(
        statistics.rules, dict(mechanism.rules), rule_penalty if may_drop else None, NO_RULE
    )
    updated = with_conditions(mechanism, statistics.conditions)._replace(
        payout_weights={kind: _weights(kind, values, statistics, rates) for kind in rates},
        rules=tuple(RuleShare(*each) for each in rules.weights.items()),
        effects=tuple(effects),
        flip_range=fitted_flip_range(statistics.counts),
        chain=mechanism.chain and fitted_chain(mechanism.chain, statistics.counts),
        **constants,
    )
    if may_drop:
        updated = _without_idle(updated, estimates, len(statistics.rules))
    return Update(rounded(updated), promised, estimates, rules.evidence)


def _names(effect: Effect) -> list[Name]:
    return [(effect.name, number) for number in range(len(effect.coefficients))]


def _without_idle(mechanism: Mechanism, estimates: dict[str, Estimate], machines: int) -> Mechanism:
    """Without the terms that do not earn their penalties."""
    penalties = {name: constant_penalty(name, machines) for name in CONSTANTS}
    for effect in mechanism.effects:
        penalties[effect.name] = term_penalty(effect.declaration, {*mechanism.effects} - {effect})
    idle = {name for name, estimate in estimates.items() if estimate.falls_short(penalties[name])}
    absent: dict[str, Any] = {name: each.absent for name, each in CONSTANTS.items() if name in idle}
    effects = tuple(effect for effect in mechanism.effects if effect.name not in idle)
    return mechanism._replace(effects=effects, **absent)


def rounded(mechanism: Mechanism) -> Mechanism:
    """As a file would hold it, which keeps last bits from growing over the iterations."""
    return from_data(Mechanism, to_data(tidied(mechanism)), "the fit")


def _unknowns(mechanism: Mechanism, rates: Rates) -> dict[Name, _Unknown]:
    """The types come first, as they are linked to the fewest others."""
    unknowns: dict[Name, _Unknown] = {}
    for kind, plain in rates.items():
        now, prior = mechanism.profile(kind, 0), profile(tuple(plain), 0.0)
        unknowns["win", kind] = _Unknown(now.intercept, INTERCEPTS, prior.intercept)
        now_size, prior_size = (log(each.big / each.sizes[0]) for each in (now, prior))
        unknowns["size", kind] = _Unknown(now_size, INTERCEPTS, prior_size)
    for effect in mechanism.effects:
        for key, coefficient in zip(_names(effect), effect.coefficients, strict=True):
            unknowns[key] = _Unknown(coefficient, effect.declaration.bounds)
    for name in filter(mechanism.has, CONSTANTS):
        value = getattr(mechanism, name)
        if name in LOGARITHMIC:
            unknowns[name] = _Unknown(log(value), Range(*map(log, LOGARITHMIC[name])), None)
        else:
            unknowns[name] = _Unknown(value, CONSTANTS[name].bounds)
    return unknowns


def _newton(
    unknowns: dict[Name, _Unknown], statistics: Statistics
) -> tuple[dict[Name, float], dict[Name, float], float]:
    """The step, the standard errors and the promised gain. What presses on a bound stays put."""
    score, information = {}, {}
    for name, (value, (low, high), centre) in unknowns.items():
        pull = statistics.derivatives.score.get(name, 0.0)
        if centre is not None:  # a Cauchy prior, which lets a strong effect be as strong as it is
            pull += RIDGE * (centre - value) / (1 + RIDGE * (centre - value) ** 2 / 2)
        if not ((value < low + 1e-4 and pull < 0) or (value > high - 1e-4 and pull > 0)):
            score[name], information[name] = pull, {name: 0.0}
    for name, row in information.items():
        gathered = statistics.derivatives.information.get(name, {})
        row |= {other: amount for other, amount in gathered.items() if other in score}
        if name == "ramp":
            row[name] *= RAMP_KNOWN
        if unknowns[name].centre is None:  # far from its peak, such an evidence may bend either way
            row[name] = max(row[name], abs(score[name]) / STRIDE)
        row[name] += RIDGE
    reported = [name for name in score if isinstance(name, str) or isinstance(name[1], int)]
    step, *columns = solve(information, [score, *[{name: 1.0} for name in reported]])
    errors = {name: sqrt(column[name]) for name, column in zip(reported, columns, strict=True)}
    # A ramp's stairs begin on whole ticks, so its promise never quite dies down.
    promised = fsum([score[name] * step[name] for name in score if name != "ramp"]) / 2
    linear = [name for name in step if unknowns[name].centre is not None]
    longest = max([STRIDE, *[abs(step[name]) / 2 for name in linear]])
    return step | {name: step[name] * STRIDE / longest for name in linear}, errors, promised


def _estimates(
    mechanism: Mechanism,
    statistics: Statistics,
    unknowns: dict[Name, _Unknown],
    step: dict[Name, float],
    errors: dict[Name, float],
) -> dict[str, Estimate]:
    def wald(names: Sequence[Name], absent: float = 0.0) -> float | None:
        """The evidence that they differ from `absent`, were the likelihood normal."""
        if not all(name in errors for name in names):
            return 0.0 if unknowns[names[0]].value == absent else None  # it presses on a bound
        return fsum([((unknowns[n].value + step[n] - absent) / errors[n]) ** 2 / 2 for n in names])

    found = {}
    for effect in mechanism.effects:
        names = _names(effect)
        error, at_bound = errors.get(names[0]), not all(name in errors for name in names)
        found[effect.name] = Estimate(effect.name, effect.size, error, wald(names), at_bound)
    for name in filter(mechanism.has, CONSTANTS):
        value, error = getattr(mechanism, name), errors.get(name)
        if name in LOGARITHMIC:
            to_peak = (step[name] / error) ** 2 / 2 if error else 0.0
            evidence: float | None = statistics.evidence.get(name, 0.0) + to_peak
            error = error and error * value
        else:
            evidence = wald([name], CONSTANTS[name].absent or 0.0)
        evidence = evidence if CONSTANTS[name].penalty else None
        found[name] = Estimate(name, value, error, evidence, at_bound=name not in errors)
    return found


def _weights(kind: str, values: dict[Name, float], statistics: Statistics, rates: Rates) -> Weights:
    """A type's payout weights, from its two logits and the counts of its big wins."""
    odds, size = exp(values["win", kind]), values["size", kind]
    plain = zip(BIG_OUTCOMES, normalised([rates[kind][n] for n in BIG_OUTCOMES]), strict=True)
    bigs = normalised([statistics.counts["big", kind, outcome] + p for outcome, p in plain])
    return payout_weights(1.0, odds * sigmoid(-size), *[odds * sigmoid(size) * p for p in bigs])
