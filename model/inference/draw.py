"""One draw of each machine's path from the posterior, as the plain values that a fit needs.

The draw is seeded by the episode's spins. The hot state and the offsets are integrated over.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import fsum
from random import Random
from typing import NamedTuple

from ..episode import Episode
from ..fast.columns import Column, signed
from ..mechanism import Effect, Mechanism
from ..rule import Rule
from ..support.numerics import drawn, vector_sum
from .change_model import Uniform
from .hidden_choices import doubts
from .infer import InferredMachine, infer
from .model import REGIMES
from .path_likelihood import PathLikelihood
from .settings import COARSE


class DrawnMachine(NamedTuple):
    """Sequences are by step. A spin that is not complete has a residual and a variance of 0."""

    number: int  # its position in the episode
    kind: str  # the type that it behaves as
    rules: dict[Rule, float]  # P(rule at the cutoff | spins)
    events: Sequence[tuple[Hashable, float]]  # see `Path`
    strength: float  # its own K
    first_change: int  # the step at which it begins; if there is none, the last
    pattern: list[float]  # s·m·X
    pattern_slopes: dict[str, list[float]]  # d pattern / d constant, for those of the changes
    regime: list[float]  # Z
    big_chances: dict[int, float]  # P(big | win), by Z
    size_counts: dict[int, tuple[int, int]]  # its small and big wins, by Z
    features: dict[Effect, list[Column]]
    doubts: dict[Effect, float]  # see `hidden_choices.doubts`
    residuals: list[float]  # won − E P(win)
    variances: Sequence[float]  # P(win)·P(loss)
    information: float  # their sum
    offsets: list[float]  # E u, by block
    win_gap: float  # Σ_t P(win | hot) − P(win | cold)


class Draw(NamedTuple):
    log_evidence: float  # log P(the episode's counted spins)
    conditions: list[float]  # P(condition | spins)
    condition: int  # the one drawn
    shift: int  # a tick, less its step
    hot: list[float]  # P(hot at a step | spins)
    hot_log_ratios: list[float]  # log P(spins at a step | hot) − log P(spins at that step | cold)
    hot_score: float  # d log P(spins) / dδ
    machines: list[DrawnMachine]  # without the odd ones


def draw(episode: Episode, mechanism: Mechanism) -> Draw:
    timeline, log_evidence, conditions, hot, machines = infer(episode, mechanism, COARSE)
    uniform = Random(b"".join(machine.spins for machine in episode.machines)).random
    condition = drawn([*enumerate(conditions)], uniform())
    paths = {n: _path(m, condition, uniform) for n, m in enumerate(machines) if m.odd <= 0.5}
    described = [_described(n, machines[n], path, hot) for n, path in paths.items()]
    ratios = vector_sum([path.spins.hot_log_ratios() for path in paths.values()])
    residuals = vector_sum([each.residuals for each in described])
    gaps = vector_sum([path.spins.win_gaps() for path in paths.values()])
    # Σ E H·(won − P(win | H))
    steps = zip(hot, residuals, gaps, strict=False)
    score = fsum([(2 * p - 1) * residual - 2 * p * (1 - p) * gap for p, residual, gap in steps])
    return Draw(log_evidence, conditions, condition, timeline.shift, hot, ratios, score, described)


def _path(machine: InferredMachine, condition: int, uniform: Uniform) -> PathLikelihood:
    fitting = [(b, b.weight) for b in machine.branches if b.component.condition == condition]
    branch = drawn(fitting, uniform())
    # A stream of its own, so that a long draw here changes no other machine's
    path, likelihood = branch.component.draw(Random(uniform()).random), branch.likelihood
    if path != likelihood.path:
        likelihood = PathLikelihood(machine.hypotheses, path)
    likelihood.move_to(branch.offset.means, branch.offset.variances)
    return likelihood


def _described(
    number: int, machine: InferredMachine, path: PathLikelihood, hot: list[float]
) -> DrawnMachine:
    rules: dict[Rule, float] = defaultdict(float)
    for branch in machine.branches:
        rules[machine.hypothesis(branch).rule] += branch.weight
    model = machine.history.model
    pattern: list[float] = []
    regime: list[float] = []
    slopes: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(hot))
    for hypothesis, (start, stop, _, level, by_constant) in path.segments:
        x, (kind, _, size_sign, *_) = hypothesis.seen.x[start:stop], hypothesis.traits
        pattern += signed(level, x)
        regime += signed(float(size_sign), hypothesis.seen.side[start:stop])
        for name in filter(model.mechanism.has, by_constant):
            slopes[name][start:stop] = signed(by_constant[name], x)
    residuals = path.residuals(hot)
    return DrawnMachine(
        number,
        kind,
        dict(rules),
        path.path.events,
        machine.history.strength,
        path.path.segments[0].stop,
        pattern,
        dict(slopes),
        regime,
        {z: model.profiles[kind, z].big for z in REGIMES},
        path.size_counts(),
        machine.history.features,
        doubts(path),
        residuals,
        path.spins.variances(),
        fsum([each.variance for each in path.totals]),
        path.guesses,
        fsum([each.win_gap for each in path.totals]),
    )
