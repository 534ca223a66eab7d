"""The constants that the simulator plays. The forecaster has a record of its own."""

from math import fsum
from typing import Annotated, NamedTuple

from ..contest.limits import MAX_CUTOFF
from ..episode import PAYOUTS
from ..rule import Lag, Rule
from ..support.schema import Range

# The bounds lie far past any sensible world, and keep e^z finite.
Weight = Annotated[float, Range(1e-12, 1e6)]
Size = Annotated[float, Range(0, 20)]
Effect = Annotated[float, Range(-20, 20)]
Fraction = Annotated[float, Range(0, 1)]
Ticks = Annotated[int, Range(0, MAX_CUTOFF)]
MOST_TERM_EFFECTS = 20

TERM_KEYS = {  # what each kind needs beside its effect; a cycle may also have a phase
    "cycle": {"period"},
    "won": {"lag"},
    "payout": {"lag", "at_least"},
    "losses": {"lag"},
    "peers": {"lag"},
    "partner": {"lag"},
}


class DrawnRule(NamedTuple):
    """A rule, and how often machines draw it relative to the others."""

    rule: Rule
    share: Weight = 1.0


class ExtraTerm(NamedTuple):
    """An extra term of z: its effect, times the feature that `Reel.feature` gives its kind."""

    kind: str
    effect: Effect
    lag: Lag | None = None
    at_least: Annotated[int, Range(1, max(PAYOUTS))] | None = None  # a payout
    period: Annotated[float, Range(2, 1e6)] | None = None  # in ticks
    phase: float | None = None  # in radians

    def check(self) -> None:
        if self.kind not in TERM_KEYS:
            raise ValueError(
                f"found the kind {self.kind!r}, expected one of: {', '.join(TERM_KEYS)}"
            )
        needed = {"kind", "effect", *TERM_KEYS[self.kind]}
        given = {key for key, value in self._asdict().items() if value is not None}
        if given - ({"phase"} if self.kind == "cycle" else set()) != needed:
            raise ValueError(
                f"expected a {self.kind} term to have just {', '.join(sorted(needed))}"
            )


class Constants(NamedTuple):
    """How a world's machines work.

    z = K·s·m(t)·X(t) + β·signal + δ·H(t) + λ·(peers(t) − 0.5) + u + any extra terms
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
    terms: tuple[ExtraTerm, ...] = ()
    strength_by_type: dict[str, Size] | None = None  # in place of `strength`
    strength_per_signal: Effect = 0.0  # times the signal, added to K
    strength_spread: Size = 0.0  # each machine adds its own draw to K, evenly within ± this
    changed_level: Annotated[float, Range(-2, 2)] = -1.0  # where a change takes m
    return_after: Ticks | None = None  # m is +1 again this long after a change starts
    flip_rate: Fraction = 0.0  # P(a machine flips by itself) at each tick
    new_rule: bool = False  # whether a change also draws another rule and a fresh sign

    def check(self) -> None:
        if not self.payout_weights or not self.rules:
            raise ValueError("expected at least one machine type and one rule")
        for name in ("change_lead", "flip_range"):
            if (ends := getattr(self, name)) and ends[0] > ends[1]:
                raise ValueError(f"expected {name} to rise")
        for kind in self.strength_by_type or ():
            if kind not in self.payout_weights:
                raise ValueError(f"strength_by_type names {kind!r}, but payout_weights does not")
        if self.new_rule and len({rule for rule, _ in self.rules}) < 2:
            raise ValueError("expected at least two different rules for new_rule to draw from")
        if fsum(abs(term.effect) for term in self.terms) > MOST_TERM_EFFECTS:
            raise ValueError(f"expected the terms' effects to total at most {MOST_TERM_EFFECTS}")
