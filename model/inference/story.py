"""One account of a machine's spins, and what it implies for the next."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import fsum, log, sqrt
from typing import NamedTuple

from ..bits import rule_holds, with_lags_seen
from ..episode import Forecast
from ..support.numerics import blend, dot, sigmoid
from .candidate import Candidate
from .flip_times import ByFlip, direction
from .flips import DRIFT
from .gaps import HIDDEN, Regime
from .win_rule import Profile, terms
from .window import CELLS

RECENT_TICKS = 48  # what is filtered, to learn about unseen spins just before the cutoff
# Three-point Gauss-Hermite quadrature: (standard deviations from the mean, weight)
NORMAL_NODES = ((-sqrt(3), 1 / 6), (0.0, 2 / 3), (sqrt(3), 1 / 6))


class Situation(NamedTuple):
    """One way that things may stand at the cutoff."""

    probability: float
    pattern: float  # s·m·X
    profile: Profile


class Story:
    """A machine's rule and both signs, under one condition."""

    def __init__(self, candidate: Candidate, sign: int, condition: int, flip: ByFlip) -> None:
        self.candidate = candidate
        self.sign = sign  # s, before any flip
        self.condition = condition  # flips.STABLE, DRIFT or SHARED
        self.flip = flip  # P(flip at f | this story, spins); empty if stable
        self.ramp = candidate.model.mechanism.ramp if condition == DRIFT else 0
        never = candidate.history.cutoff + 1
        self.likeliest_flip = max(flip, key=flip.__getitem__, default=never)

    def codes(self) -> Sequence[int]:
        """Each spin's code, at the likeliest flip time."""
        return self.candidate.path(self.sign, self.likeliest_flip, self.ramp)

    def gap_correction(self) -> float:
        """What the log-likelihood gains when unseen spins are summed out properly."""
        candidate, flip = self.candidate, self.likeliest_flip
        if not (rough := candidate.gap_spins(self.sign, flip)):
            return 0.0
        exact = candidate.filtered(self.sign, flip, range(candidate.gap_ticks[-1] + 1)).chances
        return fsum([log(exact[tick]) - spin.log_likelihood for tick, spin in rough])

    def forecast(self, hot: float, offset: float, offset_variance: float) -> Forecast:
        """P(payout | story), averaged over the situation, the hot state and the offset."""
        mechanism, history = self.candidate.model.mechanism, self.candidate.history
        weights, nudges = [], []
        for state, chance in ((1, hot), (-1, 1 - hot)):
            for node, weight in NORMAL_NODES:
                weights.append(chance * weight)
                nudges.append(state * mechanism.hot_effect + node * sqrt(offset_variance))
        forecasts = []
        for _, pattern, profile in self.situations:
            z = terms(mechanism, pattern, history.machine.signal, 0, history.next_peers, offset)
            logit = profile.intercept + fsum(z)
            forecasts.append(profile.payouts(dot(weights, [sigmoid(logit + n) for n in nudges])))
        return tuple(blend([each.probability for each in self.situations], forecasts))

    @cached_property
    def situations(self) -> list[Situation]:
        """The distribution of s·m·X and of the size regime, at the cutoff."""
        kind, rule, size_sign, *_ = self.candidate.suspect
        return [
            Situation(
                probability * chance,
                self.sign * m * rule.x(regime.holds),
                self.candidate.model.profiles[kind, regime.z(size_sign)],
            )
            for regime, probability in self._regimes()
            for m, chance in self._directions().items()
        ]

    def _directions(self) -> dict[float, float]:
        """The distribution of m at the cutoff."""
        cutoff = self.candidate.history.cutoff
        if not self.flip or max(self.flip) + self.ramp <= cutoff:
            return {direction(cutoff, self.likeliest_flip, self.ramp): 1.0}
        directions: dict[float, float] = defaultdict(float)
        for flip, probability in self.flip.items():
            directions[direction(cutoff, flip, self.ramp)] += probability
        return directions

    def _regimes(self) -> list[tuple[Regime, float]]:
        """The regime at the cutoff: plain to see, unless one of the rule's lags is in a gap."""
        candidate, history = self.candidate, self.candidate.history
        rule, cutoff, (seen, won, _) = candidate.suspect.rule, history.cutoff, history.planes
        if with_lags_seen(next_tick := 1 << cutoff, seen, rule.inputs):
            after_big = history.planes.after_big(next_tick, rule.size_lag)
            return [(Regime(bool(rule_holds(rule, won, next_tick)), bool(after_big)), 1.0)]
        recent = range(max(cutoff - RECENT_TICKS, 0), cutoff)
        window = candidate.filtered(self.sign, self.likeliest_flip, recent).window
        size_tick = cutoff - (rule.size_lag or 0)
        size_spin = history.results[size_tick] if 0 <= size_tick < cutoff else HIDDEN
        chain = candidate.model.chain(candidate.setting(self.sign))
        return [
            (regime, mass * chance)
            for cell, mass in zip(CELLS, window.cells(), strict=True)
            for regime, chance in chain.regimes(cell, size_spin)
            if mass * chance
        ]
