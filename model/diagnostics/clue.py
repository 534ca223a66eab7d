"""What every test gives, and which of those results become findings."""

from collections.abc import Iterable, Sequence
from math import fsum, log
from typing import NamedTuple

from ..findings import Finding
from ..support.numerics import dot

# A verdict rests on some 10,000 tests, whose largest evidence is about 8 nats by chance. Each
# further nat makes a false alarm e times rarer.
SIGNIFICANT = 13.0
DECISIVE = 6.0  # the same for the few tests that stand alone
MATERIAL = 0.1  # points
MAX_POINTS = 60
# A nat on each spin is this much squared error: 3·P(win)·P(loss) where a fault bites, or as much
# for sizes. It gives what pinned parameters lose to the twists that add a term, within a third.
ERROR_PER_NAT = 0.5
# A hidden term is learnt from a whole history, but a forecast needs it at the end of one, or from a
# short one. In simulated twists, faults in those cost this many times their nats or more.
AT_CUTOFF = 4
LEAST_REFERENCE_ERROR = 0.02  # its sampling noise and the hot state, where there are no rules
# In the ranking, a gain counts for more the more precisely its test names a cause.
PRECISE, PLAIN, VAGUE, SYMPTOM = 1.5, 1.0, 0.6, 0.02
SHADOW = 0.25  # of the first in the ranking; what is weaker is mostly its side effect

REFIT = "Fit on this kit, as a fit can learn this. If one has failed to, it may lack episodes."
NEW_TERM = "No term covers this. Declare one in win_rule.py, or write a method of your own."
OWN_METHOD = "The fit cannot learn this. A method of your own can adjust the model's forecasts."


class Clue(NamedTuple):
    """The result of one test, in words."""

    check: str  # its family
    words: str
    advice: str
    evidence: float  # nats against there being nothing
    gain: float  # nats a spin that modelling it may gain
    weight: float = PLAIN
    threshold: float = SIGNIFICANT
    material: float = MATERIAL

    def points(self, reference_error: float) -> float:
        return points(ERROR_PER_NAT * self.gain, reference_error)

    def is_material(self, reference_error: float) -> bool:
        return self.points(reference_error) >= self.material


def findings(clues: Iterable[Clue], reference_error: float) -> tuple[Finding, ...]:
    """Of the significant and material clues: each family's strongest, and the costliest."""
    real = [c for c in clues if c.evidence > c.threshold and c.is_material(reference_error)]
    real.sort(key=lambda clue: -round(clue.gain * clue.weight, 9))
    kept: dict[str, Clue] = {}
    for clue in real:
        if clue.gain * clue.weight >= SHADOW * real[0].gain * real[0].weight:
            kept.setdefault(clue.check, clue)
    costliest = sorted(real, key=lambda clue: -round(clue.gain, 9))[:1]
    return tuple(
        Finding(clue.check, clue.words, round(clue.points(reference_error), 1), clue.advice)
        for clue in dict.fromkeys([*kept.values(), *costliest])
    )


def dispersion(scores: Sequence[float], informations: Sequence[float]) -> tuple[float, float]:
    """The evidence that some groups' effects are not all 0, and the nats that knowing them gains.

    With a score S and an information I for each group, E S² = I + effect²·I². One group gives the
    usual score test; many give a test of effects whose signs would cancel in it.

    >>> [round(nats) for nats in dispersion([100, -100], [100, 100])]
    [93, 98]
    """
    return chi_square(dot(scores, scores), fsum(informations), dot(informations, informations))


def chi_square(squares: float, information: float, spread: float) -> tuple[float, float]:
    """The same, from Σ S², Σ I and Σ I²."""
    total = information + 1  # one more keeps a handful of spins from proving anything
    if squares <= total:
        return 0.0, 0.0
    ratio, freedom = squares / total, total**2 / (spread + 2 * information + 1)
    return freedom / 2 * (ratio - 1 - log(ratio)), freedom / 2 * (ratio - 1)


def points(error: float, reference_error: float) -> float:
    """What a squared error of the forecasts costs, if the reference makes it too, besides its own.

    >>> round(points(0.002, 0.19), 1), round(points(10, 0.19))
    (0.6, 30)
    """
    ratio = error / (reference_error + error)
    return MAX_POINTS * ratio / (1 + ratio)
