"""A mechanism, with everything that inference can work out before it sees an episode."""

from functools import cache, partial
from math import ceil, exp, fsum, hypot, log, sqrt
from typing import NamedTuple

from ..fast.tables import SpinTables
from ..mechanism import SIZES, Mechanism
from ..rule import Rule
from ..support.numerics import normalised, sigmoid
from .gaps import BIG, LoneSpin, Regime, Results, WinProcess, lone_spins
from .settings import LOGIT_STEP, MAX_SPREADS, MOST_STAND_INS, MOSTLY_KEPT, RARE

REGIMES = (-1, 0, 1)  # the values of Z
SIGNAL_SPREAD = sqrt(2 / 3)  # of a signal that is −1, 0 or 1, evenly


class Traits(NamedTuple):
    """All that is fixed about a machine under one hypothesis, but for its level."""

    kind: str
    rule: Rule
    size_sign: int  # 0 if the rule has no size lag
    strength: float
    usual_logit: float  # what the terms of the log add to z, on average


class Model:
    """Profiles, look-up tables, and processes for the gaps, the last built on first use."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.profiles = {
            (kind, regime): mechanism.profile(kind, regime)
            for kind in mechanism.payout_weights
            for regime in REGIMES
        }
        shares = normalised([share for _, share in mechanism.rules])
        self.rules = [(r, log(p)) for (r, _), p in zip(mechanism.rules, shares, strict=True)]
        self.shares = {rule: exp(log_share) for rule, log_share in self.rules}
        # log P(small | win) and log P(big | win); and log P(2, 5 or 20 | big)
        self.log_sizes = {key: (log(p.sizes[0]), log(p.big)) for key, p in self.profiles.items()}
        self.log_bigs = {
            kind: [log(p) for p in normalised(weights[BIG:])]
            for kind, weights in mechanism.payout_weights.items()
        }
        # A machine whose signal is not given has it as part of its offset.
        signal = fsum([effect.size for effect in mechanism.effects if effect.term == "signal"])
        self.spread_without_signal = hypot(mechanism.offset_spread, SIGNAL_SPREAD * signal)
        max_offset = MAX_SPREADS * self.spread_without_signal
        self.tables = SpinTables(self._reach(), max_offset, mechanism.hot_effect)
        self.has_new_rules = self.has_new_sizes = False  # often enough to keep hypotheses for
        if (chain := mechanism.chain) and normalised(chain.mean_jumps())[-1] > RARE:
            self.has_new_rules = True
            self.has_new_sizes = min(chain.keeps_size_lag, chain.keeps_size_sign) < MOSTLY_KEPT
        self.process = cache(self._process)
        self.lone_spins = cache(self._lone_spins)

    def _reach(self) -> float:
        """The largest logit that the terms can make, without the hot state and the offset."""
        mechanism = self.mechanism
        top_level = max(1, abs(mechanism.level_after)) * (1 + 2 * mechanism.strength_spread)
        top_level = max(top_level, SIZES[-1] * bool(mechanism.chain))
        terms = [
            abs(coefficient) * (top_level if effect.declaration.scales_rule else 1)
            for effect in mechanism.effects
            for coefficient in effect.coefficients
        ]
        intercept = max(abs(profile.intercept) for profile in self.profiles.values())
        return intercept + mechanism.strength * top_level + fsum(terms)

    def kinds(self, kind: str) -> list[str]:
        """The types that a machine may behave as: its own or, if the fit never saw it, a few."""
        known = self.mechanism.payout_weights
        if kind in known:
            return [kind]
        by_win_rate = sorted(known, key=lambda k: (round(self.profiles[k, 0].intercept, 6), k))
        return by_win_rate[:: ceil(len(known) / MOST_STAND_INS)]

    def long_run_process(self, traits: Traits, level: float, offset: float) -> WinProcess:
        """Long runs are costly, so they are worked out only for the level's sign."""
        moved = traits._replace(usual_logit=traits.usual_logit + offset)
        return self.process(moved, (level > 0) - (level < 0))

    def _process(self, traits: Traits, level: float) -> WinProcess:
        return WinProcess(traits.rule, partial(self._results, traits, level))

    def _results(self, traits: Traits, level: float, regime: Regime) -> Results:
        """A spin's chances, with the hot state averaged out."""
        kind, rule, size_sign, strength, usual_logit = traits
        profile = self.profiles[kind, regime.z(size_sign)]
        logit = profile.intercept + strength * level * rule.x(regime.holds) + usual_logit
        win = fsum([sigmoid(logit + hot * self.mechanism.hot_effect) for hot in (1, -1)]) / 2
        win = min(max(win, 1e-12), 1 - 1e-12)
        return 1 - win, win * profile.sizes[0], win * profile.big

    def _lone_spins(self, traits: Traits, level: float) -> list[LoneSpin]:
        low, high = (self.long_run_process(traits, level, u) for u in (-LOGIT_STEP, LOGIT_STEP))
        plain = self._results(traits._replace(rule=Rule(), size_sign=0), 0.0, Regime(False, False))
        return lone_spins(low, high, plain, min(abs(level), 1.0))


_latest: list[Model] = []


def model_of(mechanism: Mechanism) -> Model:
    """The model, built once for all the episodes that a process handles."""
    for model in _latest:
        if model.mechanism == mechanism:
            return model
    # Its own copy of the one part that a caller could edit in place
    weights = {kind: (*weights,) for kind, weights in mechanism.payout_weights.items()}
    _latest[:] = [model := Model(mechanism._replace(payout_weights=weights))]
    return model
