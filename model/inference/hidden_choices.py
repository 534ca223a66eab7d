"""Terms for which each machine follows one of several columns, such as one partner's wins."""

from collections.abc import Sequence
from itertools import repeat
from math import expm1, fsum, inf, log, log1p
from operator import mul, sub

from ..fast.columns import Column, values, weighted_sum
from ..mechanism import Effect
from ..support.numerics import dot, logsumexp, softmax
from .history import Choices
from .path_likelihood import PathLikelihood
from .settings import RULED_OUT


def posterior(likelihood: PathLikelihood, hot: Sequence[float]) -> tuple[Choices, float]:
    """P(each column | spins), from a pass that used some average of them.

    Also gives by how much a pass with their weighted average overstates the evidence, as if that
    average had been known in advance.
    """
    history, variances = likelihood.history, likelihood.spins.variances()
    residuals = likelihood.residuals(hot)
    won = [residual > 0 for residual in residuals]
    chances = list(map(sub, won, residuals))  # P(win), or 0 for a spin that does not count
    prior, offset = history.offset_spread**2, fsum(likelihood.guesses) / len(likelihood.guesses)
    offset_variance = _offset_variance(likelihood)

    def gain(effect: Effect, column: Column) -> float:
        """In log-likelihood, were this the feature, as the offset takes back what it can."""
        size, pairs = effect.size, zip(values(column), usual[effect], strict=True)
        shifts = [size * (x - mean) for x, mean in pairs]
        back = offset_variance * dot(variances, shifts)
        spins = zip(won, chances, shifts, strict=False)
        logs = [y * (d - back) - log1p(p * expm1(d - back)) for y, p, d in spins]
        return fsum(logs) + (back * (offset - back / 2) / prior if prior else 0.0)

    usual = {e: values(f[0]) for e, f in history.features.items() if e.declaration.is_hidden_choice}
    choices, overstated = {}, 0.0
    for effect in usual:
        columns = history.columns(effect)
        so_far = zip(columns, history.choices.get(effect, repeat(1.0)), strict=False)
        logs = [gain(effect, column) if p > RULED_OUT else -inf for column, p in so_far]
        choices[effect] = weights = softmax(logs)
        weighted = gain(effect, weighted_sum(weights, columns))
        overstated += weighted - (logsumexp(logs) - log(len(logs)))
    return choices, overstated


def doubts(likelihood: PathLikelihood) -> dict[Effect, float]:
    """E Σ_t variance·(column − the weighted average)², less what the offset can take up."""
    history, found = likelihood.history, {}
    for effect, weights in history.choices.items():
        usual, variances = values(history.features[effect][0]), likelihood.spins.variances()
        squares = []
        for column in history.columns(effect):
            gaps = list(map(sub, values(column), usual))
            weighted = list(map(mul, variances, gaps))
            squares.append(dot(weighted, gaps) - _offset_variance(likelihood) * fsum(weighted) ** 2)
        found[effect] = dot(weights, squares)
    return found


def _offset_variance(likelihood: PathLikelihood) -> float:
    prior = likelihood.history.offset_spread**2
    return prior / (1 + prior * fsum(likelihood.spins.variances()))
