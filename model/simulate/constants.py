"""The constants that the simulator plays. The forecaster has a record of its own."""

from typing import Annotated, NamedTuple

from ..contest.limits import MAX_CUTOFF
from ..rule import Lag, Rule
from ..support.schema import Range

# The bounds lie far past any sensible world, and keep e^z finite.
Weight = Annotated[float, Range(1e-12, 1e6)]
Size = Annotated[float, Range(0, 20)]
Effect = Annotated[float, Range(-20, 20)]
Fraction = Annotated[float, Range(0, 1)]
Ticks = Annotated[int, Range(0, MAX_CUTOFF)]


class DrawnRule(NamedTuple):
    """A rule, and how often machines draw it relative to the others."""

    rule: Rule
    share: Weight = 1.0


class Constants(NamedTuple):
    """How a world's machines work.

    z = K·s·m(t)·X(t) + β·signal + δ·H(t) + λ·(peers(t) − 0.5) + u
    weights of the payouts = (b0, b1·e^z, b2·e^(z+τ·Z), b5·e^(z+τ·Z), b20·e^(z+τ·Z))
    """

    payout_weights: dict[str, tuple[Weight, Weight, Weight, Weight, Weight]]  # b, by type
    rules: tuple[DrawnRule, ...]
    strength: Size  # K
    size_tilt: Size  # τ
    signal_effect: Effect  # β
    hot_effect: Size  # δ
    switch_rate: Fraction  # P(H changes) at each tick
    peer_effect: Effect  # λ
    peer_lag: Lag
    offset_spread: Size  # the standard deviation of u
    ramp: Ticks  # how long a drifting m(t) takes to fall
    change_lead: tuple[Ticks, Ticks]  # how long before the cutoff a change starts: least, most
    # If set, it replaces `change_lead`: the middle of a change, as fractions of the cutoff.
    flip_range: tuple[Fraction, Fraction] | None = None
    # If set, u wanders: its correlation over n ticks is exp(-n / offset_memory).
    offset_memory: Annotated[float, Range(1, 1e6)] | None = None

    def check(self) -> None:
        if not self.payout_weights or not self.rules:
            raise ValueError("expected at least one machine type and one rule")
        for name in ("change_lead", "flip_range"):
            if (ends := getattr(self, name)) and ends[0] > ends[1]:
                raise ValueError(f"expected {name} to rise")
