"""Terms for which each machine follows one of several columns, such as one partner's wins."""

from collections.abc import Sequence
from math import fsum, log
from operator import mul, sub

from ..fast.columns import values
from ..support.numerics import dot, logsumexp, softmax
from .history import Choices
from .path_likelihood import PathLikelihood


def posterior(likelihood: PathLikelihood, hot: Sequence[float]) -> tuple[Choices, float]:
    """P(each column | spins), from a pass that used their plain average.

    Also gives what the evidence of a pass with their weighted average overstates: the cost of
    having chosen, and the spread that is left around that average.
    """
    history, residuals, variances = (
        likelihood.history,
        likelihood.residuals(hot),
        likelihood.spins.variances(),
    )
    spread = history.offset_spread
    offset_variance = spread**2 / (1 + spread**2 * fsum(variances))
    choices, excess = {}, 0.0

    def curvature(shift: Sequence[float]) -> float:
        """Σ variance·shift², less what the offset can take up."""
        weighted = list(map(mul, variances, shift))
        return dot(weighted, shift) - offset_variance * fsum(weighted) ** 2

    for effect, (average, *_) in history.features.items():
        if effect.declaration.is_hidden_choice:
            shifts = [list(map(sub, values(c), values(average))) for c in history.columns(effect)]
            size = effect.size
            logs = [size * dot(residuals, s) - size**2 * curvature(s) / 2 for s in shifts]
            choices[effect] = weights = softmax(logs)
            mean = [dot(weights, step) for step in zip(*shifts, strict=True)]
            at_mean = size * dot(residuals, mean) - size**2 * curvature(mean) / 2
            excess += at_mean - (logsumexp(logs) - log(len(logs)))
    return choices, excess
