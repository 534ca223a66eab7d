"""One machine in play: what it draws at the start, and the win rule of each spin."""

from bisect import bisect
from collections import Counter
from math import exp, fsum, sin, tau
from typing import NamedTuple

from ..episode import LOSS, PAYOUTS, Forecast
from ..rule import MAX_REACH, Rule
from .constants import Constants, ExtraTerm
from .draws import Uniform, normal_path, pick, pick_by_share, switching_signs

BIG_WIN = PAYOUTS.index(2)  # this outcome and those above it set Z to +1
SIGNS = (-1, 1)


class Floor(NamedTuple):
    """What the machines of an episode share."""

    mechanism: Constants
    machines: int
    ticks: range  # the warm-up, which is negative, then the log and the cutoff
    ramp: int  # how long a change takes in this episode
    reels: list["Reel"]
    winners: Counter[int]  # how many machines won, by tick


class MachineTruth(NamedTuple):
    """What a forecaster cannot see of one machine. Series run from tick 0 to the cutoff."""

    rule: Rule
    sign: int  # s
    size_sign: int
    flip: int | None  # the first tick after an abrupt flip, or the middle of a ramp
    offset: float  # u, at the cutoff
    strength: float  # K
    later_rule: Rule  # after a change
    later_sign: int  # which `changed_level` multiplies
    partner: int | None  # its place in the episode
    random_signs: tuple[int, ...]  # −1 after an odd number of random flips
    drives: tuple[float, ...]  # z − δ·H − u
    tilts: tuple[float, ...]  # τ·Z


