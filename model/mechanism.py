"""The constants of a world: what the simulator plays forward and the joint model inverts."""

from typing import Annotated, NamedTuple

from .rule import Lag, Rule
from .support.numerics import normalised
from .support.schema import Range

# The bounds keep every logit within the codes of `joint/tables.py`.
WEIGHTS = Range(1e-12, 1e6)
STRENGTHS = Range(0, 8)
EFFECTS = Range(0, 3)
SIGNED_EFFECTS = Range(-3, 3)
PEER_EFFECTS = Range(-8, 8)
SWITCH_RATES = Range(1e-5, 0.5)
RAMPS = Range(0, 128)

Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, WEIGHTS]
PayoutWeights = tuple[Weight, Weight, Weight, Weight, Weight]


def payout_weights(*weights: float) -> PayoutWeights:
    """Five weights, scaled to sum to 1 and kept in bounds."""
    b0, b1, b2, b5, b20 = map(WEIGHTS.clamp, normalised(weights))
    return b0, b1, b2, b5, b20


class RuleShare(NamedTuple):
    """A rule, and how often machines draw it relative to the others."""

    rule: Rule
    share: Weight = 1.0


class Changes(NamedTuple):
    """One number for each way that an episode can go."""

    stable: Share
    drift: Share
    shared_change: Share

    def check(self) -> None:
        if not any(self):
            raise ValueError("expected a probability above 0")


class Mechanism(NamedTuple):
    """The constants of the win rule. A term whose constant is 0 is absent.

    z = K·s·m(t)·X(t) + β·signal + δ·H(t) + λ·(peers(t) − 0.5) + u
    weights of the payouts = (b0, b1·e^z, b2·e^(z+τ·Z), b5·e^(z+τ·Z), b20·e^(z+τ·Z))
    """

    payout_weights: dict[str, PayoutWeights]  # b, by type
    rules: tuple[RuleShare, ...] = (RuleShare(Rule()),)
    strength: Annotated[float, STRENGTHS] = 0.0  # K
    size_tilt: Annotated[float, EFFECTS] = 0.0  # τ
    signal_effect: Annotated[float, SIGNED_EFFECTS] = 0.0  # β
    hot_effect: Annotated[float, EFFECTS] = 0.0  # δ; never negative, so hot wins more
    switch_rate: Annotated[float, SWITCH_RATES] = 0.5  # P(H changes) at each tick
    peer_effect: Annotated[float, PEER_EFFECTS] = 0.0  # λ
    peer_lag: Lag = 1
    offset_spread: Annotated[float, EFFECTS] = 0.0  # the standard deviation of u
    # If set, u wanders: its correlation over n ticks is exp(-n / offset_memory).
    offset_memory: Annotated[float, Range(1, 1e6)] | None = None
    ramp: Annotated[int, RAMPS] = 0  # ticks over which a drifting m(t) falls
    flip_range: tuple[Share, Share] = (0.0, 1.0)  # flip times, as fractions of the cutoff
    changes: Changes = Changes(1.0, 0.0, 0.0)  # the prior for a full history
    short_changes: Changes = Changes(1.0, 0.0, 0.0)  # and for a short one

    def check(self) -> None:
        if not self.payout_weights or not self.rules:
            raise ValueError("expected at least one machine type and one rule")
        if self.flip_range[0] > self.flip_range[1]:
            raise ValueError("expected flip_range to rise")
