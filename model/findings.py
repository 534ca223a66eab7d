"""What a fit found out on the way. It is stored for the report; no forecast depends on it."""

from typing import NamedTuple

from .rule import Lag, Rule
from .win_rule import CONSTANTS, TERMS

FITS, MISFIT, TOO_LITTLE_DATA = VERDICTS = "fits", "misfit", "too_little_data"


class RuleEvidence(NamedTuple):
    rule: Rule
    evidence: float  # nats that the fit loses without this rule


class PairEvidence(NamedTuple):
    lags: tuple[Lag, Lag]
    evidence: float  # nats for "some machines follow this pair's XNOR" against "no rule at all"


class Estimate(NamedTuple):
    """One constant, or the size of one effect. What is absent has the value 0."""

    name: str  # one of CONSTANTS, or an effect's name
    value: float
    error: float | None = None  # its standard error
    evidence: float | None = None  # nats for having the term at all
    at_bound: bool = False  # if so, the truth may lie anywhere beyond the value

    def falls_short(self, penalty: float) -> bool:
        return self.evidence is not None and self.evidence < penalty

    def check(self) -> None:
        if self.name not in CONSTANTS and self.name.partition(" ")[0] not in TERMS:
            raise ValueError(f"found the name {self.name!r}, expected one of the model's constants")


class Finding(NamedTuple):
    """Something in the spins that a model does not explain."""

    check: str  # the family of tests that found it
    words: str
    points: float  # about how many of 60 it costs
    advice: str


class Verdict(NamedTuple):
    """Whether a model explains some histories. It needs no answers."""

    verdict: str  # one of VERDICTS
    findings: tuple[Finding, ...] = ()  # of a misfit; the likeliest cause first

    @property
    def points(self) -> float:
        """At stake. Findings are often sides of one fault, so they do not add up."""
        return max((finding.points for finding in self.findings), default=0.0)

    def line(self) -> str:
        """
        >>> Verdict(FITS).line()
        'Verdict: fits. No test finds anything that the model misses.'
        """
        if self.verdict == FITS:
            return "Verdict: fits. No test finds anything that the model misses."
        if self.verdict == TOO_LITTLE_DATA:
            return "Verdict: too little data. These few spins could hide a costly misfit."
        return f"Verdict: {self.warning()}."

    def warning(self) -> str:
        """For a misfit."""
        stake = f"about {self.points:.{0 if self.points >= 3 else 1}f} of 60 points at stake"
        return f"misfit, with {stake}: {self.findings[0].words}"

    def check(self) -> None:
        if self.verdict not in VERDICTS or (self.verdict == MISFIT) != bool(self.findings):
            raise ValueError(f"expected one of {', '.join(VERDICTS)}; only a misfit has findings")


class JointFindings(NamedTuple):
    rules: tuple[RuleEvidence, ...]
    pairs: tuple[PairEvidence, ...]
    estimates: tuple[Estimate, ...]
    first_objective: int  # log evidence less the penalties, in whole nats
    gains: tuple[float, ...]  # what each later iteration added to it
    converged: bool  # False if EM stalled, or ran out of iterations
    words: tuple[str, ...] = ()  # the rules, terms and changes that it found, a phrase each
    verdict: Verdict | None = None  # on the histories that it was fitted on; not in format 1


class HeldOutResult(NamedTuple):
    """A method against the joint model, on held-out spins. A lead is Brier loss saved per spin."""

    method: str
    spins: int
    lead: float
    error: float | None  # the lead's standard error, widened if the episodes are few
    halves: tuple[float, float]  # the lead on each half of the episodes


class Findings(NamedTuple):
    episodes: int
    spins: int
    joint: JointFindings | None = None  # absent if another method was asked for
    comparison: tuple[HeldOutResult, ...] = ()  # empty if there was nothing to choose
