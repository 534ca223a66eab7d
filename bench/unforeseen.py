"""A default fit on twists of kinds that the forecaster was not built for.

Each is the adaptation round with one twist. The five here are a held-out test: tune nothing to
them. Those of `seen.py` run too, by name or as `seen`.
"""

from model.simulate.reel import Reel
from model.simulate.worlds import ADAPTATION

from .seen import SEEN, Twisted
from .twists import parse_arguments, print_trials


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


HELD_OUT = {each.__name__.lower(): each for each in (Bankroll, Copycat, Shifts, Champion, Slip)}
REELS: dict[str, type[Reel]] = {**SEEN, **HELD_OUT}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, HELD_OUT)
    if arguments.worlds == ["seen"]:
        arguments.worlds = list(SEEN)
    print_trials("Unforeseen twists", arguments, lambda name: (ADAPTATION, REELS[name]))
