"""Six aspects of a spin that a model may get wrong, each as a score and an information by tick.

A spin is a chain of yes-or-no questions: did it win; if so, did it pay 2 or more; if so, 5 or more;
if so, 20? Each has the residual `answer − P(yes)`, which is the score of its logit. Times the
rule's term or the size regime, it is the score of the rule's strength or of the size tilt.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import fsum
from operator import mul
from typing import NamedTuple

from ..episode import PAYOUTS, UNSEEN, Episode, Forecast
from ..fitting.e_step import MachineResiduals
from ..mechanism import Mechanism
from .clue import NEW_TERM, OWN_METHOD

Series = Sequence[float]
Case = tuple[Episode, list[MachineResiduals]]  # without those of odd machines


class Aspect(NamedTuple):
    check: str
    words: str
    advice: str = OWN_METHOD


WINS = Aspect("wins", "the chance of a win", NEW_TERM)
STRENGTH = Aspect("strength", "the rules' strength")
SIZE = Aspect("sizes", "the chance that a win pays 2 or more")
ASPECTS = (
    WINS,
    STRENGTH,
    SIZE,
    Aspect("sizes", "the size tilt"),
    Aspect("sizes", "the chance that a big win pays 5 or more"),
    Aspect("sizes", "the chance that a payout of 5 or more is 20"),
)


def series(
    mechanism: Mechanism, episode: Episode, found: MachineResiduals, ticks: slice = slice(None)
) -> list[Series]:
    """For each of ASPECTS in turn, its scores and its informations.

    An information is the mean of the expected and the actual squared score. Either alone would
    overstate the evidence about a rare payout: the first if it came, the second if it did not.
    """
    residuals, variances, pattern = (
        found.residuals[ticks],
        found.variances[ticks],
        found.pattern[ticks],
    )
    informations = [(r * r + v) / 2 for r, v in zip(residuals, variances, strict=True)]
    of_rule = [*map(mul, residuals, pattern)], [*map(mul, informations, map(mul, pattern, pattern))]
    by_regime = {z: _size_rows(mechanism.profile(found.kind, z).sizes, z) for z in (-1, 0, 1)}
    spins = zip(
        episode.machines[found.number].spins[ticks], found.regime[ticks], variances, strict=True
    )
    sizes = [by_regime[round(z)][spin if counts else UNSEEN] for spin, z, counts in spins]
    of_sizes = [*zip(*sizes, strict=True)] or [()] * len(by_regime[0][UNSEEN])  # a cutoff may be 0
    return [residuals, informations, *of_rule, *of_sizes]


@lru_cache(maxsize=64)
def _size_rows(sizes: Forecast, regime: int) -> list[tuple[float, ...]]:
    """For each outcome, what the last four aspects get from it. `sizes` starts at the outcome 1."""

    def question(outcome: int, least: int) -> tuple[float, float]:
        if not least - 1 <= outcome < UNSEEN:
            return 0.0, 0.0
        chance = fsum(sizes[least - 1 :]) / fsum(sizes[least - 2 :])
        residual = (outcome >= least) - chance
        return residual, (residual**2 + chance * (1 - chance)) / 2

    rows: list[tuple[float, ...]] = []
    for outcome in range(UNSEEN + 1):
        big, five, twenty = (question(outcome, PAYOUTS.index(pay)) for pay in (2, 5, 20))
        rows.append((*big, regime * big[0], regime**2 * big[1], *five, *twenty))
    return rows


def counted_spins(variances: Series) -> int:
    """The others lack a lag, or were not seen."""
    return len(variances) - variances.count(0)


def totals(rows: Iterable[Series]) -> list[float]:
    """
    >>> totals([[1, 2], [3]])
    [4.0, 2.0]
    """
    return [*map(fsum, zip_longest(*rows, fillvalue=0.0))]
