"""What the Beta-Binomial mixture learns."""

from typing import Annotated, NamedTuple

from ...episode import Machine
from ...mechanism import RuleShare, Weight
from ...rule import Lag
from ...support.schema import Range
from ...words import rule_in_words
from ..baselines import SIGNALS, PayoutCounts
from .beta import Beta

SHIFTS = Range(-8, 8)  # of a logit: odds of 3,000 to 1 either way
FLIP_BINS = 20  # each a twentieth of a history: a fit sees only some dozens of flipped episodes

ChangeShares = tuple[Weight, Weight, Weight]  # stable, drift and shared change


class CellPriors(NamedTuple):
    """Priors on a rate, where a rule sorts spins into a first and a second cell."""

    high: Beta
    low: Beta
    first_high: Beta  # for spins that gaps leave in neither cell, if the first is the high one
    second_high: Beta  # the same, if the second is
    plain: Beta  # with no rule


class TypePriors(NamedTuple):
    """The priors for one type of machine."""

    wins: tuple[CellPriors, CellPriors, CellPriors]  # on P(win), by signal
    sizes: CellPriors  # on P(2 or more | win)
    size_shift: Annotated[float, SHIFTS]  # what the high size cell adds to the logit of a win

    def win_cells(self, signal: int) -> CellPriors:
        return self.wins[SIGNALS.index(signal)]


class PeerNudge(NamedTuple):
    """The constants of the peer nudge, which is added to the logit of a win."""

    lag: Lag = 1
    effect: Annotated[float, SHIFTS] = 0.0  # per share of the peers that won at that lag
    luck: Annotated[float, SHIFTS] = 0.0  # the part of the episode's recent luck that lasts


class BetaBinomialState(NamedTuple):
    """The empirical-Bayes priors. Shares are relative."""

    rules: tuple[RuleShare, ...]
    changes: ChangeShares
    short_changes: ChangeShares  # for a short history
    flip_shares: tuple[Weight, ...]  # a histogram of flip ticks, from 0 to the cutoff
    peers: PeerNudge
    types: dict[str, TypePriors]
    other_types: TypePriors
    payouts: PayoutCounts  # splits a big win among 2, 5 and 20

    def check(self) -> None:
        if len(self.flip_shares) != FLIP_BINS:
            raise ValueError(f"expected {FLIP_BINS} flip_shares")
        if not self.rules:
            raise ValueError("expected at least one rule, if only the empty one")

    def priors(self, machine: Machine) -> TypePriors:
        return self.types.get(machine.kind, self.other_types)


def describe(state: BetaBinomialState) -> list[str]:
    """What the state holds, in plain lines."""
    lines = [
        f"{share:.0%} of machines follow {rule_in_words(rule)}." for rule, share in state.rules
    ]
    if any(rule.lags for rule, _ in state.rules):
        stable, drift, shared = state.changes
        lines.append(
            f"Of full histories, {stable:.0%} have no flip, {drift:.0%} one per machine"
            f" and {shared:.0%} a shared one."
        )
        for kind, priors in state.types.items():
            cells = priors.win_cells(0)
            lines.append(
                f"At signal 0, type {kind} wins {cells.high.mean:.0%} in its hot cell"
                f" and {cells.low.mean:.0%} in its cold one."
            )
    lag, effect, luck = state.peers
    peers = f"Peers' wins at lag {lag} move the logit by {effect:+.2f}."
    lines.append(peers if effect else "Peers' wins have no clear effect at any one lag.")
    return [*lines, f"An episode's recent luck carries over with a weight of {luck:.2f}."]
