"""What a fit found, as `fit` prints it."""

from collections.abc import Iterator
from itertools import accumulate

from .findings import Estimate, HeldOutResult, JointFindings
from .mechanism import Mechanism
from .methods.comparison import HELD_OUT
from .methods.registry import method
from .params import Params
from .words import changes_in_words, conditions_in_words, counted, estimate_in_words, rule_in_words


def describe(params: Params) -> str:
    """The whole text."""
    name, state, findings = params.method, params.state, params.findings
    assert findings, "only a fit can be described"
    lines = [f"Fitted {counted(findings.episodes, 'episode')}, {counted(findings.spins, 'spin')}."]
    if isinstance(state, Mechanism) and findings.joint:
        lines += _mechanism(state, findings.joint)
    else:
        lines += ["", *method(name).describe(state)]
        if findings.joint and findings.joint.words:
            lines += ["\nThe joint model found", *[f"  {each}" for each in findings.joint.words]]
    if findings.joint:
        lines += _trace(findings.joint)
        if findings.joint.verdict:
            lines += ["", findings.joint.verdict.line()]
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
    names = [estimate_in_words(estimate.name) for estimate in findings.estimates]
    for name, estimate in zip(names, findings.estimates, strict=True):
        yield f"  {name:{max(map(len, names))}}  {_estimate(estimate)}"
    yield "\nPayout weights for 0, 1, 2, 5 and 20"
    for kind, weights in mechanism.payout_weights.items():
        yield f"  {kind:21} " + "  ".join(f"{weight:.4f}" for weight in weights)
    if changes := [*changes_in_words(mechanism)]:
        yield "\nChanges"
        yield from (f"  {each}" for each in changes)
        if not mechanism.chain:
            yield "  a change comes at {:.2f} to {:.2f} of the cutoff".format(*mechanism.flip_range)
        yield f"  full histories: {conditions_in_words(mechanism.changes)}"
        yield f"  short histories: {conditions_in_words(mechanism.short_changes)}"


def _estimate(estimate: Estimate) -> str:
    _, value, error, evidence, at_bound = estimate
    if at_bound:
        return f"{value:.3f} or beyond: the fit stopped at its bound"
    text = f"{value:.3f} ± {error:.3f}" if error else f"{value:.3f}" if value else "absent"
    return text if evidence is None else f"{text:18} evidence {evidence:,.1f} nats"


def _trace(findings: JointFindings) -> Iterator[str]:
    yield "\nHard EM for the joint model: log evidence, less the penalties"
    objectives = accumulate(findings.gains, initial=float(findings.first_objective))
    for iteration, objective in enumerate(objectives, start=1):
        yield f"  iteration {iteration:<3}{objective:14,.1f}"
    if findings.converged:
        yield "  Converged: another step promised no gain to speak of, and no term changed."
    else:
        yield "  Not converged: it stalled, or reached the cap on iterations. This is its best."


def _comparison(results: tuple[HeldOutResult, ...]) -> Iterator[str]:
    yield f"\nBrier loss saved against the joint model, on up to {HELD_OUT} last ticks, held out"
    yield f"  {'method':15}{'overall':>18}{'one half':>11}{'the other':>11}{'spins':>8}"
    for name, spins, lead, error, (first, second) in results:
        overall = f"{lead:+.4f}" + (f" ± {error:.4f}" if error is not None else "")
        yield f"  {name:15}{overall:>18}{first:+11.4f}{second:+11.4f}{spins:8,}"
