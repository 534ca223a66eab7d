"""The posterior as plain values, and the forecast that follows from it."""

from collections import defaultdict
from collections.abc import Iterator
from math import fsum, sqrt
from typing import NamedTuple

from ..episode import Episode, Forecast
from ..mechanism import Changes, Mechanism
from ..rule import Rule
from ..support.numerics import blend, dot, normalised, sigmoid
from ..win_rule import Profile
from . import hot_cold, odd
from .gap_filter import next_regimes
from .infer import Inference, InferredMachine, infer
from .mean_field import Branch
from .settings import FINE

# Three-point Gauss-Hermite quadrature: (standard deviations from the mean, weight)
NORMAL_NODES = ((-sqrt(3), 1 / 6), (0.0, 2 / 3), (sqrt(3), 1 / 6))


class MachinePosterior(NamedTuple):
    forecast: Forecast  # P(payout at the cutoff | spins)
    odd: float  # P(the machine is outside the model | spins); the rest is given that it is not
    rules: dict[
        tuple[Rule, int], float
    ]  # P(rule and the sign of s·m at the cutoff), likeliest first
    latest_change: dict[int, float]  # P(it last changed at this tick); the sum is P(it changed)
    terms: dict[str, float]  # E(each part of the next logit): base, rule, each effect, hot, offset


class Posterior(NamedTuple):
    log_evidence: float  # log P(the episode's counted spins)
    conditions: Changes  # P(condition | spins)
    hot: list[float]  # P(hot at t | spins), for each tick below the cutoff
    hot_next: float  # and at the cutoff
    machines: list[MachinePosterior]


class _Situation(NamedTuple):
    """One way that a machine may stand at the cutoff."""

    probability: float
    branch: Branch
    profile: Profile
    rule_term: float  # K·s·m·X


def forecast(episode: Episode, mechanism: Mechanism) -> list[Forecast]:
    """The joint model's forecast for each machine."""
    return forecasts(infer(episode, mechanism, FINE))


def forecasts(found: Inference) -> list[Forecast]:
    return [_forecast(m, [*_situations(m)]) for m in found.machines]


def posterior(episode: Episode, mechanism: Mechanism) -> Posterior:
    """The same forecasts, and all that was inferred on the way."""
    return summarised(infer(episode, mechanism, FINE), mechanism)


def summarised(found: Inference, mechanism: Mechanism) -> Posterior:
    timeline, log_evidence, conditions, hot, machines = found
    dense = hot[timeline.sparse_steps :]
    branches = [branch for machine in machines for branch in machine.branches]
    return Posterior(
        log_evidence,
        Changes(*conditions),
        hot_cold.before(dense, timeline.dense_from, mechanism.switch_rate) + dense,
        fsum([branch.weight * branch.hot_next for branch in branches]) / len(machines),
        [*map(_marginals, machines)],
    )


def _situations(machine: InferredMachine) -> Iterator[_Situation]:
    profiles = machine.history.model.profiles
    for branch in machine.branches:
        hypothesis = machine.hypothesis(branch)
        kind, rule, size_sign, strength, _ = hypothesis.traits
        for regime, chance in next_regimes(hypothesis, branch.component.path.segments):
            profile, push = profiles[kind, regime.z(size_sign)], strength * rule.x(regime.holds)
            for level, probability in branch.component.next_levels.items():
                yield _Situation(
                    branch.weight * chance * probability, branch, profile, level * push
                )


def _forecast(machine: InferredMachine, situations: list[_Situation]) -> Forecast:
    """P(payout | spins) = Σ P(situation | spins)·E P(payout | situation, H, u)."""
    history = machine.history
    known, heat = fsum(history.next_terms.values()), history.model.mechanism.hot_effect
    weights, forecasts = [machine.odd], [odd.forecast(history.counts)]
    for probability, (_, _, offset, hot, _), profile, rule_term in situations:
        logit = profile.intercept + rule_term + known + offset.means[-1]
        spread = sqrt(offset.variances[-1] + history.next_variance)
        wins = [
            chance * weight * sigmoid(logit + state * heat + node * spread)
            for state, chance in ((1, hot), (-1, 1 - hot))
            for node, weight in NORMAL_NODES
        ]
        weights.append((1 - machine.odd) * probability)
        forecasts.append(profile.payouts(min(fsum(wins), 1.0)))
    return tuple(normalised(blend(weights, forecasts)))


def _marginals(machine: InferredMachine) -> MachinePosterior:
    rules: dict[tuple[Rule, int], float] = defaultdict(float)
    changes: dict[int, float] = defaultdict(float)
    for branch in machine.branches:
        rule = machine.hypothesis(branch).rule
        for level, probability in branch.component.next_levels.items():
            sign = (level > 0) - (level < 0) if rule.lags else 0
            rules[rule, sign] += branch.weight * probability
        for tick, probability in branch.component.latest_change().items():
            changes[tick] += branch.weight * probability
    situations, history = [*_situations(machine)], machine.history
    weights = [each.probability for each in situations]
    hot = dot(weights, [2 * each.branch.hot_next - 1 for each in situations])
    terms = {
        "base": dot(weights, [each.profile.intercept for each in situations]),
        "rule": dot(weights, [each.rule_term for each in situations]),
        **history.next_terms,
        "hot": history.model.mechanism.hot_effect * hot,
        "offset": dot(weights, [each.branch.offset.means[-1] for each in situations]),
    }
    return MachinePosterior(
        _forecast(machine, situations),
        machine.odd,
        dict(sorted(rules.items(), key=lambda item: -item[1])),
        dict(sorted(changes.items())),
        terms,
    )