class Reel:
    """The next machine of a floor. A world draws nothing for a twist that it does not have."""

    def __init__(self, floor: Floor, flip: int | None, uniform: Uniform) -> None:
        mechanism, length = floor.mechanism, len(floor.ticks)
        self.floor, self.mechanism, self.flip = floor, mechanism, flip
        self.kind = pick(sorted(mechanism.payout_weights), uniform)
        self.signal = pick((-1, 0, 1), uniform)
        self.rule = self.later_rule = pick_by_share(mechanism.rules, uniform)
        self.sign = self.later_sign = pick(SIGNS, uniform)
        self.size_sign = pick(SIGNS, uniform)
        offsets = normal_path(mechanism.offset_spread, mechanism.offset_memory, length, uniform)
        self.offsets = dict(zip(floor.ticks, offsets, strict=True))
        signs = switching_signs(1, mechanism.flip_rate, length, uniform)
        self.random_signs = dict(zip(floor.ticks, signs, strict=True))

        self.strength = (mechanism.strength_by_type or {}).get(self.kind, mechanism.strength)
        self.strength += mechanism.strength_per_signal * self.signal
        if mechanism.strength_spread:
            self.strength += mechanism.strength_spread * (2 * uniform() - 1)
        if mechanism.new_rule:
            others = [drawn for drawn in mechanism.rules if drawn.rule != self.rule]
            self.later_rule, self.later_sign = pick_by_share(others, uniform), pick(SIGNS, uniform)
        places = [place for place in range(floor.machines) if place != len(floor.reels)]
        has_partner = places and any(term.kind == "partner" for term in mechanism.terms)
        self.partner = pick(places, uniform) if has_partner else None

        first = floor.ticks.start
        self.outcomes = dict.fromkeys(range(first - MAX_REACH, first), LOSS)  # by tick
        self.drives: list[float] = []
        self.tilts: list[float] = []
        self.weights = self.base = mechanism.payout_weights[self.kind]

    def spin(self, tick: int, heat: float, draw: float) -> None:
        """Play one tick, given δ·H and a uniform draw."""
        drive, tilt = self.drive(tick), self.tilt(tick)
        win = exp(drive + heat + self.offsets[tick])
        big = win * exp(tilt)
        b0, b1, b2, b5, b20 = self.base
        self.weights = w0, w1, w2, w5, w20 = b0, b1 * win, b2 * big, b5 * big, b20 * big
        point = draw * (w0 + w1 + w2 + w5 + w20)
        self.outcomes[tick] = bisect((w0, w0 + w1, w0 + w1 + w2, w0 + w1 + w2 + w5), point)
        if point >= w0:
            self.floor.winners[tick] += 1
        if tick >= 0:
            self.drives.append(drive)
            self.tilts.append(tilt)

    def drive(self, tick: int) -> float:
        """All of z but the hot state and the offset."""
        mechanism = self.mechanism
        total = self.rule_term(tick) + mechanism.signal_effect * self.signal
        total += mechanism.peer_effect * self.peers(tick - mechanism.peer_lag)
        for term in mechanism.terms:
            total += term.effect * self.feature(term, tick)
        return total

    def tilt(self, tick: int) -> float:
        """τ·Z. The size regime outlasts any change."""
        if not self.rule.size_lag:
            return 0.0
        was_big = self.outcomes[tick - self.rule.size_lag] >= BIG_WIN
        return self.mechanism.size_tilt * (self.size_sign if was_big else -self.size_sign)

    def rule_term(self, tick: int) -> float:
        """K·s·m·X. A change fades the first rule out, and the later one in at `changed_level`."""
        term: float = self.sign * self.x(self.rule, tick)
        if done := self.progress(tick):
            later = self.mechanism.changed_level * self.later_sign * self.x(self.later_rule, tick)
            term += done * (later - term)
        return self.strength * self.random_signs[tick] * term

    def x(self, rule: Rule, tick: int) -> int:
        cell = 0
        for lag in reversed(rule.lags):
            cell += cell + (self.outcomes[tick - lag] != LOSS)
        return rule.value(cell)

    def progress(self, tick: int) -> float:
        """How much of the machine's change has happened, from 0 to 1."""
        if self.flip is None:
            return 0.0
        ramp, undone_at = self.floor.ramp, self.mechanism.return_after
        age = tick - self.flip + ramp / 2
        if age < 0 or (undone_at is not None and age >= undone_at):
            return 0.0
        return age / ramp if age < ramp else 1.0

    def won(self, tick: int) -> int:
        return -1 if self.outcomes[tick] == LOSS else 1

    def peers(self, tick: int) -> float:
        """The share of the other machines that won, less a half."""
        others = self.floor.machines - 1
        winners = self.floor.winners[tick] - (self.outcomes[tick] != LOSS)
        return winners / others - 0.5 if others else 0.0

    def feature(self, term: ExtraTerm, tick: int) -> float:
        """What an extra term's effect multiplies."""
        lag = term.lag or 0
        match term.kind:
            case "cycle" if term.period:
                return sin(tau * tick / term.period + (term.phase or 0))
            case "won":
                return self.won(tick - lag)
            case "payout" if term.at_least:
                return PAYOUTS[self.outcomes[tick - lag]] >= term.at_least
            case "losses":
                return next((run for run in range(lag) if self.won(tick - 1 - run) > 0), lag)
            case "peers":
                return self.peers(tick - lag)
            case "partner":
                return 0 if self.partner is None else self.floor.reels[self.partner].won(tick - lag)
        raise ValueError(f"cannot play {term}")

    def forecast(self) -> Forecast:
        """The true probabilities of the latest spin."""
        return tuple(weight / fsum(self.weights) for weight in self.weights)

    def truth(self) -> MachineTruth:
        """Once the cutoff has been played."""
        ticks = range(self.floor.ticks.stop)
        return MachineTruth(
            self.rule,
            self.sign,
            self.size_sign,
            self.flip,
            self.offsets[ticks[-1]],
            self.strength,
            self.later_rule,
            self.later_sign,
            self.partner,
            tuple(self.random_signs[tick] for tick in ticks),
            tuple(self.drives),
            tuple(self.tilts),
        )
