"""The contest's change model: a machine's level goes from s to s·m′ once, or never.

Prefix sums of the log-likelihoods give the likelihood of a flip at every step f at once:

    log P(spins | flip at f) = prefix_s(f) + prefix_s·m′(cutoff) − prefix_s·m′(f)

A ramp is a few such flips in a row. So is a flip that is undone after a fixed time.
`pooling` sums over f.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import exp, fsum
from operator import add, sub
from typing import NamedTuple

from ..mechanism import Changes, Mechanism
from ..support.numerics import drawn
from . import change_model
from .change_model import (
    DRIFT,
    IMPOSSIBLE,
    SHARED,
    Component,
    Condition,
    Emissions,
    Level,
    Levels,
    Mixture,
    Path,
    Segment,
)
from .pooling import ByFlip, Curves, Pooled, drift, shared, times
from .settings import ANY_TIME, SITS_OUT, STAIRS, Pruning
from .timeline import Timeline

# A binomial stands in for the normal spread of strengths: (standard deviations, weight)
STRENGTH_NODES = ((-2, 1 / 16), (-1, 4 / 16), (0, 6 / 16), (1, 4 / 16), (2, 1 / 16))
NEVER = 1 << 40  # the flip time of a machine that sits a drift out
RANGE_BINS = 100  # for the fit, flip times are counted in whole percentages of the cutoff


class Start(NamedTuple):
    """A rule hypothesis with a starting sign."""

    number: int  # the hypothesis's position among the machine's
    hypothesis: Emissions
    sign: float  # s, scaled by the machine's own strength where those differ
    log_prior: float
    spread_slope: float = 0.0  # d sign / d strength_spread


class Shape(NamedTuple):
    """How m goes from +1 to m′, around the flip time."""

    level_after: float
    ramp: float
    return_after: int | None = None

    @property
    def back(self) -> int | None:
        """The ticks from the flip, which is a ramp's middle, until m is +1 again."""
        return self.return_after and max(self.return_after - round(self.ramp / 2), 1)

    def level(self, since_flip: int) -> float:
        """m(t).

        >>> [Shape(level_after=-1, ramp=4).level(ticks) for ticks in range(-3, 3)]
        [1.0, 0.75, 0.25, -0.25, -0.75, -1.0]
        """
        if self.back and since_flip >= self.back:
            return 1.0
        progress = 0.5 + (since_flip + 0.5) / max(self.ramp, 1)
        return 1 + (self.level_after - 1) * min(max(progress, 0.0), 1.0)

    def stairs(self) -> tuple[list[float], list[int]]:
        """The progress from 0 to 1 on each stair, and the edges between them, from the flip."""
        progress, edges = [0.0, 1.0], [0]
        if self.ramp >= STAIRS:
            edges = [round(self.ramp * (n / STAIRS - 0.5)) for n in range(STAIRS + 1)]
            progress[1:1] = [0.5 + (a + b) / 2 / self.ramp for a, b in pairwise(edges)]
        if back := self.back:
            return [*progress, 0.0], [*[min(edge, back) for edge in edges], back]
        return progress, edges

    def at(self, progress: float) -> float:
        return self.level_after if progress == 1 else 1 + (self.level_after - 1) * progress


def mix(
    machines: Sequence[Sequence[Emissions]],
    mechanism: Mechanism,
    changes: Changes,
    timeline: Timeline,
    pruning: Pruning,
) -> Mixture:
    """Sum over hypotheses, signs, conditions and flip times."""
    levels = first_levels(mechanism.strength_spread)
    stable = change_model.stable(machines, levels, timeline.steps, pruning.component)
    conditions = [stable, IMPOSSIBLE, IMPOSSIBLE]
    if changes.drift or changes.shared_change:
        together = flip_prior(timeline, mechanism.flip_range)
        prior = {f: (1 - SITS_OUT) * p for f, p in together.items()} | {NEVER: SITS_OUT}
        slope = Shape(mechanism.level_after, mechanism.ramp, mechanism.return_after)
        step = slope._replace(ramp=0.0)
        abrupt = partial(_abrupt, levels=levels, timeline=timeline, margin=pruning.flip_margin)
        at_once = curves = [abrupt(own, step) for own in machines]
        if slope.back != step.back:
            curves = [abrupt(own, slope) for own in machines]
        build = partial(_Components, timeline=timeline, least=pruning.component)
        conditions[DRIFT] = build(DRIFT, slope).of(curves, drift(curves, prior))
        conditions[SHARED] = build(SHARED, step).of(at_once, shared(at_once, together))
        logs = change_model.log_joints([each.log_evidence for each in conditions], changes)
        if slope.ramp >= STAIRS and logs[DRIFT] + pruning.ramp_slack * len(machines) >= max(logs):
            curves = [_ramped(each, prior, slope, timeline, pruning.ramp_share) for each in curves]
            conditions[DRIFT] = build(DRIFT, slope).of(curves, drift(curves, prior))
    return change_model.mixture(conditions, changes, pruning)


