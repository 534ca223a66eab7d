"""The posterior of an episode, whose machines pool their evidence on flips."""

from typing import NamedTuple

from ...episode import Episode, Machine
from ...fast.bits import SpinSets, Ticks, spliced
from ...inference.change_model import STABLE, log_joints
from ...inference.pooling import ByFlip, drift, shared
from ...support.numerics import drawn, normalised, softmax
from .evidence import CellHypothesis, likelihoods
from .state import FLIP_BINS, BetaBinomialState

NEGLIGIBLE = 1e-5  # a less likely condition, or hypothesis within one, is dropped
MIDDLE = 0.4999  # of the flip times; equally likely ones would tie at exactly a half


class CellComponent(NamedTuple):
    """One hypothesis under one condition."""

    weight: float  # P(hypothesis, condition | spins)
    hypothesis: CellHypothesis
    is_flipped: bool
    flips: ByFlip  # P(flip at f | hypothesis, condition, spins); the cutoff, if there is none

    def median_flip(self) -> int:
        """Unlike the likeliest flip time, it has no ties for a last bit to decide."""
        return drawn(sorted(self.flips.items()), MIDDLE)


class Assignment(NamedTuple):
    """A machine under one component, so that its spins can simply be counted."""

    machine: Machine
    spins: SpinSets
    hypothesis: CellHypothesis
    hot: Ticks  # the seen ticks in each cell, with any flip allowed for
    cold: Ticks

    def win_cells(self) -> list[Ticks]:
        """The seen ticks, in groups that each have one win rate."""
        return [self.hot, self.cold] if self.hot | self.cold else [self.spins.seen]


class MachineMixture(NamedTuple):
    machine: Machine
    spins: SpinSets
    components: list[CellComponent]

    def likeliest(self) -> Assignment:
        best = max(self.components, key=lambda component: round(component.weight, 9))
        hot, cold = (cell & self.spins.seen for cell in (best.hypothesis.hot, best.hypothesis.cold))
        flip = best.median_flip()
        cells = spliced(hot, cold, flip), spliced(cold, hot, flip)
        return Assignment(self.machine, self.spins, best.hypothesis, *cells)


class EpisodeMixture(NamedTuple):
    episode: Episode
    conditions: list[float]  # P(stable), P(drift) and P(shared change)
    machines: list[MachineMixture]


def infer(episode: Episode, state: BetaBinomialState) -> EpisodeMixture:
    """Weigh each machine's hypotheses, then pool the evidence on flips across the episode."""
    machines = [MachineMixture(m, SpinSets.of(m.spins), []) for m in episode.machines]
    curves = []
    for machine, spins, _ in machines:
        priors = state.priors(machine)
        curves.append(
            likelihoods(spins, state.rules, priors.win_cells(machine.signal), priors.sizes)
        )
    by_tick = [state.flip_shares[flip_bin(f, episode.cutoff)] for f in range(episode.cutoff + 1)]
    prior = dict(enumerate(normalised(by_tick)))
    # No flip explains the past just as a flip at the cutoff does.
    pooled = drift(curves, {episode.cutoff: 1.0}), drift(curves, prior), shared(curves, prior)
    shares = state.short_changes if episode.is_short() else state.changes
    conditions = softmax(log_joints([each.log_evidence for each in pooled], shares))
    for condition, chance in enumerate(conditions):
        if chance > NEGLIGIBLE:
            for own, curve, cavity in zip(
                machines, curves, pooled[condition].cavities(), strict=True
            ):
                own.components.extend(
                    CellComponent(chance * weight, hypothesis, condition != STABLE, flips)
                    for hypothesis, weight, flips in curve.posterior(cavity, NEGLIGIBLE)
                )
    return EpisodeMixture(episode, conditions, machines)


def flip_bin(tick: int, cutoff: int) -> int:
    return FLIP_BINS * tick // (cutoff + 1)
