"""The likelihood of a machine's spins under one rule, tick by tick, for either sign."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat
from math import fsum, log

from ..bits import members
from ..episode import MAX_LAG
from . import gaps
from .flip_times import ramp_ticks
from .flips import Hypothesis, both_signs
from .history import History
from .model import Model, Setting
from .screen import Suspect
from .series import indicator, mask, ones, whole_parts
from .tables import fixed, ramp_code, reader
from .window import Filtered

SIGNS = (1, -1)


class Candidate:
    """A suspect, worked out in full but for the hot state and the offset."""

    def __init__(self, model: Model, history: History, suspect: Suspect) -> None:
        self.model, self.history, self.suspect = model, history, suspect
        self.codes = self._codes()  # by the sign s·m, then tick
        self.gap_ticks = list(members(history.planes.counted ^ suspect.complete))

    def _codes(self) -> dict[int, Sequence[int]]:
        """The win rule, for every tick at once."""
        mechanism, history, suspect = self.model.mechanism, self.history, self.suspect
        one = ones(history.cutoff)
        x = 2 * indicator(suspect.holds) - one if suspect.rule.lags else 0
        after_big, otherwise = (
            self.model.profiles[suspect.kind, side * suspect.size_sign].intercept for side in SIGNS
        )
        # logit P(win) = intercept(Z) + β·signal + λ·(peers − 0.5) + K·s·m·X
        constant = mechanism.signal_effect * history.machine.signal - mechanism.peer_effect / 2
        rest = (
            fixed(otherwise + constant) * one
            + fixed(after_big - otherwise) * indicator(suspect.after_big)
            + fixed(mechanism.peer_effect / history.peer_total) * history.peer_wins
            + self.model.tables.origin(history.won, history.cutoff)
        )
        rule_term, complete = fixed(mechanism.strength) * x, mask(indicator(suspect.complete))
        return {s: whole_parts((rest + s * rule_term) & complete, history.cutoff) for s in SIGNS}

    def setting(self, sign: int) -> Setting:
        kind, rule, size_sign, *_ = self.suspect
        return Setting(kind, self.history.machine.signal, rule, size_sign, sign)

    def hypotheses(self) -> list[Hypothesis]:
        """One for each sign; without a rule, the sign is of no account."""
        plus, minus = map(self._log_likelihoods, SIGNS)
        log_prior = self.suspect.log_prior + self.suspect.size_log_likelihood + self._big_sizes()
        if self.suspect.rule.lags:
            return both_signs(log_prior, plus, minus, self._ramp_rows)
        return both_signs(log_prior + log(2), plus, minus, self._ramp_rows)[:1]

    def _log_likelihoods(self, sign: int) -> Sequence[float]:
        tabulated = reader(self.codes[sign])(self.model.tables.either)
        if not self.gap_ticks:
            return tabulated
        by_tick, results = list(tabulated), self.history.results
        lone = [spin.log_likelihood for spin in self.model.lone_spins(self.setting(sign))]
        for tick in self.gap_ticks:
            by_tick[tick] = lone[results[tick]]
        return by_tick

    def _big_sizes(self) -> float:
        """log P(2, 5 or 20 | big win), over all big wins. Only the type matters to it."""
        profile, spins = self.model.profiles[self.suspect.kind, 0], self.history.machine.spins
        shares = enumerate(profile.sizes[1:], start=gaps.BIG)
        return fsum([spins.count(outcome, MAX_LAG) * log(p / profile.big) for outcome, p in shares])

    def _ramp_rows(self, sign: int, ramp: int, ticks: range) -> Iterable[Sequence[float]]:
        before, after = (self.codes[s][ticks.start : ticks.stop] for s in (sign, -sign))
        return map(self.model.tables.ramp_row, repeat(ramp), before, after)

    def path(self, sign: int, flip: int, ramp: int) -> Sequence[int]:
        """The codes of a machine that starts with `sign`, and flips at tick `flip`."""
        before, after = self.codes[sign], self.codes[-sign]
        codes = array("H", before[:flip]) + array("H", after[flip:])
        for place, tick in enumerate(ramp_ticks(flip, ramp)):
            if 0 <= tick < len(codes):
                codes[tick] = ramp_code(before[tick], after[tick], place, ramp)
        return codes

    def gap_spins(self, sign: int, flip: int) -> list[tuple[int, gaps.LoneSpin]]:
        """Its spins with unseen lags, each taken on its own, and their ticks."""
        if not self.gap_ticks:
            return []
        before, after = (self.model.lone_spins(self.setting(s)) for s in (sign, -sign))
        results = self.history.results
        return [(t, (before if t < flip else after)[results[t]]) for t in self.gap_ticks]

    def filtered(self, sign: int, flip: int, ticks: range) -> Filtered:
        """Some of its ticks, with the unseen ones summed out. Their numbers restart at 0."""
        before, after = (self.model.chain(self.setting(s)) for s in (sign, -sign))
        results = self.history.results[ticks.start : ticks.stop]
        return gaps.forward(before, after, flip - ticks.start, results)
