"""The hot state and the offsets, which tie the machines together.

Each is inferred given the other's posterior, in turn. A machine's message to the hot state is the
average of its components'. A component is then weighed against the *cavity message*, what the other
machines say about the hot state, so that no spin counts twice.
"""

from collections.abc import Iterable, Sequence
from math import inf, log
from operator import add, sub
from typing import NamedTuple

from ..support.numerics import blend, dot, logsumexp, normalised, safe_log, softmax, vector_sum
from . import hot_cold
from .change_model import Component, Mixture
from .hypothesis import RuleHypothesis
from .offsets import Offset
from .path_likelihood import PathLikelihood
from .settings import LONGEST_MOVE, MOST_ROUNDS, ROUNDS, SETTLED, Pruning


class Branch(NamedTuple):
    """A mixture component, with the hot state and the offset integrated out."""

    weight: float  # P(component | spins)
    component: Component
    offset: Offset  # u, given the component
    hot_next: float  # P(hot at the cutoff | component, spins)
    likelihood: PathLikelihood  # of its typical path or, if it is unlikely, the likeliest one's


class Solution(NamedTuple):
    log_evidence: float  # log P(the counted spins)
    conditions: list[float]  # P(condition | spins)
    hot: list[float]  # P(hot at each step | spins)
    machines: list[list[Branch]]  # likeliest first


class _Correction(NamedTuple):
    log_ratio: float  # log P(spins | component) with the hot state and the offset, less without
    offset: Offset
    hot_next: float
    likelihood: PathLikelihood


def solve(
    hypotheses: Sequence[Sequence[RuleHypothesis]],
    mixture: Mixture,
    switch_rate: float,
    pruning: Pruning,
) -> Solution:
    """Integrate over the hot state and the offsets, and correct the mixture's weights for them."""
    pairs = zip(hypotheses, mixture.components, strict=True)
    machines = [_Machine(own, components, mixture.conditions, pruning) for own, components in pairs]
    for done in range(1, MOST_ROUNDS + 1):
        messages = [machine.hot_message() for machine in machines]
        everyone = vector_sum(messages)
        filtered = hot_cold.forward(everyone, switch_rate)
        hot = hot_cold.backward(filtered, switch_rate)
        for machine in machines:
            machine.offsets = [each.offset(hot) for each in machine.leading]
        if done >= ROUNDS and all(machine.is_settled() for machine in machines):
            break
    corrected = []
    for machine, own in zip(machines, messages, strict=True):
        corrections = machine.corrections(map(sub, everyone, own), filtered, switch_rate)
        corrected.append([*zip(machine.components, corrections, strict=True)])
    log_ratio, conditions, branches = _reweighted(mixture.conditions, corrected)
    log_evidence = mixture.log_evidence + filtered.log_evidence + log_ratio
    return Solution(log_evidence, conditions, hot, branches)


