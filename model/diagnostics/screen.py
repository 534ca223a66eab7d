"""Joint forecasts, with the signs of a gross misfit that their inference gives almost free."""

from collections.abc import Sequence
from functools import partial
from math import fsum, sqrt
from typing import NamedTuple

from ..episode import Episode, Forecast
from ..findings import Verdict
from ..inference.infer import Inference, infer
from ..inference.posterior import Posterior, forecasts, summarised
from ..inference.settings import FINE
from ..mechanism import Mechanism
from ..support.numerics import dot
from ..support.workers import Workers

WATCHED = 2  # machines of an episode, and
LATEST = slice(-32, None)  # their steps: a misfit of several points shows even in so few
# What leads to the full tests. Crossing these by chance costs only time.
STRAYS = 0.04  # the share of machines that are odd, or follow no rule
SURPRISE, DEVIATES = 0.08, 2.5  # of the squared residuals, above what they should be


class Signs(NamedTuple):
    """They add up over episodes."""

    machines: float
    strays: float
    squares: float  # Σ residual²
    expected: float  # Σ variance


def screened_forecasts(
    mechanism: Mechanism, episodes: Sequence[Episode], posteriors: bool, workers: Workers
) -> tuple[list[list[Forecast]], list[Posterior], Verdict | None]:
    """Each episode's forecasts; its posterior, if wanted; and a verdict, if the signs are bad."""
    found = workers.map(partial(_inferred, mechanism, posteriors), episodes)
    verdict = None
    if _is_suspect([signs for _, _, signs in found]):
        from .verdict import examine  # which loads all of the fit

        verdict = examine(mechanism, episodes, workers)
    return [own for own, _, _ in found], [whole for _, whole, _ in found if whole], verdict


def _inferred(
    mechanism: Mechanism, posterior: bool, episode: Episode
) -> tuple[list[Forecast], Posterior | None, Signs]:
    found = infer(episode, mechanism, FINE)
    whole = summarised(found, mechanism) if posterior else None
    own = [machine.forecast for machine in whole.machines] if whole else forecasts(found)
    return own, whole, _signs(found, mechanism)


def _signs(found: Inference, mechanism: Mechanism) -> Signs:
    strays = [
        m.odd > 0.5 or (mechanism.strength > 0 and not m.hypothesis(m.branches[0]).has_rule)
        for m in found.machines
    ]
    paths = [m.branches[0].likelihood for m in found.machines[:WATCHED]]
    residuals = [r for path in paths for r in path.residuals(found.hot)[LATEST]]
    expected = fsum([v for path in paths for v in path.spins.variances()[LATEST]])
    return Signs(len(strays), sum(strays), dot(residuals, residuals), expected)


def _is_suspect(signs: Sequence[Signs]) -> bool:
    """Whether the full tests are worth their time."""
    machines, strays, squares, expected = map(fsum, zip(*signs, (0, 0, 0, 0), strict=True))
    # A squared residual's variance is less than its mean.
    allowed = max(SURPRISE * expected, DEVIATES * sqrt(expected))
    return strays > STRAYS * machines or squares > expected + allowed
