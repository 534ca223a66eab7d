"""The one inference routine. Forecasts, fits, verdicts and reports all start from it."""

from collections.abc import Sequence
from math import fsum, log
from typing import NamedTuple

from ..episode import Episode
from ..mechanism import Changes, Mechanism
from ..support.numerics import sigmoid
from ..win_rule import views
from . import flips, mean_field, odd
from .history import History
from .hypothesis import RuleHypothesis
from .mean_field import Branch, Solution
from .model import model_of
from .screening import hypotheses
from .settings import COARSE, Pruning
from .timeline import Timeline


class InferredMachine(NamedTuple):
    hypotheses: list[RuleHypothesis]
    branches: list[Branch]  # likeliest first
    odd: float  # P(it is outside the model | spins)

    @property
    def history(self) -> History:
        return self.hypotheses[0].history

    def hypothesis(self, branch: Branch) -> RuleHypothesis:
        """The one that holds at the cutoff."""
        return self.hypotheses[branch.component.path.segments[-1].hypothesis]


class Inference(NamedTuple):
    """The working state, from which `posterior` and `draw` make plain values."""

    timeline: Timeline
    log_evidence: float
    conditions: list[float]
    hot: list[float]  # by step
    machines: list[InferredMachine]


def infer(episode: Episode, mechanism: Mechanism, pruning: Pruning) -> Inference:
    """Sum over rules, changes, the hot state, the offsets, and whatever else is hidden."""
    model = model_of(mechanism)
    changes = mechanism.short_changes if episode.is_short() else mechanism.changes
    # A wandering offset has to know how old each spin is.
    timeline = Timeline(episode.cutoff) if mechanism.offset_memory else Timeline.of(episode)
    histories = [History(model, timeline, view, {}) for view in views(episode)]
    overstated = 0.0
    if any(effect.declaration.is_hidden_choice for effect in mechanism.effects):
        from .hidden_choices import posterior

        roughly = COARSE._replace(chain_stride=pruning.chain_stride)
        for _ in range(pruning.choice_rounds):
            _, rough = _solve(histories, changes, roughly)
            chosen = [posterior(own[0].likelihood, rough.hot) for own in rough.machines]
            pairs = zip(histories, chosen, strict=True)
            histories = [History(model, timeline, h.view, choices) for h, (choices, _) in pairs]
            overstated = fsum([excess for _, excess in chosen])
    options, solution = _solve(histories, changes, pruning)

    machines = list(map(_judged, options, solution.machines))
    found = Inference(
        timeline, solution.log_evidence - overstated, solution.conditions, solution.hot, machines
    )
    return _without_odd(found, changes, pruning) if any(m.odd > 0.5 for m in machines) else found


def _solve(
    histories: Sequence[History], changes: Changes, pruning: Pruning
) -> tuple[list[list[RuleHypothesis]], Solution]:
    mechanism, timeline = histories[0].model.mechanism, histories[0].timeline
    # 1. Which rules could each machine have?
    change_chance = 1 - changes.stable / fsum(changes)
    options = [hypotheses(history, change_chance, pruning.rule_margin) for history in histories]
    # 2. Sum over rules and changes, leaving out the hot state and the offsets.
    mix = flips.mix
    if mechanism.chain:
        from .chain import mix  # which the contest's own worlds need not even load
    mixture = mix(options, mechanism, changes, timeline, pruning)
    # 3. Integrate over those two, and correct the weights for them.
    return options, mean_field.solve(options, mixture, mechanism.switch_rate, pruning)


def _judged(options: list[RuleHypothesis], branches: list[Branch]) -> InferredMachine:
    weight, _, offset, _, likelihood = branches[0]
    # P(spins) = P(component, spins) / P(component | spins)
    followed = [hypothesis for hypothesis, _ in likelihood.segments]
    log_joint = followed[0].log_prior + max([each.size_log_likelihood for each in followed])
    log_evidence = log_joint + likelihood.log_likelihood() + offset.log_evidence - log(weight)
    chance = sigmoid(odd.log_evidence(likelihood.history.counts) - log_evidence)
    return InferredMachine(options, branches, chance)


def _without_odd(found: Inference, changes: Changes, pruning: Pruning) -> Inference:
    """Infer again from the others alone, so that an odd machine's spins mislead none of them."""
    machines = list(found.machines)
    usual = [n for n, machine in enumerate(machines) if machine.odd <= 0.5]
    own = fsum([odd.log_evidence(m.history.counts) - log(m.odd) for m in machines if m.odd > 0.5])
    if not usual:
        return found._replace(log_evidence=own)
    options, solution = _solve([machines[n].history for n in usual], changes, pruning)
    for n, hypotheses_, branches in zip(usual, options, solution.machines, strict=True):
        machines[n] = InferredMachine(hypotheses_, branches, machines[n].odd)
    return Inference(
        found.timeline, solution.log_evidence + own, solution.conditions, solution.hot, machines
    )