def first_levels(spread: float) -> Levels:
    """The prior on the level before any change."""
    if not spread:
        return {1.0: Level(0.5), -1.0: Level(0.5)}
    return {
        sign * (1 + spread * node): Level(weight / 2, {"strength_spread": sign * node})
        for sign in (1, -1)
        for node, weight in STRENGTH_NODES
    }


def flip_prior(timeline: Timeline, flip_range: tuple[float, float]) -> ByFlip:
    """P(flip at f): even within the range, and never zero outside it."""
    first, last = (round(fraction * timeline.cutoff) for fraction in flip_range)
    outside = ANY_TIME / (timeline.cutoff + 1)
    inside = outside + (1 - ANY_TIME) / (last - first + 1)
    by_tick = [inside if first <= tick <= last else outside for tick in range(timeline.cutoff + 1)]
    edges = map(timeline.tick, range(timeline.sparse_steps + 1))
    sparse = [fsum(by_tick[start:stop]) for start, stop in pairwise(edges)]
    return dict(enumerate(sparse + by_tick[timeline.dense_from :]))


def _abrupt(
    hypotheses: Sequence[Emissions], shape: Shape, levels: Levels, timeline: Timeline, margin: float
) -> Curves[Start]:
    """One machine's curves for a flip from one step to the next."""
    logs = {}
    for number, hypothesis in enumerate(hypotheses):
        for sign, log_prior, slopes in change_model.starts(hypothesis, levels):
            before, after = hypothesis.prefix(sign), hypothesis.prefix(sign * shape.level_after)
            ratios = list(map(sub, before, after))  # the prefix log-likelihood ratio
            base = log_prior + after[-1]
            if back := shape.back:  # a second flip, the other way, unless the cutoff comes first
                later = [ratios[timeline.later(f, back)] for f in range(timeline.sparse_steps)]
                later += ratios[timeline.sparse_steps + back :] + ratios[-1:] * back
                base, ratios = log_prior + before[-1], list(map(sub, ratios, later))
            logs[Start(number, hypothesis, sign, log_prior, *slopes.values())] = (
                base,
                ratios,
                base + max(ratios),
            )
    scale = max([peak for _, _, peak in logs.values()])
    curves = {}
    for start, (base, ratios, peak) in logs.items():
        if peak >= scale - margin:
            shift = base - scale
            least = -margin - shift
            curves[start] = {f: exp(shift + x) for f, x in enumerate(ratios) if x >= least}
            if timeline.steps in curves[start]:  # no spin tells this from a flip at the cutoff
                curves[start][NEVER] = curves[start][timeline.steps]
    return Curves(scale, curves)


def _ramped(
    abrupt: Curves[Start], prior: ByFlip, shape: Shape, timeline: Timeline, share: float
) -> Curves[Start]:
    """The same for a gradual flip. Away from plausible flip times, the abrupt one stands in."""
    weights = {start: times(curve, prior) for start, curve in abrupt.by_start.items()}
    least = share * max([max(each.values()) for each in weights.values()])
    curves, slack = dict(abrupt.by_start), int(shape.ramp / 3)  # how far off an abrupt flip may be
    for start, by_flip in weights.items():
        # Where steps are sparse, so are the spins, and a ramp looks like a step.
        plausible = [
            f for f, w in by_flip.items() if w >= least and timeline.sparse_steps <= f < NEVER
        ]
        if plausible and start.hypothesis.has_rule:
            first = max(min(plausible) - slack, timeline.sparse_steps)
            flips = range(first, min(max(plausible) + slack, timeline.steps) + 1)
            logs = zip(flips, _stair_log_likelihoods(start, shape, flips), strict=True)
            curves[start] = curves[start] | {f: exp(min(x - abrupt.scale, 600)) for f, x in logs}
    return Curves(abrupt.scale, curves)


