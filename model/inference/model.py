"""A mechanism, with everything that inference can work out before it sees an episode."""

from functools import cache, partial
from math import ceil, fsum, log
from typing import NamedTuple

from ..mechanism import Mechanism
from ..rule import Rule
from ..support.numerics import normalised, sigmoid
from .gaps import Chain, LoneSpin, Regime, Results, lone_spins
from .offset import MAX_SPREADS
from .tables import SpinTables
from .win_rule import profiles, terms

MOST_STAND_INS = 6
GAP_STEP = 0.25  # the offsets, ±, between which a long-run rate's slope is taken


class Setting(NamedTuple):
    """All that is fixed about a machine between flips."""

    kind: str
    signal: int
    rule: Rule
    size_sign: int
    sign: int  # s·m


class Model:
    """Profiles, look-up tables, and chains for the gaps, the last built on first use."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.profiles = profiles(mechanism)
        self.log_sizes = {key: (log(p.sizes[0]), log(p.big)) for key, p in self.profiles.items()}
        shares = normalised([share for _, share in mechanism.rules])
        self.rules = [(r, log(p)) for (r, _), p in zip(mechanism.rules, shares, strict=True)]
        largest = terms(mechanism, pattern=1, signal=1, hot=0, peers=1, offset=0)
        reach = max(abs(p.intercept) for p in self.profiles.values()) + fsum(map(abs, largest))
        self.tables = SpinTables(reach, MAX_SPREADS * mechanism.offset_spread, mechanism.hot_effect)
        win_rates = [
            sigmoid(profile.intercept + mechanism.strength * x)
            for profile in self.profiles.values()
            for x in (-1, 1)
        ]
        self._usual_peers = fsum(win_rates) / len(win_rates)
        self.chain = cache(self._chain)
        self.lone_spins = cache(self._lone_spins)

    def kinds(self, kind: str) -> list[str]:
        """The types that a machine may behave as: its own or, if the fit never saw it, a few."""
        known = self.mechanism.payout_weights
        if kind in known:
            return [kind]
        by_win_rate = sorted(known, key=lambda k: (round(self.profiles[k, 0].intercept, 6), k))
        return by_win_rate[:: ceil(len(known) / MOST_STAND_INS)]

    def _chain(self, setting: Setting, offset: float = 0.0) -> Chain:
        return Chain(setting.rule, partial(self._results, setting, offset))

    def _results(self, setting: Setting, offset: float, regime: Regime) -> Results:
        """A spin's chances, with the hot state and the peers averaged out."""
        kind, signal, rule, size_sign, sign = setting
        profile = self.profiles[kind, regime.z(size_sign)]
        z = terms(self.mechanism, sign * rule.x(regime.holds), signal, 0, self._usual_peers, offset)
        logits = [profile.intercept + fsum(z) + h * self.mechanism.hot_effect for h in (1, -1)]
        win = fsum(map(sigmoid, logits)) / 2
        return max(1 - win, 1e-12), win * profile.sizes[0], win * profile.big

    def _lone_spins(self, setting: Setting) -> list[LoneSpin]:
        low, high = self._chain(setting, -GAP_STEP), self._chain(setting, GAP_STEP)
        plain = self._results(setting._replace(rule=Rule(), size_sign=0), 0.0, Regime(False, False))
        return lone_spins(low, high, GAP_STEP, plain)


_latest: list[Model] = []


def model_of(mechanism: Mechanism) -> Model:
    """The model, built once for all the episodes that a process handles."""
    for model in _latest:
        if model.mechanism == mechanism:
            return model
    _latest[:] = [model := Model(mechanism)]
    return model
