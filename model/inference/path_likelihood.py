"""What a machine's spins say about the hot state and about its offset, along one path."""

from collections.abc import Sequence
from itertools import groupby
from math import fsum
from operator import mul

from ..fast.tables import Spins
from . import offsets
from .change_model import Path
from .gap_filter import gap_correction
from .gaps import LoneSpin
from .hypothesis import RuleHypothesis
from .offsets import Offset, Quadratic, block_sums

NO_SPIN = LoneSpin(0.0, 0.0, 0.0)


class PathLikelihood:
    """The spins at a guess of the offset, at first 0. Lone spins speak only of the offset."""

    def __init__(self, hypotheses: Sequence[RuleHypothesis], path: Path) -> None:
        self.path, self.history = path, hypotheses[0].history
        self.segments = [(hypotheses[each.hypothesis], each) for each in path.segments]
        self.memory, steps = self.history.model.mechanism.offset_memory, self.history.timeline.steps
        self.block = offsets.block_length(steps, self.memory)
        blocks = max(-(-steps // self.block), 1)
        self.guesses = self.variances = [0.0] * blocks
        self.lone = [NO_SPIN] * blocks  # each block's lone spins, as one
        parts, logs = [], []
        for hypothesis, segment in self.segments:
            start, stop, _, level, _ = segment
            parts.append((hypothesis.spins(level), start, stop))
            logs.append(hypothesis.prefix(level)[stop] - hypothesis.prefix(level)[start])
            lone = hypothesis.lone_spins(segment)
            for block, spins in groupby(lone, key=lambda each: each[1] // self.block):
                together = zip(self.lone[block], *[spin for _, _, spin in spins], strict=True)
                self.lone[block] = LoneSpin(*map(fsum, together))
        self.spins = self._at_zero = Spins.spliced(parts)
        self._log_likelihood_at_zero = fsum(logs)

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
            score += self.lone[n].score - guess * self.lone[n].information
            quadratics.append(Quadratic(guess, score, informations[n] + self.lone[n].information))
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
            for side, (small, big) in hypothesis.seen.size_counts(*segment[:2]).items():
                smalls, bigs = counts.get(regime := side * hypothesis.traits.size_sign, (0, 0))
                counts[regime] = smalls + small, bigs + big
        return counts

    def cold_gain(self) -> float:
        """What the log-likelihood gains from the guess, and from being cold throughout."""
        return self.spins.cold_log_likelihood() + self._lone() - self._log_likelihood_at_zero

    def log_likelihood(self) -> float:
        """About log P(path's first hypothesis, spins | path, the guess), hot or cold alike."""
        (first, _), wins = self.segments[0], fsum(self.spins.log_likelihoods()) + self._lone()
        sizes = max([hypothesis.size_log_likelihood for hypothesis, _ in self.segments])
        return first.log_prior + sizes + wins

    def _lone(self) -> float:
        """The lone spins' log-likelihood at the guess."""
        return fsum(map(LoneSpin.at, self.lone, self.guesses))

    def gap_correction(self) -> float:
        """See `gap_filter.gap_correction`. A path that changes its rule goes without."""
        first, *others = {hypothesis for hypothesis, _ in self.segments}
        return 0.0 if others else gap_correction(first, self.path.segments, self.guesses[-1])
