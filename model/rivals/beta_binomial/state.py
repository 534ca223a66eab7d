"""What the Beta-Binomial mixture learns."""

from typing import Annotated, NamedTuple

from ...episode import Machine
from ...mechanism import Weight
from ...rule import Lag
from ...schema import Range
from .. import baselines
from ..mining import Pattern
from .beta import Beta

SHIFTS = Range(-8, 8)
FLIP_BINS = 20


class Cells(NamedTuple):
    """Priors on a rate in the two cells of a pattern, and where the cell is not known."""

    high: Beta
    low: Beta
    plain: Beta


class Priors(NamedTuple):
    """The priors for one type of machine."""

    wins: tuple[Cells, Cells, Cells]  # on P(win), by signal
    sizes: Cells  # on P(2 or more | win)
    size_shift: Annotated[float, SHIFTS]  # what the high size cell adds to the logit of a win

    def win_cells(self, signal: int) -> Cells:
        return self.wins[baselines.SIGNALS.index(signal)]


class PatternShare(NamedTuple):
    pattern: Pattern
    share: Weight


class State(NamedTuple):
    """The empirical-Bayes priors. Shares are relative."""

    patterns: tuple[PatternShare, ...]
    no_pattern: Weight
    changes: tuple[Weight, Weight, Weight]  # no flip, a flip per machine, one shared flip
    flip_shares: tuple[Weight, ...]  # a histogram of flip ticks, from 0 to the cutoff
    peer_lag: Lag
    peer_nudge: Annotated[float, SHIFTS]  # the logit of a win, per share of peers that won
    types: dict[str, Priors]
    other_types: Priors
    payouts: baselines.State  # splits a big win among 2, 5 and 20

    def check(self) -> None:
        if len(self.flip_shares) != FLIP_BINS:
            raise ValueError(f"expected {FLIP_BINS} flip_shares")

    def priors(self, machine: Machine) -> Priors:
        return self.types.get(machine.kind, self.other_types)


def describe(state: State) -> list[str]:
    """What the state holds, in plain lines."""
    lines = [
        f"{share:.0%} of machines follow {pattern.words()}." for pattern, share in state.patterns
    ]
    lines.append(f"{state.no_pattern:.0%} of machines follow no lag pair.")
    if state.patterns:
        lines.append(
            "Episodes: {:.0%} stable, {:.0%} with a flip per machine, {:.0%} with a shared flip.".format(
                *state.changes
            )
        )
        for kind, priors in state.types.items():
            high, low, _ = (prior.mean for prior in priors.win_cells(0))
            lines.append(
                f"Type {kind} wins {high:.0%} in its hot cell and {low:.0%} in its cold one, at signal 0."
            )
    peers = f"Peers' wins at lag {state.peer_lag} move the logit by {state.peer_nudge:+.2f}."
    return [*lines, peers if state.peer_nudge else "Peers have no clear effect."]
