"""A rule hypothesis: a type, a rule and a size sign for one machine, and its likelihood."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Self

from ..fast.columns import values
from ..fast.tables import Spins
from ..rule import Rule
from .gaps import LoneSpin
from .history import History
from .model import Traits
from .settings import LONE_WEIGHT


class RuleHypothesis:
    """Its likelihood leaves out the offset, and averages each spin over the hot state."""

    def __init__(self, history: History, rule: Rule, traits: Traits, log_prior: float) -> None:
        self.history, self.traits, self.log_prior = history, traits, log_prior
        self.rule, self.has_rule = rule, bool(rule.lags)  # `traits` may have kept another size lag
        self.seen = history.seen_by(traits.rule)
        self.size_log_likelihood = history.size_log_likelihood(traits)
        step, results = history.timeline.step, history.results
        self.lone = [(tick, step(tick), results[tick]) for tick in self.seen.lone_ticks]

        profiles, tables = history.model.profiles, history.model.tables
        intercepts = [profiles[traits.kind, side * traits.size_sign].intercept for side in (1, -1)]
        self._without_rule = self.seen.outcomes(tables, *intercepts) + history.logits
        self._complete = self.seen.selection()
        self._spins: dict[float, Spins] = {}
        self._prefixes: dict[float, list[float]] = {}

    def spins(self, level: float) -> Spins:
        """The complete spins, at the logit  intercept(Z) + the log's terms + K·level·X."""
        level *= self.has_rule
        if level not in self._spins:
            tables, steps = self.history.model.tables, self.history.timeline.steps
            logits = self._without_rule + tables.term(self.traits.strength * level, self.seen.x)
            self._spins[level] = Spins(tables, logits, self._complete, steps)
        return self._spins[level]

    def prefix(self, level: float) -> Sequence[float]:
        """log P(the wins and losses before each step | level); lone spins' sizes are in it too."""
        level *= self.has_rule
        if level not in self._prefixes:
            by_step = self.log_likelihoods(level, 0, self.history.timeline.steps)
            self._prefixes[level] = list(accumulate(by_step, initial=0.0))
        return self._prefixes[level]

    def log_likelihoods(self, level: float, start: int, stop: int) -> Sequence[float]:
        """The terms of that sum, for some of the steps."""
        by_step = self.spins(level).part(start, stop).log_likelihoods()
        if self.lone:
            by_step = list(by_step)
            for _, step, spin in self.lone_spins(level, start, stop):
                by_step[step - start] += spin.log_likelihood
        return by_step

    def size_prefix(self) -> Sequence[float]:
        """The same for the sizes of the complete wins."""
        history, (kind, _, sign, *_) = self.history, self.traits
        by_side = {side: (0.0, *history.model.log_sizes[kind, side * sign]) for side in (1, -1)}
        sides, results = values(self.seen.side), history.results[history.timeline.shift :]
        steps = zip(self.seen.are_complete(), sides, results, strict=False)
        by_step = [
            by_side[round(side)][result] if counts else 0.0 for counts, side, result in steps
        ]
        return list(accumulate(by_step, initial=history.big_log_likelihood(kind)))

    def lone_spins(self, level: float, start: int, stop: int) -> list[tuple[int, int, LoneSpin]]:
        """The spins of some steps that are not complete, with their ticks and steps."""
        if not self.lone:
            return []
        spins = self.history.model.lone_spins(self.traits, level * self.has_rule)
        pairs = zip(spins, self.history.log_frequencies, strict=True)
        spins = [spin.tempered(LONE_WEIGHT, base) for spin, base in pairs]
        return [(t, step, spins[result]) for t, step, result in self.lone if start <= step < stop]

    def succession(self, before: Self) -> tuple[float, list[tuple[str, bool]]]:
        """P(this hypothesis | a new rule follows `before`), and what that keeps of the old."""
        model, old, new = self.history.model, before.traits, self.traits
        kept = []
        if old.rule.size_lag != self.rule.size_lag:
            kept.append(("keeps_size_lag", new.rule.size_lag != self.rule.size_lag))
        if old.size_sign and new.size_sign:
            kept.append(("keeps_size_sign", old.size_sign == new.size_sign))
        if old.kind != new.kind or new.rule.size_lag not in (old.rule.size_lag, self.rule.size_lag):
            return 0.0, kept
        probability = model.shares[self.rule] / (2 if new.size_sign and not old.size_sign else 1)
        for name, is_kept in kept:
            chance = getattr(model.mechanism.chain, name)
            probability *= chance if is_kept else 1 - chance
        return probability, kept
