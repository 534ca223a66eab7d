"""A default fit on twists of kinds that the forecaster was not built for.

They are a held-out test: tune nothing to them. Each is the adaptation round with one twist.
"""

from model.episode import PAYOUTS
from model.simulate.draws import Uniform
from model.simulate.reel import Floor, Reel
from model.simulate.worlds import ADAPTATION

from .twists import parse_arguments, print_trials


class Ageing(Reel):
    """Each machine grows steadily looser or tighter, at its own pace."""

    def __init__(self, floor: Floor, flip: int | None, uniform: Uniform) -> None:
        super().__init__(floor, flip, uniform)
        self.slope = 0.016 * (2 * uniform() - 1)

    def drive(self, tick: int) -> float:
        return super().drive(tick) + self.slope * (tick - 100)


class Lockdown(Reel):
    """For four ticks after any machine pays 20, the whole floor is tight."""

    def drive(self, tick: int) -> float:
        recent = (r.outcomes[tick - lag] for r in self.floor.reels for lag in range(1, 5))
        return super().drive(tick) - 1.3 * (PAYOUTS.index(20) in recent)


class Gated(Reel):
    """The rule works at half strength while most of the other machines have just won."""

    def rule_term(self, tick: int) -> float:
        return super().rule_term(tick) * (0.5 if self.peers(tick - 1) > 0 else 1.0)


class Crossed(Reel):
    """The signal helps steady machines, and hurts the others."""

    def drive(self, tick: int) -> float:
        return super().drive(tick) + self.signal * (0.9 if self.kind == "steady" else -1.3)


class Resized(Reel):
    """A change reverses the size regime along with the rule."""

    def tilt(self, tick: int) -> float:
        return super().tilt(tick) * (1 - 2 * self.progress(tick))


UNFORESEEN = {reel.__name__.lower(): reel for reel in (Ageing, Lockdown, Gated, Crossed, Resized)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, UNFORESEEN)
    print_trials("Unforeseen twists", arguments, lambda name: (ADAPTATION, UNFORESEEN[name]))
