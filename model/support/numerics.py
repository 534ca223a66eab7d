"""Small numerical helpers. Sums use `math.fsum`, whose result no Python version changes."""

from collections.abc import Iterable, Sequence
from math import exp, fsum, inf, log
from operator import mul


def sigmoid(logit: float) -> float:
    """1 / (1 + e^-logit), without overflow.

    >>> sigmoid(0), sigmoid(-1000)
    (0.5, 0.0)
    """
    if logit >= 0:
        return 1 / (1 + exp(-logit))
    odds = exp(logit)
    return odds / (1 + odds)


def safe_log(probability: float) -> float:
    """The logarithm, with log 0 = -inf."""
    return log(probability) if probability > 0 else -inf


def logsumexp(logs: Sequence[float]) -> float:
    """log Σ e^x, without overflow or underflow."""
    top = max(logs)
    return top if top == -inf else top + log(fsum([exp(x - top) for x in logs]))


def normalised(weights: Sequence[float]) -> list[float]:
    """The weights, scaled to sum to 1."""
    total = fsum(weights)
    return [weight / total for weight in weights]


def softmax(logs: Sequence[float]) -> list[float]:
    """Probabilities in proportion to e^x."""
    top = max(logs)
    return normalised([exp(x - top) for x in logs])


def dot(left: Iterable[float], right: Iterable[float]) -> float:
    """Σ left·right."""
    return fsum(map(mul, left, right))


def argmax(values: Sequence[float]) -> int:
    """The position of the first largest value."""
    return values.index(max(values))


def blend(weights: Sequence[float], vectors: Sequence[Sequence[float]]) -> Sequence[float]:
    """The average of some vectors, by weights that sum to 1.

    >>> blend([0.75, 0.25], [(0, 4), (4, 0)])
    [1.0, 3.0]
    """
    if len(vectors) == 1:
        return vectors[0]
    scaled = [[w * x for x in vector] for w, vector in zip(weights, vectors, strict=True)]
    return list(map(fsum, zip(*scaled, strict=True)))
