"""Terms for which each machine follows one of several columns, such as one partner's wins."""

from collections.abc import Sequence
from math import expm1, fsum, log, log1p
from operator import mul, sub

from ..fast.columns import values
from ..mechanism import Effect
from ..support.numerics import dot, logsumexp, softmax
from .history import Choices
from .path_likelihood import PathLikelihood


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

    def gain(shifts: Sequence[float]) -> float:
        """In log-likelihood, as the logits shift, and the offset takes back what it can."""
        back = offset_variance * dot(variances, shifts)
        spins = zip(won, chances, shifts, strict=False)
        logs = [y * (d - back) - log1p(p * expm1(d - back)) for y, p, d in spins]
        return fsum(logs) + (back * (offset - back / 2) / prior if prior else 0.0)

    choices, overstated = {}, 0.0
    for effect, (average, *_) in history.features.items():
        if effect.declaration.is_hidden_choice:
            size, usual = effect.size, values(average)
            options = [
                [size * (x - mean) for x, mean in zip(values(column), usual, strict=True)]
                for column in history.columns(effect)
            ]
            logs = list(map(gain, options))
            choices[effect] = weights = softmax(logs)
            weighted = [dot(weights, step) for step in zip(*options, strict=True)]
            overstated += gain(weighted) - (logsumexp(logs) - log(len(logs)))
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
