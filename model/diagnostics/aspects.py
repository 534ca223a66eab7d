"""Five aspects of a spin that a model may get wrong, each as a score and an information.

A spin is a chain of questions: did it win; if so, did it pay 2 or more; if so, how much? Each has
the residual `answer − E answer`, which is the score of its logit. Times the rule's term or the size
regime, it is the score of the rule's strength or of the size tilt.

An information is the mean of the expected and the actual squared score. Either alone would
overstate the evidence about a rare payout: the first if it came, the second if it did not.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..episode import LOSS, Episode, Forecast
from ..fast.rows import FINE, Row, row
from ..fitting.e_step import MachineResiduals
from ..mechanism import Mechanism
from ..support.numerics import dot, normalised
from ..win_rule import profile
from .clue import NEW_TERM, OWN_METHOD

Case = tuple[Episode, list[MachineResiduals]]  # without those of odd machines
STEPS = 1024  # to 1 in a residual; what is left of FINE is for its weights


class Aspect(NamedTuple):
    check: str
    words: str
    advice: str = OWN_METHOD


WINS = Aspect("wins", "the chance of a win", NEW_TERM)
STRENGTH = Aspect("strength", "the rules' strength")
ASPECTS = (
    WINS,
    STRENGTH,
    Aspect("sizes", "the chance that a win pays 2 or more"),
    Aspect("sizes", "the size tilt"),
    Aspect("sizes", "the size of a big win"),
)
WIDTH = 2 * len(ASPECTS)  # of a spin's row: each aspect's score, then its information


def spin_rows(
    mechanism: Mechanism, episode: Episode, found: MachineResiduals, ticks: slice = slice(None)
) -> list[Row]:
    """One for each tick; 0 where the spin does not count."""
    weights = mechanism.payout_weights[found.kind]
    sizes = {z: _size_rows(weights, mechanism.size_tilt, z) for z in (-1, 0, 1)}
    series = episode.machines[found.number].spins, found.residuals, found.pattern, found.regime
    return [
        round(STEPS * residual) * _win_row(x, spin != LOSS) + sizes[round(z)][spin]
        if residual
        else 0
        for spin, residual, x, z in zip(*[each[ticks] for each in series], strict=True)
    ]


@lru_cache(maxsize=256)
def _win_row(pattern: float, won: bool) -> Row:
    """For each unit of a residual r. The information, (r² + P(win)·P(loss)) / 2, is |r| / 2."""
    half = 0.5 if won else -0.5
    return row([1, half, pattern, half * pattern**2], FINE // STEPS)


@lru_cache(maxsize=64)
def _size_rows(weights: Forecast, size_tilt: float, regime: int) -> list[Row]:
    """By outcome."""
    rows, sizes = [0], profile(weights, size_tilt * regime).sizes
    for size in range(len(sizes)):
        score, information = _question(sizes, (0, 1, 1, 1), size)
        how_big = _question(normalised(sizes[1:]), (0, 1, 2), size - 1) if size else (0, 0)
        tilt = regime * score, regime**2 * information
        rows.append(row([0, 0, 0, 0, score, information, *tilt, *how_big]))
    return rows


def _question(chances: Sequence[float], answers: Sequence[int], came: int) -> tuple[float, float]:
    squares = [(answer - dot(chances, answers)) ** 2 for answer in answers]
    return answers[came] - dot(chances, answers), (squares[came] + dot(chances, squares)) / 2


def counted_spins(variances: Sequence[float]) -> int:
    """The others lack a lag, or were not seen."""
    return len(variances) - variances.count(0)
