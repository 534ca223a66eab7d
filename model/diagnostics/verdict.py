"""From the tests of the joint model's residuals to a verdict."""

from ..episode import total_spins
from ..findings import FITS, MISFIT, TOO_LITTLE_DATA, Finding, Verdict
from ..fitting.search import Scanned
from ..mechanism import Effect, Mechanism

MATERIAL = 0.1  # points
FEWEST_SPINS = 2000
POINTS_PER_NAT = 140  # on each spin, in the contest's worlds


def judge(mechanism: Mechanism, scanned: Scanned) -> Verdict:
    """The verdict on a mechanism, given what it leaves unexplained."""
    spins, findings = total_spins(scanned.episodes), []
    for lead in scanned.leads:
        points = POINTS_PER_NAT * lead.gain / max(spins, 1)
        if lead.is_significant and points >= MATERIAL:
            subject = lead.subject
            cause = subject.words if isinstance(subject, Effect) else "a rule that the model lacks"
            findings.append(Finding("scan", f"wins follow {cause}", points, "Fit again."))
    if findings:
        return Verdict(MISFIT, tuple(findings[:5]))
    return Verdict(FITS if spins >= FEWEST_SPINS else TOO_LITTLE_DATA)
