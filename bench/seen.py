"""Twists of kinds that no world has, which the model or its tests were designed with in view."""

from math import sin, tau

from model.episode import LOSS, PAYOUTS
from model.simulate.draws import Uniform, switching_signs
from model.simulate.reel import Floor, Reel


class Twisted(Reel):
    """A machine with a few draws of its own. The informed forecast is told all that they do."""

    def __init__(self, floor: Floor, flip: int | None, uniform: Uniform) -> None:
        super().__init__(floor, flip, uniform)
        self.own, self.way = uniform(), 1 if uniform() < 0.5 else -1
        self.first: Twisted = next((r for r in floor.reels if isinstance(r, Twisted)), self)
        self.heat = 0.0  # δ·H, on the tick in play

    def spin(self, tick: int, heat: float, draw: float) -> None:
        self.heat = heat
        super().spin(tick, heat, draw)

    def drive(self, tick: int) -> float:
        return super().drive(tick) + self.extra(tick)

    def extra(self, tick: int) -> float:
        return 0.0

    def paid(self, tick: int) -> int:
        return PAYOUTS[self.outcomes.get(tick, LOSS)]


class Ageing(Twisted):
    """Each machine grows steadily looser or tighter, at its own pace."""

    def extra(self, tick: int) -> float:
        return 0.016 * (2 * self.own - 1) * (tick - 100)


class Lockdown(Twisted):
    """For four ticks after any machine pays 20, the whole floor is tight."""

    def extra(self, tick: int) -> float:
        recent = (r.outcomes[tick - lag] for r in self.floor.reels for lag in range(1, 5))
        return -1.3 * (PAYOUTS.index(20) in recent)


class Gated(Twisted):
    """The rule works at half strength while most of the other machines have just won."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick) * (0.5 if self.peers(tick - 1) > 0 else 1.0)


class Crossed(Twisted):
    """The signal helps steady machines, and hurts the others."""

    def extra(self, tick: int) -> float:
        return self.signal * (0.9 if self.kind == "steady" else -1.3)


class Resized(Twisted):
    """A change reverses the size regime along with the rule."""

    def tilt(self, tick: int) -> float:
        return super().tilt(tick) * (1 - 2 * self.progress(tick))


class Rivalry(Twisted):
    """Each machine follows one other, or does the opposite."""

    def extra(self, tick: int) -> float:
        others = [each for each in self.floor.reels if each is not self]
        return 0.55 * self.way * others[int(self.own * len(others))].won(tick - 2)


class Moody(Twisted):
    """The hot state helps half of the machines three times as much, and hurts the others."""

    def extra(self, tick: int) -> float:
        return 2 * self.way * self.heat


class Outliers(Twisted):
    """One machine in eight has a huge offset."""

    def extra(self, tick: int) -> float:
        return 2.0 * self.way * (self.own < 0.12)


class Lopsided(Twisted):
    """The rule works at half strength after both of its lags won."""

    def rule_term(self, tick: int) -> float:
        both = all(self.won(tick - lag) > 0 for lag in self.rule.lags)
        return super().rule_term(tick) * (0.5 if both else 1.0)


class Stampede(Twisted):
    """It helps if nearly all the peers won, or nearly none."""

    def extra(self, tick: int) -> float:
        return 1.3 * (abs(self.peers(tick - 1)) > 0.3)


class Kin(Twisted):
    """A machine follows the others of its type."""

    def extra(self, tick: int) -> float:
        kin = [each for each in self.floor.reels if each.kind == self.kind and each is not self]
        return 0.35 * sum(each.won(tick - 1) for each in kin)


class Budget(Twisted):
    """A machine is tight while its last 20 spins have paid over 24."""

    def extra(self, tick: int) -> float:
        return -0.9 * (sum(self.paid(tick - lag) for lag in range(1, 21)) > 24)


class Jump(Twisted):
    """A change also moves the machine's offset."""

    def extra(self, tick: int) -> float:
        return 1.2 * self.way * self.progress(tick)


