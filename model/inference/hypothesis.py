"""A rule hypothesis: a type, a rule and a size sign for one machine, and its likelihood."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from math import fsum, log
from typing import Self

from ..fast.bits import between, flags, with_lags_seen
from ..fast.columns import Column, constant, signs, values
from ..fast.tables import Spins
from ..fast.window import CELLS, Window
from ..rule import Rule
from ..support.numerics import to_nearest
from . import gaps
from .change_model import Segment
from .gaps import HIDDEN, LoneSpin, Marginals, Regime
from .history import History
from .model import Traits
from .settings import EXACT_REACH, FILTER_STEP, LOGIT_STEP, RECENT_TICKS


class RuleHypothesis:
    """Its likelihood leaves out the offset, and averages each spin over the hot state."""

    def __init__(self, history: History, rule: Rule, traits: Traits, log_prior: float) -> None:
        self.history, self.traits, self.log_prior = history, traits, log_prior
        self.rule, self.has_rule = rule, bool(rule.lags)  # `traits` may have kept another size lag
        self.complete = history.sets.complete(traits.rule.inputs, history.timeline.dense_from)
        self.size_log_likelihood = history.size_log_likelihoods(traits.kind, traits.rule)[
            traits.size_sign
        ]
        self._spins: dict[float, Spins] = {}
        self._prefixes: dict[float, list[float]] = {}

    def size_counts(self, start: int, stop: int) -> dict[int, tuple[int, int]]:
        """The complete small and big wins in some steps, by the side."""
        shift = self.history.timeline.shift
        ticks = self.complete & between(start + shift, stop + shift)
        return self.history.sets.size_counts(ticks, self.traits.rule.size_lag)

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

    @cached_property
    def x(self) -> Column:
        """X at each step."""
        sets, timeline = self.history.sets, self.history.timeline
        if not self.has_rule:
            return constant(0, timeline.steps)
        return signs(sets.holds(self.traits.rule) >> timeline.shift, timeline.steps)

    @cached_property
    def side(self) -> Column:
        """At each step, +1 after a big win at the size lag, and otherwise −1."""
        sets, timeline = self.history.sets, self.history.timeline
        return signs(sets.after_big(self.traits.rule.size_lag) >> timeline.shift, timeline.steps)

    def spins(self, level: float) -> Spins:
        """The complete spins, at the logit  intercept(Z) + the log's terms + K·level·X."""
        level *= self.has_rule
        if level not in self._spins:
            tables, (rest, counted) = self.history.model.tables, self._without_rule
            logits = rest + tables.term(self.traits.strength * level, self.x)
            self._spins[level] = tables.spins(logits, counted, self.history.timeline.steps)
        return self._spins[level]

    @cached_property
    def _without_rule(self) -> tuple[int, int]:
        history, (kind, _, size_sign, *_) = self.history, self.traits
        tables, shift, steps = history.model.tables, history.timeline.shift, history.timeline.steps
        up, down = (history.model.profiles[kind, side * size_sign].intercept for side in (1, -1))
        intercepts = tables.outcomes((up + down) / 2, history.sets.won >> shift, steps)
        logits = intercepts + tables.term((up - down) / 2, self.side) + history.logits
        return logits, tables.selection(self.complete >> shift, steps)

    def prefix(self, level: float) -> Sequence[float]:
        """log P(the wins and losses before each step | level); lone spins' sizes are in it too."""
        level *= self.has_rule
        if level not in self._prefixes:
            by_step = self.spins(level).log_likelihoods()
            if self.lone:
                by_step, spins = list(by_step), self.history.model.lone_spins(self.traits, level)
                for _, step, result in self.lone:
                    by_step[step] += spins[result].log_likelihood
            self._prefixes[level] = list(accumulate(by_step, initial=0.0))
        return self._prefixes[level]

    def size_prefix(self) -> Sequence[float]:
        history, (kind, _, size_sign, *_) = self.history, self.traits
        shift, steps = history.timeline.shift, history.timeline.steps
        after_big, otherwise = (
            (0.0, *history.model.log_sizes[kind, z * size_sign]) for z in (1, -1)
        )
        counted = flags(self.complete >> shift, steps)
        by_step = [
            (after_big if side > 0 else otherwise)[result] if counts else 0.0
            for counts, side, result in zip(
                counted, values(self.side), history.results[shift:], strict=False
            )
        ]
        return list(accumulate(by_step, initial=history.big_log_likelihood(kind)))

    @cached_property
    def lone(self) -> list[tuple[int, int, int]]:
        """The tick, step and result of each spin that is not complete."""
        step, results = self.history.timeline.step, self.history.results
        return [(tick, step(tick), results[tick]) for tick in self.history.sets.lone(self.complete)]

    def lone_spins(self, segment: Segment) -> list[tuple[int, int, LoneSpin]]:
        """Those in a segment, with their ticks and steps."""
        if not self.lone:
            return []
        start, stop, _, level, _ = segment
        spins = self.history.model.lone_spins(self.traits, level * self.has_rule)
        return [
            (tick, step, spins[result]) for tick, step, result in self.lone if start <= step < stop
        ]

    def gap_correction(self, segments: Sequence[Segment], offset: float) -> float:
        """What a path's log-likelihood gains at this offset, when unseen spins are summed out."""
        # The factorised filter forgets too much to gain anything from a sparse stretch.
        start = self.history.timeline.dense_from if self.traits.rule.reach > EXACT_REACH else 0
        rough = [
            (tick, spin)
            for each in segments
            for tick, _, spin in self.lone_spins(each)
            if tick >= start
        ]
        if not rough:
            return 0.0
        logit = to_nearest(FILTER_STEP, self.history.mean_logit + offset)
        exact, _ = self._filtered(segments, range(start, rough[-1][0] + 1), logit)
        return fsum(
            [
                log(exact[tick - start]) - spin.at(logit - self.history.mean_logit)
                for tick, spin in rough
            ]
        )

    def next_regimes(self, segments: Sequence[Segment]) -> list[tuple[Regime, float]]:
        """The regime at the cutoff: plain to see, unless one of the rule's lags is in a gap."""
        history, rule, cutoff = self.history, self.traits.rule, self.history.sets.cutoff
        if with_lags_seen(1 << cutoff, history.sets.seen, rule.inputs):
            (x,), (side,) = values(self.x[-1:]), values(self.side[-1:])
            return [(Regime(x > 0, side > 0), 1.0)]
        _, latest = self._filtered(
            segments, range(max(cutoff - RECENT_TICKS, 0), cutoff), self.traits.usual_logit
        )
        size_tick = cutoff - (rule.size_lag or 0)
        size_spin = history.results[size_tick] if 0 <= size_tick < cutoff else HIDDEN
        process = history.model.process(self.traits, segments[-1].level)
        return [
            (regime, mass * chance)
            for cell, mass in zip(CELLS, latest.cells(), strict=True)
            for regime, chance in process.regimes(cell, size_spin)
            if mass * chance
        ]

    def _filtered(
        self, segments: Sequence[Segment], ticks: range, logit: float
    ) -> tuple[dict[int, float], Window | Marginals]:
        """Some ticks of a path, with the unseen ones summed out. Their numbers restart at 0."""
        model, tick = self.history.model, self.history.timeline.tick
        traits = self.traits._replace(usual_logit=logit)
        stretches = [
            (model.process(traits, each.level), tick(each.stop) - ticks.start)
            for each in segments
            if tick(each.stop) >= ticks.start
        ]
        # Where it starts is soon forgotten, so one long run that is known already serves for all.
        start = model.long_run_process(self.traits, segments[0].level, LOGIT_STEP).long_run
        return gaps.filtered(stretches, self.history.results[ticks.start : ticks.stop], start)
