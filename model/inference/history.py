"""One machine's log, and the terms of the win rule that can be read off it."""

from collections.abc import Mapping, Sequence
from math import fsum, log

from ..episode import MAX_LAG, UNKNOWN_TYPE, UNSEEN
from ..fast.bits import SpinSets
from ..fast.columns import VALUES, Column, is_constant, mean, values, weighted_sum
from ..fast.rule_spins import RuleSpins
from ..mechanism import Effect
from ..rule import Rule
from ..support.numerics import dot, normalised, sigmoid, to_nearest
from ..win_rule import View
from .gaps import BIG, RESULTS
from .model import Model, Traits
from .settings import LOGIT_STEP, SPOT_CHECK
from .timeline import Timeline

Choices = Mapping[Effect, Sequence[float]]  # for each hidden choice, P(each column)


class History:
    """Columns are by step, and end with the cutoff's."""

    def __init__(self, model: Model, timeline: Timeline, view: View, choices: Choices) -> None:
        self.model, self.timeline, self.view, self.choices = model, timeline, view, choices
        _, _, kind, signal, spins, *_ = view.machine
        self.sets, self.results = SpinSets.of(spins), spins.translate(RESULTS)
        self.counts = [spins.count(outcome, MAX_LAG) for outcome in range(UNSEEN)]
        by_result = [n + 0.5 for n in (*self.counts[:BIG], sum(self.counts[BIG:]))]
        self.log_frequencies = [*map(log, normalised(by_result))]  # of LOST, SMALL and BIG
        self.offset_spread = model.mechanism.offset_spread
        if kind == UNKNOWN_TYPE and not signal:
            self.offset_spread = model.spread_without_signal
        self._seen: dict[Rule, RuleSpins] = {}

        self.features: dict[Effect, list[Column]] = {}  # one for each coefficient
        self.strength = model.mechanism.strength
        self.terms: list[tuple[float, Column]] = []  # what the log adds to z
        self.next_terms: dict[str, float] = {}  # the same at the cutoff, by effect
        self.next_variance = 0.0  # of their sum, as a hidden choice is in doubt
        for effect in model.mechanism.effects:
            self._add(effect)
        self.mean_logit = fsum([coefficient * mean(each) for coefficient, each in self.terms])
        self.logits = sum([model.tables.term(*term) for term in self.terms])

    def _add(self, effect: Effect) -> None:
        columns = self.columns(effect)
        if effect.declaration.is_hidden_choice:
            weights = self.choices.get(effect) or normalised([1] * len(columns))
            options = [effect.size * VALUES[column[-1]] for column in columns]
            usual = dot(weights, options)
            self.next_variance += dot(weights, [(each - usual) ** 2 for each in options])
            columns = [weighted_sum(weights, columns)]
        self.features[effect] = columns
        at_cutoff = dot(effect.coefficients, [VALUES[column[-1]] for column in columns])
        if effect.declaration.scales_rule:
            self.strength += at_cutoff
        else:
            self.terms += zip(effect.coefficients, columns, strict=True)
            self.next_terms[effect.name] = at_cutoff

    def columns(self, effect: Effect) -> list[Column]:
        by_tick = effect.declaration.columns(self.view, effect.setting)
        return [column[self.timeline.shift :] for column in by_tick]

    def usual_logit(self) -> float:
        """What the terms add on average. Where they vary, it is rounded, for machines to share."""
        fixed = fsum([size * VALUES[each[0]] for size, each in self.terms if is_constant(each)])
        return fixed + to_nearest(2 * LOGIT_STEP, self.mean_logit - fixed)

    def explained_by_terms(self, logit: float) -> float:
        """Roughly the nats that their ups and downs account for, about a usual logit."""
        samples = [(size, values(each[::-SPOT_CHECK])) for size, each in self.terms]
        variance = fsum(
            [c * c * (dot(x, x) / len(x) - (fsum(x) / len(x)) ** 2) for c, x in samples]
        )
        return sum(self.counts) * sigmoid(logit) * sigmoid(-logit) * variance / 2

    def seen_by(self, rule: Rule) -> RuleSpins:
        if rule not in self._seen:
            start, shift = self.timeline.dense_from, self.timeline.shift
            self._seen[rule] = RuleSpins(self.sets, rule, start, shift)
        return self._seen[rule]

    def size_log_likelihood(self, traits: Traits) -> float:
        """log P(the sizes of the wins); of a lone spin, only how big a big win was."""
        kind, rule, sign, *_ = traits
        by_side, log_sizes = self.seen_by(rule).sizes, self.model.log_sizes
        sides = dot(by_side[1] + by_side[-1], log_sizes[kind, sign] + log_sizes[kind, -sign])
        return sides + self.big_log_likelihood(kind)

    def big_log_likelihood(self, kind: str) -> float:
        """log P(2, 5 or 20 | big win), over all big wins. Only the type matters to it."""
        return dot(self.counts[BIG:], self.model.log_bigs[kind])
