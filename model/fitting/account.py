"""What a fit found, in plain words."""

from collections.abc import Iterator
from itertools import accumulate

from ..findings import Estimate, JointFindings, Standing
from ..mechanism import Mechanism
from ..methods.comparison import HELD_OUT
from ..methods.registry import JOINT, method
from ..params import Params
from ..words import CONSTANT_NAMES, rule_in_words
from .em import TOLERANCE


def describe(params: Params) -> str:
    """The text that `fit` prints."""
    name, state, _, findings, _ = params
    assert findings, "only a fit can be described"
    lines = [f"Fitted {findings.episodes:,} episodes, {findings.spins:,} spins."]
    if name == JOINT and findings.joint:
        lines += _mechanism(state, findings.joint)
    else:
        lines += ["", *method(name).describe(state)]
    if findings.joint:
        lines += _trace(findings.joint)
    if findings.comparison:
        lines += _comparison(findings.comparison)
    return "\n".join([*lines, "", f"Method: {name}"])


def _mechanism(mechanism: Mechanism, findings: JointFindings) -> Iterator[str]:
    evidence = dict(findings.rules)
    yield "\nRules" if mechanism.strength else "\nNo rule was found in the wins."
    for rule, share in mechanism.rules:
        if rule.inputs:
            nats = f", evidence {evidence[rule]:,.0f} nats" if rule in evidence else ""
            yield f"  {rule_in_words(rule)} ({share:.0%} of machines{nats})"
        elif len(mechanism.rules) > 1:
            yield f"  kept in reserve, for machines that follow none of these: {share:.1%}"
    yield "\nTerms of the win rule (± one standard error)"
    for estimate in findings.estimates:
        yield f"  {CONSTANT_NAMES[estimate.name]:22}{_estimate(estimate)}"
        if estimate.name == "peer_effect" and estimate.value:
            yield f"  {CONSTANT_NAMES['peer_lag']:22}{mechanism.peer_lag}"
    yield "\nPayout weights for 0, 1, 2, 5 and 20"
    for kind, weights in mechanism.payout_weights.items():
        yield f"  {kind:21} " + "  ".join(f"{weight:.4f}" for weight in weights)
    if mechanism.strength:
        low, high = mechanism.flip_range
        yield f"\nFlips come at {low:.2f} to {high:.2f} of the cutoff."
        yield f"  a drift takes {mechanism.ramp} ticks"
        for name in ("changes", "short_changes"):
            stable, drift, shared = getattr(mechanism, name)
            shares = f"{stable:.0%} stable, {drift:.0%} drift, {shared:.0%} shared change"
            yield f"  {CONSTANT_NAMES[name]}: {shares}"


def _estimate(estimate: Estimate) -> str:
    _, value, error, evidence = estimate
    text = (f"{value:.3f}" + (f" ± {error:.3f}" if error else "")) if value else "absent"
    return text if evidence is None else f"{text:18} evidence {evidence:,.1f} nats"


def _trace(findings: JointFindings) -> Iterator[str]:
    yield "\nHard EM for the joint model: log evidence, less the price of the terms"
    objectives = accumulate(findings.gains, initial=float(findings.first_objective))
    for iteration, objective in enumerate(objectives, start=1):
        yield f"  iteration {iteration:<3}{objective:14,.1f}"
    if findings.converged:
        yield f"  Converged: the objective gained under {TOLERANCE:g} nats, and no term changed."
    else:
        yield "  Not converged: stopped at the cap on iterations."


def _comparison(standings: tuple[Standing, ...]) -> Iterator[str]:
    yield f"\nBrier loss saved against the joint model, on the last {HELD_OUT} ticks, held out"
    yield f"  {'method':15}{'overall':>18}{'one half':>11}{'the other':>11}{'spins':>8}"
    for name, spins, lead, error, (first, second) in standings:
        overall = f"{lead:+.4f}" + (f" ± {error:.4f}" if error is not None else "")
        yield f"  {name:15}{overall:>18}{first:+11.4f}{second:+11.4f}{spins:8,}"