class _Machine:
    """A machine's leading components get their own mean field. The rest borrow from them."""

    def __init__(
        self,
        hypotheses: Sequence[RuleHypothesis],
        components: list[Component],
        conditions: list[float],
        pruning: Pruning,
    ) -> None:
        def weight(component: Component) -> float:
            return conditions[component.condition] * component.weight

        first, *others = self.components = sorted(components, key=weight, reverse=True)
        has_gaps = hypotheses[first.path.segments[-1].hypothesis].lone
        least = pruning.gap_share if has_gaps else pruning.leading_share
        runners_up = others[: pruning.leading_count - 1]
        leading = [first, *[each for each in runners_up if weight(each) > least]]
        self.shares = normalised([*map(weight, leading)])
        self.leading = [PathLikelihood(hypotheses, each.path) for each in leading]
        self.offsets: list[Offset] = []
        self._least_stake = pruning.gap_stake

    def hot_message(self) -> Sequence[float]:
        """log P(spin | hot) − log P(spin | cold) at each step, at the latest offsets."""
        for likelihood, offset in zip(self.leading, self.offsets, strict=False):
            pairs = zip(offset.means, likelihood.guesses, strict=True)
            near = [min(max(mean, u - LONGEST_MOVE), u + LONGEST_MOVE) for mean, u in pairs]
            likelihood.move_to(near, offset.variances)
        return blend(self.shares, [each.spins.hot_log_ratios() for each in self.leading])

    def is_settled(self) -> bool:
        """Whether each offset was worked out at a guess near it."""
        pairs = zip(self.offsets, self.leading, strict=True)
        return all(max(map(abs, map(sub, u.means, at.guesses))) < SETTLED for u, at in pairs)

    def corrections(
        self, cavity: Iterable[float], together: hot_cold.Filtered, switch_rate: float
    ) -> list[_Correction]:
        """One for each component."""
        is_contested = len(self.leading) > 1
        cavity = list(cavity) if is_contested else []
        found = []
        for likelihood, offset in zip(self.leading, self.offsets, strict=True):
            log_ratio, filtered = likelihood.cold_gain() + offset.log_evidence, together
            if is_contested:
                log_ratios = list(map(add, cavity, likelihood.spins.hot_log_ratios()))
                filtered = hot_cold.forward(log_ratios, switch_rate)
                log_ratio += filtered.log_evidence - together.log_evidence
            found.append(_Correction(log_ratio, offset, filtered.hot_next, likelihood))
        usual = found[0]._replace(log_ratio=self._mean(found))
        if is_contested and self._stake() >= self._least_stake:
            found = self._with_exact_gaps(found, usual.log_ratio)
        return found + [usual] * (len(self.components) - len(found))

    def _stake(self) -> float:
        """The mean squared gap between the leading components' forecasts and the first's.

        Doubt about the rule is always worth settling, as `explain` gives its probability.
        """
        latest = [each.segments[-1][0] for each in self.leading]
        if not all(each.rule == latest[0].rule and each.seen.is_next_complete for each in latest):
            return inf
        forecasts = [each.rough_forecast() for each in self.leading]
        gaps = [[*map(sub, each, forecasts[0])] for each in forecasts]
        return dot(self.shares, map(dot, gaps, gaps))

    def _with_exact_gaps(self, found: list[_Correction], mean: float) -> list[_Correction]:
        """Only differences are applied, so that the evidence is alike whether this runs or not."""
        exact = [c._replace(log_ratio=c.log_ratio + c.likelihood.gap_correction()) for c in found]
        common = self._mean(exact) - mean
        return [each._replace(log_ratio=each.log_ratio - common) for each in exact]

    def _mean(self, found: list[_Correction]) -> float:
        return logsumexp([log(w) + c.log_ratio for w, c in zip(self.shares, found, strict=True)])


def _reweighted(
    conditions: list[float], machines: list[list[tuple[Component, _Correction]]]
) -> tuple[float, list[float], list[list[Branch]]]:
    """Bayes' rule once more, with each component's correction as its log-likelihood."""
    logs = [-inf] * len(conditions)
    given_condition: list[list[Branch]] = [[] for _ in machines]
    for condition in sorted({component.condition for component, _ in machines[0]}):
        logs[condition] = log(conditions[condition])
        for own, branches in zip(machines, given_condition, strict=True):
            rows = [(c, fix) for c, fix in own if c.condition == condition]
            joint = [safe_log(c.weight) + fix.log_ratio for c, fix in rows]
            logs[condition] += logsumexp(joint)
            for weight, (c, (_, offset, hot, likelihood)) in zip(softmax(joint), rows, strict=True):
                branches.append(Branch(weight, c, offset, hot, likelihood))
    posterior = softmax(logs)
    weighted = [
        [each._replace(weight=each.weight * posterior[each.component.condition]) for each in own]
        for own in given_condition
    ]
    return logsumexp(logs), posterior, [sorted(own, key=lambda b: -b.weight) for own in weighted]
