"""How the machines of an episode pool their evidence on the flip time f.

It knows nothing of what flips: a *start* is whatever else is unknown about one machine.
"""

from collections.abc import Callable, Sequence
from math import fsum
from typing import Generic, NamedTuple, TypeVar

from ..support.numerics import safe_log

S = TypeVar("S")
ByFlip = dict[int, float]  # a number for each flip time; a missing one is 0


class Curves(Generic[S]):
    """P(start, spins | flip at f) / e^scale for one machine, wherever that is not negligible."""

    def __init__(self, scale: float, by_start: dict[S, ByFlip]) -> None:
        self.scale, self.by_start = scale, by_start
        self.total: ByFlip = {}  # P(spins | flip at f) / e^scale
        for curve in by_start.values():
            self.total |= (
                {f: p + self.total.get(f, 0.0) for f, p in curve.items()} if self.total else curve
            )

    def posterior(self, cavity: ByFlip, least: float) -> list[tuple[S, float, ByFlip]]:
        """Each start likelier than `least`, with P(start | spins) and P(f | start, spins)."""
        joints = {start: _rescaled(times(curve, cavity)) for start, curve in self.by_start.items()}
        total = fsum([mass for mass, _ in joints.values()])
        return [
            (start, mass / total, flips)
            for start, (mass, flips) in joints.items()
            if mass > least * total
        ]


class Pooled(NamedTuple):
    log_evidence: float  # log P(spins | condition)
    cavities: Callable[[], list[ByFlip]]  # for each machine, what is known of f without it


def drift(machines: Sequence[Curves[S]], prior: ByFlip) -> Pooled:
    """P(spins | drift) = Π_machines Σ_f P(f)·P(spins | f)."""
    logs = [m.scale + safe_log(fsum(times(m.total, prior).values())) for m in machines]
    return Pooled(fsum(logs), lambda: [prior] * len(machines))


def shared(machines: Sequence[Curves[S]], prior: ByFlip) -> Pooled:
    """P(spins | shared change) = Σ_f P(f)·Π_machines P(spins | f)."""
    log_evidence, flips = 0.0, prior
    for machine in machines:  # Bayes' rule for f, one machine at a time
        evidence, flips = _rescaled(times(machine.total, flips))
        log_evidence += machine.scale + safe_log(evidence)
    # Dividing a machine's own part out again leaves the cavity message.
    return Pooled(
        log_evidence, lambda: [{f: p / m.total[f] for f, p in flips.items()} for m in machines]
    )


def times(curve: ByFlip, other: ByFlip) -> ByFlip:
    return {f: p * other[f] for f, p in curve.items() if f in other}


def _rescaled(curve: ByFlip) -> tuple[float, ByFlip]:
    """A curve's sum, and the curve divided by it."""
    total = fsum(curve.values())
    return total, {f: p / total for f, p in curve.items() if p}
