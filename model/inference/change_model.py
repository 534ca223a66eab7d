"""What a change model takes and gives. There are two: `flips` and `chain`.

A change model knows nothing of spins or rules. It takes the log-likelihoods of each machine's rule
hypotheses at each step, and gives the evidence and the distribution of the *level* s·m over time.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import fsum, inf, log
from typing import NamedTuple, Protocol, Self

from ..mechanism import Changes
from ..support.numerics import logsumexp, normalised, safe_log, softmax
from .settings import Pruning

STABLE, DRIFT, SHARED = range(3)  # the conditions, in the order of `Changes`
Uniform = Callable[[], float]
Slopes = Mapping[str, float]  # d level / d constant, for the constants of a change model
NO_SLOPES: Slopes = {}


class Emissions(Protocol):
    """One rule hypothesis for one machine."""

    has_rule: bool  # without one, the level is of no account
    log_prior: float
    size_log_likelihood: float  # log P(the sizes of the wins), which no level affects

    def prefix(self, level: float) -> Sequence[float]:
        """log P(the wins and losses before each step, the cutoff included | s·m = level)."""

    def log_likelihoods(self, level: float, start: int, stop: int) -> Sequence[float]:
        """The terms of that sum, for some of the steps."""

    def size_prefix(self) -> Sequence[float]:
        """The same for the sizes of the wins. It starts at the part that belongs to no step."""

    def succession(self, before: Self) -> tuple[float, Sequence[Hashable]]:
        """P(this hypothesis | a new rule follows `before`), and events for the fit to count."""


class Level(NamedTuple):
    prior: float
    slopes: Slopes = NO_SLOPES


Levels = Mapping[float, Level]  # those that a machine may start at


class Segment(NamedTuple):
    """Some steps over which a machine stays as it is."""

    start: int
    stop: int
    hypothesis: int  # its position among the machine's hypotheses
    level: float
    slopes: Slopes = NO_SLOPES


class Path(NamedTuple):
    """One way that a machine may have gone."""

    segments: list[Segment]
    events: Sequence[tuple[Hashable, float]] = ()  # what the change model's fit counts


class Component(NamedTuple):
    """One of a machine's mixture components: some paths that are alike, under one condition."""

    weight: float  # P(component | condition, spins)
    condition: int
    path: Path  # a typical one
    next_levels: dict[float, float]  # P(s·m at the cutoff | component, spins)
    draw: Callable[[Uniform], Path]  # from P(path | component, spins)
    latest_change: Callable[[], dict[int, float]]  # P(it came at this tick | component, spins)


class Condition(NamedTuple):
    log_evidence: float  # log P(spins | condition)
    components: Callable[[], list[list[Component]]]  # by machine; worked out only if it is likely


IMPOSSIBLE = Condition(-inf, list)


class Mixture(NamedTuple):
    log_evidence: float  # log P(spins)
    conditions: list[float]  # P(condition | spins)
    components: list[list[Component]]  # by machine, for the likely conditions


def log_joints(log_evidences: Sequence[float], prior: Sequence[float]) -> list[float]:
    """log P(condition, spins)."""
    log_priors = [safe_log(share) for share in normalised(prior)]
    log_priors[STABLE] = max(log_priors[STABLE], -700.0)  # the spins may rule every change out
    return [p + evidence for p, evidence in zip(log_priors, log_evidences, strict=True)]


def mixture(conditions: Sequence[Condition], prior: Changes, pruning: Pruning) -> Mixture:
    """Bayes' rule for the condition."""
    logs = log_joints([each.log_evidence for each in conditions], prior)
    posterior = softmax(logs)
    likely = [
        c.components() for c, p in zip(conditions, posterior, strict=True) if p > pruning.condition
    ]
    machines = [[each for part in parts for each in part] for parts in zip(*likely, strict=True)]
    return Mixture(logsumexp(logs), posterior, machines)


def starts(hypothesis: Emissions, levels: Levels) -> list[tuple[float, float, Slopes]]:
    """Each starting level, log P(hypothesis, level, the sizes of the wins), and its slopes."""
    base = hypothesis.log_prior + hypothesis.size_log_likelihood
    if not hypothesis.has_rule:
        return [(0.0, base, NO_SLOPES)]
    return [(level, base + log(prior), slopes) for level, (prior, slopes) in levels.items()]


def stable(
    machines: Sequence[Sequence[Emissions]], levels: Levels, steps: int, least: float
) -> Condition:
    """P(spins | stable) = Π_machines Σ_h Σ_level P(h, level)·P(spins | h, level)."""
    logs = [
        {
            (n, level): log_prior + hypothesis.prefix(level)[-1]
            for n, hypothesis in enumerate(hypotheses)
            for level, log_prior, _ in starts(hypothesis, levels)
        }
        for hypotheses in machines
    ]

    def component(hypothesis: int, level: float, weight: float) -> Component:
        whole = Segment(0, steps, hypothesis, level, levels[level].slopes if level else NO_SLOPES)
        path = Path([whole], [(("start", abs(level)), 1)] if level else [])
        return Component(weight, STABLE, path, {level: 1.0}, lambda _: path, dict)

    def components(own: dict[tuple[int, float], float]) -> list[Component]:
        weights = zip(own, softmax([*own.values()]), strict=True)
        return [component(*state, weight) for state, weight in weights if weight > least]

    return Condition(
        fsum([logsumexp([*own.values()]) for own in logs]), lambda: [*map(components, logs)]
    )
