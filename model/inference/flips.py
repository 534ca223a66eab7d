"""The mixture over each machine's hypotheses, the episode's condition and the flip time.

This module knows nothing of spins or rules, only of log-likelihoods. A flip at tick f turns the
sign for the ticks from f on; f runs from 0 to the cutoff, the tick to forecast.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import exp, fsum, inf, log
from operator import sub
from typing import NamedTuple

from ..mechanism import Changes
from ..support.numerics import logsumexp, normalised, safe_log, softmax
from .flip_times import ByFlip, RampRows, ramp_gains
from .pruning import Pruning

STABLE, DRIFT, SHARED = range(3)  # in the order of `Changes`


class Hypothesis(NamedTuple):
    """One way that a machine may work. log P(h, spins | flip at f) = flipped + sign·lead[f]."""

    sign: int  # s
    flipped: float
    lead: Sequence[float]
    ramp_rows: RampRows

    @property
    def unflipped(self) -> float:
        """log P(h, spins | no flip)."""
        return self.flipped + self.sign * self.lead[-1]


class Course(NamedTuple):
    """One hypothesis for one machine, under one condition."""

    hypothesis: int  # its position among the machine's hypotheses
    weight: float  # P(hypothesis | condition, spins)
    flip: ByFlip  # P(flip at f | hypothesis, condition, spins); empty if stable


class Mixture(NamedTuple):
    log_evidence: float  # log P(spins)
    conditions: list[float]  # P(condition | spins)
    courses: dict[int, list[list[Course]]]  # by likely condition, then machine


class Curves:
    """P(h, spins | flip at f) / e^scale for one machine, wherever that is not negligible."""

    def __init__(self, scale: float, by_hypothesis: dict[int, ByFlip]) -> None:
        self.scale, self.by_hypothesis = scale, by_hypothesis
        self.total: ByFlip = {}  # the sum over hypotheses
        for curve in by_hypothesis.values():
            self.total |= _plus(curve, self.total) if self.total else curve

    def log_evidence(self, prior: ByFlip) -> float:
        """log Σ_f P(f)·P(spins | flip at f)."""
        return self.scale + safe_log(fsum(_times(self.total, prior).values()))


class _Condition(NamedTuple):
    log_evidence: float  # log P(spins | condition)
    courses: Callable[[], list[list[Course]]]  # worked out only if the condition is likely


def both_signs(
    log_prior: float, plus: Sequence[float], minus: Sequence[float], rows: RampRows
) -> list[Hypothesis]:
    """The hypotheses s = +1 and s = −1, from each tick's log-likelihood under either sign."""
    # log P(spins | s = +1, f) = Σ_{t<f} plus + Σ_{t≥f} minus = Σ minus + Σ_{t<f} (plus − minus)
    lead = list(accumulate(map(sub, plus, minus), initial=0.0))
    all_minus = log_prior - log(2) + fsum(minus)
    return [Hypothesis(1, all_minus, lead, rows), Hypothesis(-1, all_minus + lead[-1], lead, rows)]


def mix(
    machines: Sequence[Sequence[Hypothesis]],
    changes: Changes,
    prior: ByFlip,
    ramp: int,
    pruning: Pruning,
) -> Mixture:
    """Sum over hypotheses, conditions and flip times; `prior` is that of the flip times."""
    log_priors = [safe_log(share) for share in normalised(changes)]
    log_priors[STABLE] = max(log_priors[STABLE], -700.0)  # the spins may rule every flip out
    options = [_stable(machines), _IMPOSSIBLE, _IMPOSSIBLE]

    def joint() -> list[float]:
        return [p + option.log_evidence for p, option in zip(log_priors, options, strict=True)]

    if changes.drift or changes.shared_change:
        curves = [abrupt(hypotheses, prior, pruning.flip_margin) for hypotheses in machines]
        options[DRIFT:] = _drift(curves, prior), _shared(curves, prior)
        if joint()[DRIFT] + pruning.ramp_slack * len(machines) >= max(joint()):
            pairs = zip(machines, curves, strict=True)
            curves = [ramped(h, c, prior, ramp, pruning.ramp_share) for h, c in pairs]
            options[DRIFT] = _drift(curves, prior)
    conditions = softmax(joint())
    courses = {n: options[n].courses() for n, p in enumerate(conditions) if p > pruning.condition}
    return Mixture(logsumexp(joint()), conditions, courses)


