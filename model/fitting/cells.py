"""Spins tallied by everything that the win rule depends on, for the logistic M-step."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, cycle, islice
from math import fsum, sqrt
from typing import NamedTuple

from ..bits import below, flags
from ..inference.flip_times import ramp_ticks
from ..inference.series import WHOLE, ones, whole_parts
from ..inference.spins import Spins

PEER_STEPS = 14  # the peers' share is counted in this many steps
USUAL_NUDGE_STEP = 0.2  # and δ·H + u in steps of about this
# Multiples of the golden ratio fill the interval from 0 to 1 most evenly.
THRESHOLDS = [(0.5 + n * (sqrt(5) - 1) / 2) % 1 for n in range(233)]

Cell = tuple[int, int, int, int, int]  # s·m·X > 0, Z > 0, peers and nudge in steps, result


class Group(NamedTuple):
    """What is the same for all spins of a machine."""

    kind: str
    signal: int
    has_rule: bool
    has_size_lag: bool


Cells = dict[Group, Counter[Cell]]


def nudge_step(hot_effect: float) -> float:
    """Where it can, it divides δ, or rounding would shift every hot spin the same way."""
    steps = round(hot_effect / USUAL_NUDGE_STEP)
    return hot_effect / steps if steps else USUAL_NUDGE_STEP


def tally(cells: Cells, spins: Spins, hot: Sequence[float], machine_number: int) -> None:
    """Add a machine's complete spins, but for those in a ramp."""
    story = spins.story
    suspect, history = story.candidate.suspect, story.candidate.history
    cutoff, flip = history.cutoff, story.likeliest_flip
    ramp = ramp_ticks(flip, story.ramp)
    ticks = suspect.complete & ~(below(ramp.stop) ^ below(max(ramp.start, 0)))
    pushed_up = suspect.holds ^ (~below(flip) if story.sign > 0 else below(flip))
    positive_z = suspect.after_big if suspect.size_sign > 0 else ~suspect.after_big
    peers = history.peer_wins * (PEER_STEPS * WHOLE // history.peer_total)
    columns = (
        flags(pushed_up, cutoff),
        flags(positive_z, cutoff),
        whole_parts(peers + WHOLE // 2 * ones(cutoff), cutoff),
        _nudges(spins, hot, machine_number),
        history.results,
    )
    group = Group(
        suspect.kind, history.machine.signal, bool(suspect.rule.lags), bool(suspect.size_sign)
    )
    cells.setdefault(group, Counter()).update(
        compress(zip(*columns, strict=True), flags(ticks, cutoff))
    )


def _nudges(spins: Spins, hot: Sequence[float], machine_number: int) -> list[int]:
    """δ·H + u at each tick, in steps, integrated over by spreading the ticks across the posterior.

    Of ticks with P(hot) = p, a share p count as hot. They take u's mean ± its deviation in turn.
    """
    effect = spins.story.candidate.model.mechanism.hot_effect
    step = nudge_step(effect)
    heat, deviation = effect / step, sqrt(fsum(spins.variances) / len(spins.variances)) / step
    thresholds = islice(cycle(THRESHOLDS), machine_number, None)
    ticks = zip(hot, thresholds, spins.offsets(1 / step), cycle((deviation, -deviation)))
    return [round((heat if p > threshold else -heat) + u + side) for p, threshold, u, side in ticks]
