"""The joint model's parameters: what a fit learns, and inference is given."""

from collections.abc import Sequence
from math import hypot
from typing import Annotated, NamedTuple

from .episode import Episode, Machine
from .fast.columns import values
from .rule import MAX_REACH, Rule
from .support.numerics import dot, normalised
from .support.schema import Range
from .win_rule import CONSTANTS, TERMS, Profile, Search, Setting, Term, View, profile, views

WEIGHTS = Range(1e-12, 1e6)  # above 0, so that nothing is ever impossible
PERIODS = Range(2, 1e6)
SIZES = (0.0, 0.35, 0.7, 1.0, 1.35)  # of s·m in the chain; a machine's own K is known no finer
# Ticks before the cutoff, at which the chain's pace may differ
AGES = (4, 8, 16, 32, 56, 80, 112, 160)

Share = Annotated[float, Range(0, 1)]
Duration = Annotated[int, Range(1, 1e6)]  # in ticks
Weight = Annotated[float, WEIGHTS]
Weights = tuple[Weight, Weight, Weight, Weight, Weight]


def payout_weights(*weights: float) -> Weights:
    """Five weights, scaled to sum to 1 and kept in bounds."""
    b0, b1, b2, b5, b20 = map(WEIGHTS.clamp, normalised(weights))
    return b0, b1, b2, b5, b20


class RuleShare(NamedTuple):
    """A rule, and how often machines draw it relative to the others."""

    rule: Rule
    share: Weight = 1.0


class Effect(NamedTuple):
    """One of the win rule's TERMS, at one setting."""

    term: str
    setting: Setting
    coefficients: tuple[float, ...]

    @classmethod
    def absent(cls, term: str, setting: Setting) -> "Effect":
        """With each of its coefficients at 0."""
        (view,) = views(Episode("", 0, (Machine("", "", "", 0, b""),)))
        return cls(term, setting, (0.0,) * len(TERMS[term].columns(view, setting)))

    @property
    def declaration(self) -> Term:
        return TERMS[self.term]

    @property
    def name(self) -> str:
        """
        >>> Effect("peers", 3, (0.6,)).name
        'peers 3'
        """
        return self.term if self.setting is None else f"{self.term} {self.setting}"

    @property
    def words(self) -> str:
        return self.declaration.words.format(self.setting)

    @property
    def size(self) -> float:
        """The coefficient or, of several, their amplitude."""
        return hypot(*self.coefficients) if self.coefficients[1:] else self.coefficients[0]

    def logits(self, view: View) -> Sequence[float]:
        """What it adds to z at each tick, if its term is plain."""
        columns = map(values, self.declaration.columns(view, self.setting))
        return [dot(self.coefficients, tick) for tick in zip(*columns, strict=True)]

    def check(self) -> None:
        if self.term not in TERMS:
            raise ValueError(f"found the term {self.term!r}, expected one of {', '.join(TERMS)}")
        term, setting = self.declaration, self.setting
        if not _is_setting(setting, term.settings):
            raise ValueError(f"found the setting {setting!r}, which {self.term} cannot have")
        count, (low, high) = len(self.absent(self.term, setting).coefficients), term.bounds
        if len(self.coefficients) != count or not all(low <= c <= high for c in self.coefficients):
            raise ValueError(f"expected {count} coefficients from {low:g} to {high:g}")


def _is_setting(setting: Setting, settings: object) -> bool:
    match settings, setting:
        case Search.LAGS, int(lag):
            return 1 <= lag <= MAX_REACH
        case Search.PERIODS, int(period) | float(period):
            return PERIODS.clamp(period) == period
        case Search.TYPES, str():
            return True
        case [*listed], _:
            return any(type(each) is type(setting) and each == setting for each in listed)
    return False


class Changes(NamedTuple):
    """One number for each way that an episode can go."""

    stable: Share
    drift: Share  # each machine changes in its own time
    shared_change: Share

    def check(self) -> None:
        if not any(self):
            raise ValueError("expected a probability above 0")


class Jumps(NamedTuple):
    """How often a machine leaves its state in the chain, per tick at a pace of 1."""

    reversal: Weight  # to the opposite level
    new_level: Weight
    new_rule: Weight  # and a new level


class Chain(NamedTuple):
    """A Markov chain over a machine's rule and its level s·m, for changes that no flip describes.

    The first three fields have an entry for each of SIZES, and treat both signs alike.
    """

    starts: Weights  # the level at tick 0
    arrivals: Weights  # a new level
    jumps: tuple[Jumps, Jumps, Jumps, Jumps, Jumps]
    pace: tuple[Weight, ...]  # what multiplies the jumps: up to each of AGES, and beyond
    keeps_size_lag: Share = 0.5  # P(a new rule goes on with the old one's size lag)
    keeps_size_sign: Share = 0.5

    def mean_jumps(self) -> Jumps:
        """Over the levels that machines start at."""
        shares = normalised(self.starts)
        return Jumps(*[dot(shares, kind) for kind in zip(*self.jumps, strict=True)])

    def check(self) -> None:
        if len(self.pace) != len(AGES) + 1:
            raise ValueError(f"expected a pace of {len(AGES) + 1} numbers")


class Mechanism(NamedTuple):
    """The constants of the win rule, and of the changes. `win_rule.CONSTANTS` has their bounds."""

    payout_weights: dict[str, Weights]  # b, by type
    rules: tuple[RuleShare, ...] = (RuleShare(Rule()),)
    strength: float = 0.0
    size_tilt: float = 0.0
    effects: tuple[Effect, ...] = ()
    hot_effect: float = 0.0
    switch_rate: float = 0.5  # P(H changes) at each tick
    offset_spread: float = 0.0  # the standard deviation of u
    offset_memory: float | None = None  # if set, u's correlation over n ticks is exp(−n / this)
    changes: Changes = Changes(1.0, 0.0, 0.0)  # the prior for a full history
    short_changes: Changes = Changes(1.0, 0.0, 0.0)  # and for a short one
    strength_spread: float = 0.0  # the standard deviation of the machines' K, as a share of it
    level_after: float = -1.0  # where a flip takes m
    ramp: float = 0.0  # ticks over which a drifting m(t) gets there
    flip_range: tuple[Share, Share] = (0.0, 1.0)  # the middles of flips, as fractions of the cutoff
    return_after: Duration | None = None  # if set, m is +1 again this long after a change begins
    chain: Chain | None = None  # if set, it describes the changes, instead of the five above

    def profile(self, kind: str, regime: int) -> Profile:
        """For a type, in the size regime Z; 0 stands for a rule without a size lag."""
        return profile(self.payout_weights[kind], self.size_tilt * regime)

    def has(self, constant: str) -> bool:
        """Whether one of CONSTANTS plays a part."""
        return bool(getattr(self, constant) != CONSTANTS[constant].absent)

    def check(self) -> None:
        if not self.payout_weights or not self.rules:
            raise ValueError("expected at least one machine type and one rule")
        if self.flip_range[0] > self.flip_range[1]:
            raise ValueError("expected flip_range to rise")
        for name, (_, _, (low, high), *_) in CONSTANTS.items():
            if self.has(name) and not low <= (value := getattr(self, name)) <= high:
                raise ValueError(f"found the {name} {value:g}, expected {low:g} to {high:g}")
