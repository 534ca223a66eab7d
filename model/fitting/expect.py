"""The E-step: infer an episode, and boil its posterior down to what the M-step needs.

It is *hard* over rules and flips: each machine keeps one story and one flip time. They are drawn
from the posterior, by numbers fixed for the machine, because always keeping the likeliest would
flatter the rules wherever there is doubt. The hot state and the offsets are integrated over.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import fsum
from random import Random
from typing import NamedTuple, TypeVar

from ..episode import Episode
from ..inference import offset
from ..inference.flips import STABLE
from ..inference.infer import Explanation, Posterior, infer
from ..inference.offset import Quadratic
from ..inference.pruning import COARSE
from ..inference.spins import Spins
from ..inference.story import Story
from ..inference.tables import on_grid
from ..mechanism import Mechanism
from ..rule import Rule
from .cells import Cells, tally
from .flip_fit import FlipEvidence, flip_evidence
from .hot_fit import HotEvidence
from .offset_fit import MeanOffset, around_zero
from .peer_scan import PeerScores, peer_scores

T = TypeVar("T")


class Expected(NamedTuple):
    """What one episode, or the sum of several, says about the constants."""

    log_evidence: list[float]
    cells: Cells
    rules: list[dict[Rule, float]]  # P(rule | spins), by machine
    conditions: list[tuple[bool, list[float]]]  # is it short, and P(condition | spins)
    hot: list[HotEvidence]
    offsets: list[list[Quadratic]]  # by machine, then block
    mean_offsets: list[MeanOffset]
    flips: list[FlipEvidence]
    peers: list[PeerScores]


def combined(parts: Sequence[Expected]) -> Expected:
    cells: Cells = {}
    for part in parts:
        for group, counts in part.cells.items():
            cells.setdefault(group, Counter()).update(counts)
    lists = (name for name in Expected._fields if name != "cells")
    return Expected(cells=cells, **{n: [x for p in parts for x in getattr(p, n)] for n in lists})


def expect(mechanism: Mechanism, try_ramps: bool, episodes: Sequence[Episode]) -> Expected:
    """The summary of some episodes. Trying other ramps costs more, so it is optional."""
    total = combined([])
    for episode in episodes:
        posterior = infer(episode, mechanism, COARSE)
        total.log_evidence.append(posterior.log_evidence)
        total.conditions.append((episode.is_short(), posterior.conditions))
        total.rules.extend(map(_rule_probabilities, posterior.machines))
        chosen = _choose(episode, posterior)
        total.flips.extend(flip_evidence([each.story for each, _ in chosen], try_ramps))
        _add_spins(total, mechanism, on_grid(posterior.hot), [spins for _, spins in chosen])
    return total


def _rule_probabilities(explanations: list[Explanation]) -> dict[Rule, float]:
    probabilities: dict[Rule, float] = {}
    for weight, story, *_ in explanations:
        rule = story.candidate.suspect.rule
        probabilities[rule] = probabilities.get(rule, 0.0) + weight
    return probabilities


def _choose(episode: Episode, posterior: Posterior) -> list[tuple[Explanation, Spins]]:
    """For each machine, one explanation, and its spins with one flip time, at its mean offset."""
    uniform = Random(b"".join(machine.spins for machine in episode.machines)).random
    condition = _draw(list(enumerate(posterior.conditions)), uniform())
    chosen = []
    for explanations in posterior.machines:
        fitting = [(e, e.weight) for e in explanations if e.story.condition == condition]
        explanation, when = _draw(fitting, uniform()), uniform()
        story = explanation.story
        flip = {} if condition == STABLE else {_draw(sorted(story.flip.items()), when): 1.0}
        # In blocks even if the offset is lasting, so that a wander can show
        spins = Spins(Story(story.candidate, story.sign, condition, flip), 0, offset.BLOCK)
        spins.guess(explanation.offset)
        chosen.append((explanation, spins))
    return chosen


def _draw(weighted: list[tuple[T, float]], uniform: float) -> T:
    totals = list(accumulate(weight for _, weight in weighted))
    return weighted[sum(total < uniform * totals[-1] for total in totals)][0]


def _add_spins(
    total: Expected, mechanism: Mechanism, hot: list[float], machines: list[Spins]
) -> None:
    for number, spins in enumerate(machines):
        tally(total.cells, spins, hot, number)
        machine = spins.story.candidate.history.machine
        mean = fsum(spins.guesses) / len(spins.guesses)
        total.mean_offsets.append(MeanOffset(machine.kind, machine.signal, mean))

    evidence = HotEvidence.of(machines, hot, mechanism.hot_effect)
    total.hot.append(evidence)

    quadratics = [spins.quadratics(hot) for spins in machines]
    doubt = evidence.share_variance(mechanism.switch_rate) if mechanism.hot_effect else 0.0
    confusable = [win_gap**2 * doubt for win_gap in evidence.win_gaps]
    total.offsets.extend(around_zero(quadratics, confusable, mechanism.offset_spread))

    residuals = [(spins.story.candidate.history, spins.slopes(hot)) for spins in machines]
    variance = fsum([block.curvature for own in quadratics for block in own])
    total.peers.append(peer_scores(residuals, variance))
