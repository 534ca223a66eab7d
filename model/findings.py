"""What a fit found out on the way. It is stored for the report; no forecast depends on it."""

from typing import NamedTuple

from .mechanism import Mechanism
from .rule import Lag, Rule


class RuleEvidence(NamedTuple):
    rule: Rule
    evidence: float  # nats that the search's rough likelihood loses without this rule


class PairEvidence(NamedTuple):
    lags: tuple[Lag, Lag]
    evidence: float  # nats for "some machines follow this pair's XNOR" against "no rule at all"


class Estimate(NamedTuple):
    """One constant. A term that was dropped has the value 0, and its last evidence."""

    name: str  # a field of `Mechanism`
    value: float
    error: float | None = None  # its standard error
    evidence: float | None = None  # nats for having the term at all

    def check(self) -> None:
        if not isinstance(Mechanism._field_defaults.get(self.name, ""), float | None):
            raise ValueError(f"found the name {self.name!r}, expected one of the model's constants")


class JointFindings(NamedTuple):
    rules: tuple[RuleEvidence, ...]
    pairs: tuple[PairEvidence, ...]
    estimates: tuple[Estimate, ...]
    first_objective: int  # log evidence less the price of the terms, in whole nats
    gains: tuple[float, ...]  # what each later iteration added to it
    converged: bool  # False if the iterations ran out


class Standing(NamedTuple):
    """A method against the joint model, on held-out spins. A lead is Brier loss saved per spin."""

    method: str
    spins: int
    lead: float
    error: float | None  # the lead's standard error, paired by episode
    halves: tuple[float, float]  # the lead on each half of the episodes


class Findings(NamedTuple):
    episodes: int
    spins: int
    joint: JointFindings | None = None  # absent if another method was asked for
    comparison: tuple[Standing, ...] = ()  # empty if a method was asked for