class Fatigue(Twisted):
    """The rules weaken as the ticks go by."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick) * (1.2 - 0.0025 * max(tick, 0))


class HotSizes(Twisted):
    """Wins are bigger while the episode is hot."""

    def tilt(self, tick: int) -> float:
        return super().tilt(tick) + 1.5 * self.heat


class OwnTilt(Twisted):
    """Each machine has a size tilt of its own."""

    def tilt(self, tick: int) -> float:
        return super().tilt(tick) * 3 * self.own


class EpisodeOffset(Twisted):
    """Each episode is loose or tight."""

    def extra(self, tick: int) -> float:
        return 1.3 * self.first.way * self.first.own


class EpisodeTrend(Twisted):
    """Each episode grows steadily looser or tighter."""

    def extra(self, tick: int) -> float:
        return 0.009 * self.first.way * (tick - 110)


class EpisodeStrength(Twisted):
    """Each episode has a strength of its own."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick) * (0.55 + 0.9 * self.first.own)


class EpisodeCycle(Twisted):
    """Each episode has a cycle of its own."""

    def extra(self, tick: int) -> float:
        return 0.8 * self.first.way * sin(tau * tick / (10 + 30 * self.first.own))


class Neighbour(Twisted):
    """Each machine follows a parity of another's wins."""

    def extra(self, tick: int) -> float:
        other = self.floor.reels[self.floor.reels.index(self) - 1]
        return 0.5 * other.won(tick - 1) * other.won(tick - 2)


class OwnCycle(Twisted):
    """Each machine has a cycle of its own."""

    def extra(self, tick: int) -> float:
        return 0.8 * self.way * sin(tau * tick / (6 + 24 * self.own))


class OwnHeat(Twisted):
    """Each machine has a second hot state, of its own."""

    def __init__(self, floor: Floor, flip: int | None, uniform: Uniform) -> None:
        super().__init__(floor, flip, uniform)
        signs = switching_signs(self.way, 0.02, len(floor.ticks), uniform)
        self.states = dict(zip(floor.ticks, signs, strict=True))

    def extra(self, tick: int) -> float:
        return 0.6 * self.states[tick]


class Bankroll(Twisted):
    """A machine tightens as all that it has paid runs ahead of a stake of 1 a spin."""

    ahead = 0

    def extra(self, tick: int) -> float:
        self.ahead += self.paid(tick - 1) - 1 if tick > 0 else 0
        return -min(max(self.ahead / 40, -0.8), 0.8)


class Copycat(Twisted):
    """A machine's wins are bigger just after one other machine paid 2 or more."""

    def tilt(self, tick: int) -> float:
        others = [r for r in self.floor.reels if isinstance(r, Twisted) and r is not self]
        was_big = others[int(self.own * len(others))].paid(tick - 1) >= 2
        return super().tilt(tick) + (0.8 if was_big else -0.2)


class Shifts(Twisted):
    """The signal helps more for 30 ticks, then hurts for 30, in turns."""

    def extra(self, tick: int) -> float:
        return 0.6 * self.signal * (1 if tick // 30 % 2 else -1)


class Champion(Twisted):
    """The machine that paid most in the last six ticks is throttled."""

    def extra(self, tick: int) -> float:
        reels = [each for each in self.floor.reels if isinstance(each, Twisted)]
        best = max(reels, key=lambda each: sum(each.paid(tick - lag) for lag in range(1, 7)))
        return -1.3 * (best is self)


class Slip(Twisted):
    """After a payout of 5 or more at lag 3, the rule reads the spins of one tick earlier."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick - (self.paid(tick - 3) >= 5 and tick > 0))


class Holdouts(Twisted):
    """Four machines in ten sit a change out."""

    def progress(self, tick: int) -> float:
        return super().progress(tick) * (self.own > 0.4)


SEEN = {each.__name__.lower(): each for each in Twisted.__subclasses__()}
