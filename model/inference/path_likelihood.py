"""What a machine's spins say about the hot state and about its offset, along one path."""

from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from math import fsum
from operator import mul

from ..episode import Forecast
from ..fast.columns import VALUES
from ..fast.tables import Spins, Totals
from ..support.numerics import sigmoid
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
        parts = []
        for hypothesis, (start, stop, _, level, _) in self.segments:
            parts.append(hypothesis.spins(level).part(start, stop))
            lone = hypothesis.lone_spins(level, start, stop)
            for block, spins in groupby(lone, key=lambda each: each[1] // self.block):
                together = zip(self.lone[block], *[spin for _, _, spin in spins], strict=True)
                self.lone[block] = LoneSpin(*map(fsum, together))
        self.spins = self._at_zero = reduce(Spins.then, parts)

    def move_to(self, means: list[float], variances: list[float]) -> None:
        """Take a posterior's means as the guesses."""
        self.spins = self._at_zero.shifted(means, self.block)
        self.guesses, self.variances = means, variances

    @property
    def totals(self) -> list[Totals]:
        """By block."""
        return self.spins.totals(self.block)

    def offset(self, hot: Sequence[float]) -> Offset:
        """The offset's posterior, given P(hot) at each step."""
        for_heat = block_sums(map(mul, hot, self.spins.win_gaps()), self.block, len(self.guesses))
        blocks = zip(self.totals, for_heat, self.lone, self.guesses, self.variances, strict=True)
        quadratics = []
        for spins, heat, lone, guess, variance in blocks:
            # Σ_t won − E P(win). Averaged over u too, it leads to u's mean, not its mode.
            score = spins.cold_residual - heat - variance * spins.skew / 2
            score += lone.score - guess * lone.information
            quadratics.append(Quadratic(guess, score, spins.variance + lone.information))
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
        cold = fsum([each.cold_log_likelihood for each in self.totals])
        blocks = zip(self._at_zero.totals(self.block), self.lone, strict=True)
        at_zero = [spins.log_likelihood + lone.log_likelihood for spins, lone in blocks]
        return cold + self._lone() - fsum(at_zero)

    def log_likelihood(self) -> float:
        """log P(the wins and losses | path, the guess), hot or cold alike."""
        return fsum([each.log_likelihood for each in self.totals]) + self._lone()

    def _lone(self) -> float:
        """The lone spins' log-likelihood at the guess."""
        return fsum(map(LoneSpin.at, self.lone, self.guesses))

    def rough_forecast(self) -> Forecast:
        """At the usual logit. The next spin's lags must have been seen."""
        (hypothesis, last), profiles = self.segments[-1], self.history.model.profiles
        kind, _, size_sign, strength, usual = hypothesis.traits
        x, side = VALUES[hypothesis.seen.x[-1]], round(VALUES[hypothesis.seen.side[-1]])
        profile = profiles[kind, size_sign * side]
        return profile.payouts(sigmoid(profile.intercept + strength * last.level * x + usual))

    def gap_correction(self) -> float:
        """See `gap_filter.gap_correction`. A path that changes its rule goes without."""
        first, *others = {hypothesis for hypothesis, _ in self.segments}
        return 0.0 if others else gap_correction(first, self.path.segments, self.guesses[-1])
