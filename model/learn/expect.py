"""The E-step: infer an episode, and boil its posterior down to what the M-step needs.

It is *hard* over rules and flips: each machine keeps one story and one flip time. They are drawn
from the posterior, by numbers fixed for the machine, because always keeping the likeliest would
flatter the rules wherever there is doubt. The hot state and the offsets are integrated over.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, cycle
from math import fsum, sqrt
from operator import add
from random import Random
from typing import NamedTuple, TypeVar

from ..bits import below, flags
from ..episode import Episode
from ..joint import offset
from ..joint.flip_times import ramp_ticks
from ..joint.flips import STABLE
from ..joint.infer import Explanation, Posterior, infer
from ..joint.offset import Quadratic
from ..joint.pruning import UNREFINED
from ..joint.series import WHOLE, ones, whole_parts
from ..joint.spins import Spins
from ..joint.story import Story
from ..joint.tables import grid_sum, on_grid
from ..mechanism import Mechanism
from ..rule import Rule
from .flip_fit import FlipEvidence, flip_evidence
from .hot_fit import HotEvidence, hot_share_variance
from .logistic import NUDGE_STEP, PEER_STEPS, Cell, Group
from .offset_fit import MeanOffset, around_zero
from .peer_scan import PeerScores, peer_scores

T = TypeVar("T")


class Expected(NamedTuple):
    """What one episode, or the sum of several, says about the constants."""

    log_evidence: list[float]
    cells: dict[Group, Counter[Cell]]
    rules: list[dict[Rule, float]]  # P(rule | spins), by machine
    conditions: list[tuple[bool, list[float]]]  # is it short, and P(condition | spins)
    hot: list[HotEvidence]
    offsets: list[list[Quadratic]]  # by machine, then block
    mean_offsets: list[MeanOffset]
    flips: list[FlipEvidence]
    peers: list[PeerScores]


def combined(parts: Iterable[Expected]) -> Expected:
    total = Expected([], {}, [], [], [], [], [], [], [])
    for part in parts:
        for whole, more in zip(total, part, strict=True):
            if isinstance(whole, list):
                whole += more
        for group, cells in part.cells.items():
            total.cells.setdefault(group, Counter()).update(cells)
    return total


def expect(mechanism: Mechanism, searching: bool, episodes: Sequence[Episode]) -> Expected:
    """`searching` adds the costly parts that look for the peer lag and the ramp."""
    total = combined([])
    for episode in episodes:
        posterior = infer(episode, mechanism, UNREFINED)
        total.log_evidence.append(posterior.log_evidence)
        total.conditions.append((episode.is_short(), posterior.conditions))
        total.rules.extend(map(_rule_probabilities, posterior.machines))
        chosen = _choose(episode, posterior)
        total.flips.extend(
            flip_evidence([explanation.story for explanation, _ in chosen], searching)
        )
        _add_spins(total, mechanism, posterior.hot, chosen, searching)
    return total


def _rule_probabilities(explanations: list[Explanation]) -> dict[Rule, float]:
    probabilities: dict[Rule, float] = {}
    for weight, story, *_ in explanations:
        rule = story.candidate.suspect.rule
        probabilities[rule] = probabilities.get(rule, 0.0) + weight
    return probabilities


def _choose(episode: Episode, posterior: Posterior) -> list[tuple[Explanation, Story]]:
    """For each machine, one explanation, and its story with one flip time."""
    uniform = Random(b"".join(machine.spins for machine in episode.machines)).random
    condition = _draw(list(enumerate(posterior.conditions)), uniform())
    chosen = []
    for explanations in posterior.machines:
        fitting = [(e, e.weight) for e in explanations if e.story.condition == condition]
        explanation, when = _draw(fitting, uniform()), uniform()
        story = explanation.story
        flip = {} if condition == STABLE else {_draw(sorted(story.flip.items()), when): 1.0}
        chosen.append((explanation, Story(story.candidate, story.sign, condition, flip)))
    return chosen


def _draw(weighted: list[tuple[T, float]], uniform: float) -> T:
    totals = list(accumulate(weight for _, weight in weighted))
    return weighted[sum(total < uniform * totals[-1] for total in totals)][0]


def _add_spins(
    total: Expected,
    mechanism: Mechanism,
    hot: list[float],
    chosen: list[tuple[Explanation, Story]],
    searching: bool,
) -> None:
    hot = on_grid(hot)
    machines = [_at_mean_offset(story, explanation.offset) for explanation, story in chosen]
    nudges = _hot_nudges(mechanism, hot, [v for e, _ in chosen for v in e.offset.variances])
    for n, spins in enumerate(machines):
        _count(total.cells, spins.story, map(add, nudges[n % 2], spins.offsets(1 / NUDGE_STEP)))
        machine, mean = (
            spins.story.candidate.history.machine,
            fsum(spins.guesses) / len(spins.guesses),
        )
        total.mean_offsets.append(MeanOffset(machine.kind, machine.signal, mean))

    win_gaps = [-grid_sum(spins.read(spins.tables.slope_gain)) for spins in machines]
    log_ratios = list(map(fsum, zip(*[spins.hot_gain for spins in machines], strict=True)))
    total.hot.append(HotEvidence(log_ratios, fsum(win_gaps)))

    quadratics = [spins.quadratics(hot) for spins in machines]
    doubt = hot_share_variance(log_ratios, mechanism.switch_rate) if mechanism.hot_effect else 0.0
    for own, win_gap in zip(quadratics, win_gaps, strict=True):
        total.offsets.append(around_zero(own, confusable=win_gap**2 * doubt))
    if searching:
        residuals = [(spins.story.candidate.history, spins.slopes(hot)) for spins in machines]
        variance = fsum([block.curvature for own in quadratics for block in own])
        total.peers.append(peer_scores(residuals, variance))


def _at_mean_offset(story: Story, posterior: offset.Offset) -> Spins:
    """Cut into blocks even if the offset is lasting, so that a wander can show."""
    spins = Spins(story, 0, offset.BLOCK)
    spins.guess(posterior)
    return spins


def _hot_nudges(
    mechanism: Mechanism, hot: list[float], variances: list[float]
) -> list[list[float]]:
    """δ·H + u − E(u) in steps, integrated over by two points: its mean ± its deviation.

    Neighbouring ticks, and neighbouring machines, take the two in turn.
    """
    effect, variance = mechanism.hot_effect, fsum(variances) / len(variances)
    means = [effect * (2 * p - 1) for p in hot]
    deviations = [sqrt(max(variance + effect**2 - mean**2, 0.0)) for mean in means]
    return [
        [(m + side * d) / NUDGE_STEP for m, d, side in zip(means, deviations, cycle(sides))]
        for sides in ((1, -1), (-1, 1))
    ]


def _count(cells: dict[Group, Counter[Cell]], story: Story, nudges: Iterable[float]) -> None:
    """Tally the complete spins, but for those in a ramp."""
    suspect, history = story.candidate.suspect, story.candidate.history
    cutoff, flip = history.cutoff, story.likeliest_flip
    ramp = ramp_ticks(flip, story.ramp)
    ticks = suspect.complete & ~(below(ramp.stop) ^ below(max(ramp.start, 0)))
    pushed_up = suspect.holds ^ (~below(flip) if story.sign > 0 else below(flip))
    positive_z = suspect.after_big if suspect.size_sign > 0 else ~suspect.after_big
    scale = PEER_STEPS * WHOLE // history.peer_total
    peers = whole_parts(history.peer_wins * scale + WHOLE // 2 * ones(cutoff), cutoff)
    spins = zip(
        flags(pushed_up, cutoff),
        flags(positive_z, cutoff),
        peers,
        map(round, nudges),
        history.results,
    )
    group = Group(
        suspect.kind, history.machine.signal, bool(suspect.rule.lags), bool(suspect.size_sign)
    )
    cells.setdefault(group, Counter()).update(compress(spins, flags(ticks, cutoff)))
