"""The two uses of the exact filter over unseen spins, along one path of one hypothesis."""

from collections.abc import Sequence
from math import fsum, log

from ..fast.columns import VALUES
from ..fast.window import CELLS, Window
from ..support.numerics import to_nearest
from . import gaps
from .change_model import Segment
from .gaps import HIDDEN, Marginals, Regime
from .hypothesis import RuleHypothesis
from .settings import EXACT_REACH, LOGIT_STEP, RECENT_TICKS


def gap_correction(hypothesis: RuleHypothesis, path: Sequence[Segment], offset: float) -> float:
    """What the log-likelihood gains at this offset, when the lone spins are not taken alone."""
    history = hypothesis.history
    # The factorised filter forgets too much to gain anything from a sparse stretch.
    start = history.timeline.dense_from if hypothesis.traits.rule.reach > EXACT_REACH else 0
    stretches = [hypothesis.lone_spins(each.level, each.start, each.stop) for each in path]
    lone = {tick: spin for each in stretches for tick, _, spin in each if tick >= start}
    if not lone:
        return 0.0
    logit = to_nearest(LOGIT_STEP, history.mean_logit + offset)
    exact, _ = _filtered(hypothesis, path, range(start, max(lone) + 1), logit)
    offset = logit - history.mean_logit
    return fsum([log(exact[tick - start]) - spin.at(offset) for tick, spin in lone.items()])


def next_regimes(hypothesis: RuleHypothesis, path: Sequence[Segment]) -> list[tuple[Regime, float]]:
    """The regime at the cutoff: plain to see, unless one of the rule's lags is in a gap."""
    history, traits, seen = hypothesis.history, hypothesis.traits, hypothesis.seen
    if seen.is_next_complete:
        return [(Regime(VALUES[seen.x[-1]] > 0, VALUES[seen.side[-1]] > 0), 1.0)]
    cutoff = history.timeline.cutoff
    recent = range(max(cutoff - RECENT_TICKS, 0), cutoff)
    _, latest = _filtered(hypothesis, path, recent, traits.usual_logit)
    size_tick = cutoff - (traits.rule.size_lag or 0)
    size_spin = history.results[size_tick] if 0 <= size_tick < cutoff else HIDDEN
    process = history.model.process(traits, path[-1].level)
    return [
        (regime, mass * chance)
        for cell, mass in zip(CELLS, latest.cells(), strict=True)
        for regime, chance in process.regimes(cell, size_spin)
        if mass * chance
    ]


def _filtered(
    hypothesis: RuleHypothesis, path: Sequence[Segment], ticks: range, logit: float
) -> tuple[dict[int, float], Window | Marginals]:
    """Some ticks, at a given sum of the other terms. Their numbers restart at 0."""
    history, traits = hypothesis.history, hypothesis.traits
    model, moved = history.model, traits._replace(usual_logit=logit)
    stops = [(each.level, history.timeline.tick(each.stop) - ticks.start) for each in path]
    stretches = [(model.process(moved, level), stop) for level, stop in stops if stop >= 0]
    # Where it starts is soon forgotten, so one long run that is known already serves for all.
    start = model.long_run_process(traits, path[0].level, LOGIT_STEP).long_run
    return gaps.filtered(stretches, history.results[ticks.start : ticks.stop], start)
