"""What a machine's spins say about the hot state and about its offset, along one path."""

from collections.abc import Sequence
from math import fsum
from operator import mul

from ..fast.tables import Spins
from . import offsets
from .change_model import Path
from .hypothesis import RuleHypothesis
from .offsets import Offset, Quadratic, block_sums


class PathLikelihood:
    """The spins at a guess of the offset, at first 0. Lone spins speak only of the offset."""

    def __init__(self, hypotheses: Sequence[RuleHypothesis], path: Path) -> None:
        self.path, self.history = path, hypotheses[0].history
        self.segments = [(hypotheses[each.hypothesis], each) for each in path.segments]
        self.memory, steps = self.history.model.mechanism.offset_memory, self.history.timeline.steps
        self.block = offsets.block_length(steps, self.memory)
        blocks = max(-(-steps // self.block), 1)
        self.lone_scores, self.lone_informations = [0.0] * blocks, [0.0] * blocks
        for hypothesis, segment in self.segments:
            for _, step, spin in hypothesis.lone_spins(segment):
                self.lone_scores[step // self.block] += spin.score
                self.lone_informations[step // self.block] += spin.information
        parts = [
            (hypothesis.spins(each.level), each.start, each.stop)
            for hypothesis, each in self.segments
        ]
        self.spins = self._at_zero = Spins.spliced(parts)
        self.guesses = self.variances = [0.0] * blocks

    def move_to(self, offset: Offset) -> None:
        """Take a posterior's means as the guesses."""
        self.spins, self.guesses = self._at_zero.shifted(offset.means, self.block)
        self.variances = offset.variances

    def offset(self, hot: Sequence[float]) -> Offset:
        """The offset's posterior, given P(hot) at each step."""
        spins, shape = self.spins, (self.block, len(self.guesses))
        if_cold = block_sums(spins.cold_residuals(), *shape)
        for_heat = block_sums(map(mul, hot, spins.win_gaps()), *shape)
        informations = block_sums(spins.variances(), *shape)
        skews = block_sums(spins.skews(), *shape) if any(self.variances) else self.variances
        quadratics = []
        for n, (guess, variance) in enumerate(zip(self.guesses, self.variances, strict=True)):
            # Σ_t won − E P(win). Averaged over u too, it leads to u's mean, not its mode.
            score = if_cold[n] - for_heat[n] - variance * skews[n] / 2
            score += self.lone_scores[n] - guess * self.lone_informations[n]
            quadratics.append(Quadratic(guess, score, informations[n] + self.lone_informations[n]))
        return offsets.laplace(quadratics, self.history.offset_spread, self.memory)

    def residuals(self, hot: Sequence[float]) -> list[float]:
        """won − E P(win) at each step, over the hot state and the offset."""
        spins, half = self.spins, fsum(self.variances) / len(self.variances) / 2
        steps = zip(spins.cold_residuals(), hot, spins.win_gaps(), spins.skews(), strict=True)
        return [if_cold - p * gap - half * skew for if_cold, p, gap, skew in steps]

    def size_counts(self) -> dict[int, tuple[int, int]]:
        """The small and big wins among the complete spins, by the size regime Z."""
        counts: dict[int, tuple[int, int]] = {}
        for hypothesis, segment in self.segments:
            for side, (small, big) in hypothesis.size_counts(segment.start, segment.stop).items():
                smalls, bigs = counts.get(regime := side * hypothesis.traits.size_sign, (0, 0))
                counts[regime] = smalls + small, bigs + big
        return counts

    def cold_gain(self) -> float:
        """What the log-likelihood gains from the guess, and from being cold throughout."""
        return (
            self.spins.cold_log_likelihood()
            + self._lone_gain()
            - fsum(self._at_zero.log_likelihoods())
        )

    def log_likelihood(self) -> float:
        """log P(path's last hypothesis, spins | path, the guess), with the hot state unknown."""
        last, _ = self.segments[-1]
        lone = [
            spin.log_likelihood for h, each in self.segments for _, _, spin in h.lone_spins(each)
        ]
        wins = fsum(self.spins.log_likelihoods()) + fsum(lone) + self._lone_gain()
        return last.log_prior + last.size_log_likelihood + wins

    def _lone_gain(self) -> float:
        parts = zip(self.guesses, self.lone_scores, self.lone_informations, strict=True)
        return fsum([u * (score - u * information / 2) for u, score, information in parts])

    def gap_correction(self) -> float:
        """See `RuleHypothesis.gap_correction`. A path that changes its rule goes without."""
        first, *others = {hypothesis for hypothesis, _ in self.segments}
        return 0.0 if others else first.gap_correction(self.path.segments)