def _stair_log_likelihoods(start: Start, shape: Shape, flips: range) -> list[float]:
    """log P(start, spins | a ramp around f): each edge adds its own prefix log-likelihood ratio."""
    progress, edges = shape.stairs()
    levels = [start.sign * shape.at(each) for each in progress]
    before, after = (start.hypothesis.prefix(levels[n]) for n in (0, -1))
    # Only the steps that some ramp covers are worked out, which may overhang the history.
    first, last, steps = flips[0] + edges[0], flips[-1] + edges[-1], len(after) - 1
    low, high = max(first, 0), min(last, steps)
    inner = [start.hypothesis.log_likelihoods(level, low, high) for level in levels[1:-1]]
    prefixes = [before[low : high + 1], *[[0.0, *accumulate(x)] for x in inner], after[low:]]
    logs = [start.log_prior + after[-1]] * len(flips)
    for edge, (earlier, later) in zip(edges, pairwise(prefixes), strict=True):
        ratios = list(map(sub, earlier, later))
        ratios = ratios[:1] * (low - first) + ratios + ratios[-1:] * (last - high)
        logs = list(map(add, logs, ratios[edge - edges[0] :]))
    return logs


class _Components(NamedTuple):
    """Makes the machines' components under one condition: one for each start."""

    condition: int
    shape: Shape
    timeline: Timeline
    least: float

    def of(self, machines: Sequence[Curves[Start]], pooled: Pooled) -> Condition:
        def components() -> list[list[Component]]:
            return [
                [self._component(*each) for each in machine.posterior(cavity, self.least)]
                for machine, cavity in zip(machines, pooled.cavities(), strict=True)
            ]

        return Condition(pooled.log_evidence, components)

    def _component(self, start: Start, weight: float, flips: ByFlip) -> Component:
        steps, shape, tick = self.timeline.steps, self.shape, self.timeline.tick
        levels: dict[float, float] = defaultdict(float)
        if max(flips) + shape.ramp <= steps and not shape.back:
            levels[start.sign * shape.level_after] = 1.0
        else:  # the change may not be over
            for flip, probability in flips.items():
                levels[start.sign * shape.level(tick(steps) - tick(flip))] += probability
        return Component(
            weight,
            self.condition,
            self._path(start, max(flips, key=flips.__getitem__)),
            levels,
            lambda uniform: self._path(start, drawn(sorted(flips.items()), uniform())),
            lambda: {
                tick(f): p for f, p in flips.items() if start.hypothesis.has_rule and f < NEVER
            },
        )

    def _path(self, start: Start, flip: int) -> Path:
        steps, (after, ramp, _) = self.timeline.steps, self.shape
        if not start.hypothesis.has_rule:
            return Path([Segment(0, steps, start.number, 0.0)])
        shape = self.shape if flip >= self.timeline.sparse_steps else self.shape._replace(ramp=0.0)
        progress, edges = shape.stairs()
        if (back := self.shape.back) and flip < NEVER:
            edges[-1] = self.timeline.later(flip, back) - flip
        ends = pairwise([0, *[min(max(flip + edge, 0), steps) for edge in edges], steps])
        segments: list[Segment] = []
        for done, (first, stop) in zip(progress, ends, strict=True):
            slopes = {"level_after": start.sign * done} if done else {}
            if 0 < done < 1:  # a longer ramp brings each stair nearer to the middle
                slopes["ramp"] = start.sign * (after - 1) * (0.5 - done) / ramp
            if start.spread_slope:
                slopes["strength_spread"] = start.spread_slope * shape.at(done)
            if first < stop or not segments:
                segments.append(
                    Segment(first, stop, start.number, start.sign * shape.at(done), slopes)
                )
        when = self.timeline.tick(flip) * RANGE_BINS // (self.timeline.cutoff + 1)
        return Path(segments, [(("flip", when), 1)])