def abrupt(hypotheses: Sequence[Hypothesis], prior: ByFlip, margin: float) -> Curves:
    """One machine's curves for a flip from one tick to the next."""
    peaks = [h.flipped + (max(h.lead) if h.sign > 0 else -min(h.lead)) for h in hypotheses]
    scale = max(peaks)
    curves = {}
    for n, (sign, flipped, lead, _) in enumerate(hypotheses):
        if peaks[n] >= scale - margin:
            base = flipped - scale
            least = -margin - base
            curves[n] = {f: exp(base + x) for f in prior if (x := sign * lead[f]) >= least}
    return Curves(scale, curves)


def ramped(
    hypotheses: Sequence[Hypothesis], curves: Curves, prior: ByFlip, ramp: int, share: float
) -> Curves:
    """The same for a gradual flip. Away from plausible flip times, the abrupt one stands in."""
    if ramp < 2:
        return curves
    weights = {n: _times(curve, prior) for n, curve in curves.by_hypothesis.items()}
    least = share * max(max(each.values(), default=0.0) for each in weights.values())
    result = dict(curves.by_hypothesis)
    for n, by_flip in weights.items():
        # Where flip times are sparse, so are the spins, and a ramp looks like a step.
        if plausible := [f for f, w in by_flip.items() if w >= least and f - 1 in prior]:
            sign, flipped, lead, rows = hypotheses[n]
            flips = range(min(plausible) - ramp // 3, max(plausible) + ramp // 3 + 1)
            gains = ramp_gains(rows, sign, flips, ramp, len(lead) - 1)
            result[n] = result[n] | {
                f: exp(flipped + sign * lead[f] + gain - curves.scale)
                for f, gain in zip(flips, gains, strict=True)
                if f in prior
            }
    return Curves(curves.scale, result)


def _stable(machines: Sequence[Sequence[Hypothesis]]) -> _Condition:
    """P(spins | stable) = Π_machines Σ_h P(h, spins)."""
    logs = [[h.unflipped for h in hypotheses] for hypotheses in machines]
    return _Condition(
        fsum(map(logsumexp, logs)),
        lambda: [[Course(n, w, {}) for n, w in enumerate(softmax(own))] for own in logs],
    )


def _drift(machines: Sequence[Curves], prior: ByFlip) -> _Condition:
    """P(spins | drift) = Π_machines Σ_f P(f)·Σ_h P(h, spins | f)."""
    return _Condition(
        fsum(machine.log_evidence(prior) for machine in machines),
        lambda: [_courses(machine, prior) for machine in machines],
    )


def _shared(machines: Sequence[Curves], prior: ByFlip) -> _Condition:
    """P(spins | shared) = Σ_f P(f)·Π_machines Σ_h P(h, spins | f)."""
    log_evidence, flip = 0.0, prior
    for machine in machines:  # Bayes' rule for f, one machine at a time
        evidence, flip = _rescaled(_times(machine.total, flip))
        log_evidence += machine.scale + safe_log(evidence)
    # Dividing a machine's own part out again leaves what the others say about f.
    return _Condition(
        log_evidence,
        lambda: [_courses(m, {f: p / m.total[f] for f, p in flip.items()}) for m in machines],
    )


_IMPOSSIBLE = _Condition(-inf, list)


def _courses(machine: Curves, prior: ByFlip) -> list[Course]:
    joints = {n: _rescaled(_times(curve, prior)) for n, curve in machine.by_hypothesis.items()}
    total = fsum(mass for mass, _ in joints.values())
    return [Course(n, mass / total, flip) for n, (mass, flip) in joints.items() if mass]


def _plus(curve: ByFlip, other: ByFlip) -> ByFlip:
    return {f: p + other.get(f, 0.0) for f, p in curve.items()}


def _times(curve: ByFlip, other: ByFlip) -> ByFlip:
    return {f: p * other[f] for f, p in curve.items() if f in other}


def _rescaled(curve: ByFlip) -> tuple[float, ByFlip]:
    """A curve's sum, and the curve divided by it."""
    total = fsum(curve.values())
    return total, {f: p / total for f, p in curve.items() if p}
