"""The hot state and the offsets, which tie the machines' stories together.

Each is inferred given the other's posterior, in turn. A machine tells the hot state the average
of what its stories say. A story is then weighed against what the *other* machines say about the
hot state, so that no spin counts twice.
"""

from collections.abc import Iterable, Sequence
from math import fsum, log
from operator import add, sub
from typing import NamedTuple

from ..support.numerics import blend, logsumexp, normalised
from . import hot_cold, offset
from .model import Model
from .offset import Offset
from .pruning import Pruning
from .spins import Spins
from .story import Story
from .tables import on_grid

ROUNDS = 2


class Weighted(NamedTuple):
    weight: float
    story: Story


class StoryFit(NamedTuple):
    correction: float  # log P(spins | story) after refining, less before
    offset: Offset
    hot_next: float


class Refined(NamedTuple):
    log_evidence: float  # the part of the corrections that all stories share
    hot: list[float]
    fits: list[list[StoryFit]]  # by machine, then story


def refine(model: Model, stories: list[list[Weighted]], start: int, pruning: Pruning) -> Refined:
    """Integrate over the hot state, from tick `start` on, and the offsets.

    `stories` holds each machine's, likeliest first.
    """
    switch_rate = model.mechanism.switch_rate
    machines = [_Machine(model, own, start, pruning) for own in stories]
    for _ in range(ROUNDS):
        messages = [machine.hot_message() for machine in machines]
        everyone = list(map(fsum, zip(*messages, strict=True)))
        filtered = hot_cold.forward(everyone, switch_rate)
        hot = hot_cold.backward(filtered, switch_rate)
        hot_on_grid = on_grid(hot)
        for machine in machines:
            machine.update_offsets(hot_on_grid)
    fits = [
        machine.fits(map(sub, everyone, message), filtered)
        for machine, message in zip(machines, messages, strict=True)
    ]
    return Refined(filtered.log_evidence, hot_cold.before(hot, start, switch_rate) + hot, fits)


class _Machine:
    """A machine's leading stories are refined. The rest borrow from them."""

    def __init__(self, model: Model, stories: list[Weighted], start: int, pruning: Pruning) -> None:
        self.mechanism = model.mechanism
        leading = _leading(stories, pruning)
        self.trailing = len(stories) - len(leading)
        self.shares = normalised([weight for weight, _ in leading])
        self.spins = [Spins(story, start) for _, story in leading]
        self.offsets: list[Offset] = []

    def hot_message(self) -> Sequence[float]:
        """log P(spin | hot) − log P(spin | cold) at each tick, at the latest offsets."""
        for spins, posterior in zip(self.spins, self.offsets, strict=False):
            spins.guess(posterior)
        return blend(self.shares, [spins.hot_gain for spins in self.spins])

    def update_offsets(self, hot: Sequence[float]) -> None:
        spread, memory = self.mechanism.offset_spread, self.mechanism.offset_memory
        self.offsets = [offset.posterior(s.quadratics(hot), spread, memory) for s in self.spins]

    def fits(self, others: Iterable[float], together: hot_cold.Filtered) -> list[StoryFit]:
        """A fit for each story, given the sum of the other machines' messages."""
        contested = len(self.spins) > 1
        others = list(others) if contested else []
        fits = []
        for spins, posterior in zip(self.spins, self.offsets, strict=True):
            correction, filtered = spins.cold_gain() + posterior.log_evidence, together
            if contested:
                evidence = list(map(add, others, spins.hot_gain))
                filtered = hot_cold.forward(evidence, self.mechanism.switch_rate)
                correction += filtered.log_evidence - together.log_evidence
            fits.append(StoryFit(correction, posterior, filtered.hot_next))
        if contested:
            fits = self._with_exact_gaps(fits)
        return fits + [fits[0]._replace(correction=self._mean(fits))] * self.trailing

    def _with_exact_gaps(self, fits: list[StoryFit]) -> list[StoryFit]:
        """Only differences are applied, so that the evidence is alike whether this runs or not."""
        exact = [
            fit._replace(correction=fit.correction + spins.story.gap_correction())
            for fit, spins in zip(fits, self.spins, strict=True)
        ]
        common = self._mean(exact) - self._mean(fits)
        return [fit._replace(correction=fit.correction - common) for fit in exact]

    def _mean(self, fits: list[StoryFit]) -> float:
        return logsumexp([log(w) + f.correction for w, f in zip(self.shares, fits, strict=True)])


def _leading(stories: list[Weighted], pruning: Pruning) -> list[Weighted]:
    least = pruning.gap_share if stories[0].story.candidate.gap_ticks else pruning.refine_share
    return [
        each
        for rank, each in enumerate(stories)
        if not rank or (rank < pruning.refine_count and each.weight > least)
    ]
