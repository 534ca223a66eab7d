"""A rule hypothesis: a type, a rule and a size sign for one machine, and its likelihood."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from math import fsum, log

from ..episode import MAX_LAG
from ..fast.bits import between, with_lags_seen
from ..fast.columns import Column, constant, signs, values
from ..fast.screen import rule_gains
from ..fast.tables import Spins
from ..fast.window import CELLS, Window
from ..rule import Rule
from ..support.numerics import safe_log
from . import gaps
from .change_model import Segment
from .gaps import BIG, HIDDEN, LoneSpin, Marginals, Regime
from .history import History
from .model import Traits
from .settings import EXACT_REACH, RECENT_TICKS, SCREEN_PARTS


def hypotheses(history: History, change_chance: float, margin: float) -> list["RuleHypothesis"]:
    """For each type that the machine may be, those whose rough scores are near the best."""
    kinds, usual = history.model.kinds(history.view.machine.kind), history.usual_logit()
    found = []
    for kind in kinds:
        for rule, log_share in _likely_rules(history, kind, usual, change_chance, margin):
            size_signs = (1, -1) if rule.size_lag else (0,)
            log_prior = log_share - log(len(kinds) * len(size_signs))
            sized = [
                RuleHypothesis(
                    history, Traits(kind, rule, sign, history.strength, usual), log_prior
                )
                for sign in size_signs
            ]
            best = max([each.size_log_likelihood for each in sized])
            found += [each for each in sized if each.size_log_likelihood >= best - margin]
    return found


def _likely_rules(
    history: History, kind: str, usual: float, change_chance: float, margin: float
) -> list[tuple[Rule, float]]:
    model, start = history.model, history.timeline.dense_from
    logit = model.profiles[kind, 0].intercept + usual
    # In the chain a level may be small, and a rule that is too strong would look like none.
    strength = history.strength / (2 if model.mechanism.chain else 1)
    parts = min(SCREEN_PARTS, 1 + (history.sets.cutoff - start) // 24)
    scores, by_part = [], []
    for rule, log_share in model.rules:
        gains = (
            rule_gains(history.sets, rule, logit, strength, start, parts)
            if rule.lags
            else [(0.0, 0.0)] * parts
        )
        by_part.append([max(plus, minus, 0.0) for plus, minus in gains])
        unchanged = max(map(fsum, zip(*gains, strict=True)))
        scores.append(log_share + max(unchanged, fsum(by_part[-1]) + safe_log(change_chance)))
    best = scores.index(max(scores))
    least = scores[best] - margin - change_chance * max(by_part[best])

    def has_its_time(own: list[float]) -> bool:
        """In the chain, a rule may hold for only a part of the history."""
        leads = [max(mine - theirs, 0.0) for mine, theirs in zip(own, by_part[best], strict=True)]
        return bool(model.mechanism.chain) and fsum(leads) > margin / 2

    rows = zip(model.rules, scores, by_part, strict=True)
    return [each for each, score, own in rows if score >= least or has_its_time(own)]


class RuleHypothesis:
    """Its likelihood leaves out the offset, and averages each spin over the hot state."""

    def __init__(self, history: History, traits: Traits, log_prior: float) -> None:
        self.history, self.traits, self.has_rule = history, traits, bool(traits.rule.lags)
        self.complete = history.sets.complete(traits.rule.inputs, history.timeline.dense_from)
        self.log_prior = log_prior
        self.size_log_likelihood = self._big_sizes() + fsum(
            [
                count * log_chance
                for side, counts in self.size_counts(0, history.timeline.steps).items()
                for count, log_chance in zip(counts, self._log_sizes(side), strict=True)
            ]
        )
        self._spins: dict[float, Spins] = {}
        self._prefixes: dict[float, list[float]] = {}

    def size_counts(self, start: int, stop: int) -> dict[int, tuple[int, int]]:
        """The complete small and big wins in some steps, by the side."""
        shift = self.history.timeline.shift
        ticks = self.complete & between(start + shift, stop + shift)
        return self.history.sets.size_counts(ticks, self.traits.rule.size_lag)

    def _log_sizes(self, side: int) -> tuple[float, float]:
        """log P(small | win) and log P(big | win), after a big win (+1) or otherwise (−1)."""
        profile = self.history.model.profiles[self.traits.kind, side * self.traits.size_sign]
        return log(profile.sizes[0]), log(profile.big)

    def _big_sizes(self) -> float:
        """log P(2, 5 or 20 | big win), over all big wins. Only the type matters to it."""
        profile, spins = (
            self.history.model.profiles[self.traits.kind, 0],
            self.history.view.machine.spins,
        )
        shares = enumerate(profile.sizes[1:], start=BIG)
        return fsum([spins.count(outcome, MAX_LAG) * log(p / profile.big) for outcome, p in shares])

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
        by_side = {side: (0.0, *self._log_sizes(side)) for side in (1, -1)}
        counted = values(
            signs(self.complete >> self.history.timeline.shift, self.history.timeline.steps)
        )
        steps = zip(
            counted,
            values(self.side),
            self.history.results[self.history.timeline.shift :],
            strict=False,
        )
        by_step = [
            by_side[round(side)][result] if counts > 0 else 0.0 for counts, side, result in steps
        ]
        return list(accumulate(by_step, initial=self._big_sizes()))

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

    def gap_correction(self, segments: Sequence[Segment]) -> float:
        """What a path's log-likelihood gains when unseen spins are summed out properly."""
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
        exact, _ = self._filtered(segments, range(start, rough[-1][0] + 1))
        return fsum([log(exact[tick - start]) - spin.log_likelihood for tick, spin in rough])

    def next_regimes(self, segments: Sequence[Segment]) -> list[tuple[Regime, float]]:
        """The regime at the cutoff: plain to see, unless one of the rule's lags is in a gap."""
        history, rule, cutoff = self.history, self.traits.rule, self.history.sets.cutoff
        if with_lags_seen(1 << cutoff, history.sets.seen, rule.inputs):
            (x,), (side,) = values(self.x[-1:]), values(self.side[-1:])
            return [(Regime(x > 0, side > 0), 1.0)]
        _, latest = self._filtered(segments, range(max(cutoff - RECENT_TICKS, 0), cutoff))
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
        self, segments: Iterable[Segment], ticks: range
    ) -> tuple[dict[int, float], Window | Marginals]:
        """Some ticks of a path, with the unseen ones summed out. Their numbers restart at 0."""
        model, tick = self.history.model, self.history.timeline.tick
        stretches = [
            (model.process(self.traits, each.level), tick(each.stop) - ticks.start)
            for each in segments
            if tick(each.stop) >= ticks.start
        ]
        return gaps.filtered(stretches, self.history.results[ticks.start : ticks.stop])
