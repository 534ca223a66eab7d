"""One machine's log, and the terms of the win rule that can be read off it."""

from collections.abc import Mapping, Sequence
from math import fsum
from operator import mul

from ..episode import MAX_LAG, UNKNOWN_TYPE, UNSEEN
from ..fast.bits import SpinSets
from ..fast.columns import VALUES, Column, mean, weighted_sum
from ..mechanism import Effect
from ..rule import Rule
from ..support.numerics import dot, normalised, to_nearest
from ..win_rule import View
from .gaps import BIG, RESULTS
from .model import Model
from .settings import LOGIT_STEP
from .timeline import Timeline

Choices = Mapping[Effect, Sequence[float]]  # for each hidden choice, P(each column)


class History:
    """Columns are by step, and end with the cutoff's."""

    def __init__(self, model: Model, timeline: Timeline, view: View, choices: Choices) -> None:
        self.model, self.timeline, self.view = model, timeline, view
        self.sets = SpinSets.of(view.machine.spins)
        self.results = view.machine.spins.translate(RESULTS)
        self.counts = [view.machine.spins.count(outcome, MAX_LAG) for outcome in range(UNSEEN)]
        self._sizes: dict[tuple[str, Rule], dict[int, float]] = {}
        mechanism = model.mechanism
        lacks_signal = view.machine.kind == UNKNOWN_TYPE and not view.machine.signal
        self.offset_spread = (
            model.spread_without_signal if lacks_signal else mechanism.offset_spread
        )

        self.features: dict[Effect, list[Column]] = {}  # one for each coefficient
        self.strength = mechanism.strength
        self.terms: list[tuple[float, Column]] = []  # what the log adds to z
        self.next_terms: dict[str, float] = {}  # the same at the cutoff, by effect
        self.next_variance = 0.0  # of their sum, as a hidden choice is in doubt
        for effect in mechanism.effects:
            columns = self.columns(effect)
            if effect.declaration.is_hidden_choice:
                weights = choices.get(effect) or normalised([1] * len(columns))
                last = [effect.size * VALUES[column[-1]] for column in columns]
                self.next_variance += max(
                    dot(weights, map(mul, last, last)) - dot(weights, last) ** 2, 0
                )
                columns = [weighted_sum(weights, columns)]
            self.features[effect] = columns
            terms = list(zip(effect.coefficients, columns, strict=True))
            at_cutoff = fsum([coefficient * VALUES[column[-1]] for coefficient, column in terms])
            if effect.declaration.scales_rule:
                self.strength += at_cutoff
            else:
                self.terms += terms
                self.next_terms[effect.name] = at_cutoff
        self.mean_logit = fsum([coefficient * mean(each) for coefficient, each in self.terms])
        self.logits = sum([model.tables.term(*term) for term in self.terms])

    def columns(self, effect: Effect) -> list[Column]:
        by_tick = effect.declaration.columns(self.view, effect.setting)
        return [column[self.timeline.shift :] for column in by_tick]

    def size_log_likelihoods(self, kind: str, rule: Rule) -> dict[int, float]:
        """log P(the sizes of the wins | size sign); of a lone spin, only how big a big win was."""
        if (kind, rule) not in self._sizes:
            complete = self.sets.complete(rule.inputs, self.timeline.dense_from)
            counts, big = (
                self.sets.size_counts(complete, rule.size_lag),
                self.big_log_likelihood(kind),
            )
            self._sizes[kind, rule] = {
                sign: big
                + fsum(
                    [
                        dot(own, self.model.log_sizes[kind, side * sign])
                        for side, own in counts.items()
                    ]
                )
                for sign in ((1, -1) if rule.size_lag else (0,))
            }
        return self._sizes[kind, rule]

    def big_log_likelihood(self, kind: str) -> float:
        """log P(2, 5 or 20 | big win), over all big wins. Only the type matters to it."""
        return dot(self.counts[BIG:], self.model.log_bigs[kind])

    def usual_logit(self) -> float:
        """What the terms add on average. Where they vary, it is rounded, for machines to share."""
        fixed = fsum(
            [c * VALUES[each[0]] for c, each in self.terms if each.count(each[0]) == len(each)]
        )
        return fixed + to_nearest(2 * LOGIT_STEP, self.mean_logit - fixed)
