"""A default fit on twists of kinds that the forecaster was not built for.

Each is the adaptation round with one twist. The five here are a held-out test: tune nothing to
them. Those of `seen.py` run too, by name or as `seen`.
"""

from collections.abc import Callable
from math import log

from model.episode import Forecast
from model.rule import Rule
from model.simulate.reel import Reel
from model.simulate.worlds import ADAPTATION

from .seen import SEEN, Twisted
from .twists import parse_arguments, print_trials


class Retooled(Twisted):
    """A change also gives the machine another type's win rate and share of big wins."""

    def extra(self, tick: int) -> float:
        return self.shift(tick, lambda weights: weights[1] / weights[0])

    def tilt(self, tick: int) -> float:
        return super().tilt(tick) + self.shift(tick, lambda weights: sum(weights[2:]) / weights[1])

    def shift(self, tick: int, odds: Callable[[Forecast], float]) -> float:
        kinds = sorted(weights := self.mechanism.payout_weights)
        other = weights[kinds[kinds.index(self.kind) - 1]]
        return log(odds(other) / odds(self.base)) * (self.progress(tick) > 0.5)


class HighRoller(Twisted):
    """The rule reads whether its lags paid 2 or more, not whether they won."""

    def x(self, rule: Rule, tick: int) -> int:
        first, second = (self.paid(tick - lag) >= 2 for lag in rule.lags)
        return 1 if first == second else -1


class Entangled(Twisted):
    """The rule's second lag is read from the machine next door."""

    def x(self, rule: Rule, tick: int) -> int:
        (first, second), reels = rule.lags, self.floor.reels
        return self.won(tick - first) * reels[reels.index(self) - 1].won(tick - second)


class Curfew(Twisted):
    """An episode's rules rest for 6 ticks in every 40, at a time of its own."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick) * ((tick + 40 * self.first.own) % 40 >= 6)


class Jolted(Twisted):
    """Each payout of 20 reverses the machine's rule."""

    def rule_term(self, tick: int) -> float:
        self.way *= -1 if self.paid(tick - 1) == 20 else 1
        return self.way * super().rule_term(tick)


HELD_OUT = {
    each.__name__.lower(): each for each in (Retooled, HighRoller, Entangled, Curfew, Jolted)
}
REELS: dict[str, type[Reel]] = {**SEEN, **HELD_OUT}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, HELD_OUT)
    if arguments.worlds == ["seen"]:
        arguments.worlds = list(SEEN)
    print_trials("Unforeseen twists", arguments, lambda name: (ADAPTATION, REELS[name]))
