"""Small numerical helpers. Sums use `math.fsum`, whose result no Python version changes."""

from bisect import bisect_left
from cmath import rect
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from math import exp, fsum, inf, log, tau
from operator import add, mul, sub
from typing import TypeVar

T = TypeVar("T")
N = TypeVar("N", int, float)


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


def vector_sum(vectors: Iterable[Sequence[float]]) -> list[float]:
    """The sum of some vectors."""
    return list(map(fsum, zip(*vectors, strict=True)))


def blend(weights: Sequence[float], vectors: Sequence[Sequence[float]]) -> Sequence[float]:
    """The average of some vectors, by weights that sum to 1.

    >>> blend([0.75, 0.25], [(0, 4), (4, 0)])
    [1.0, 3.0]
    """
    if len(vectors) == 1:
        return vectors[0]
    return vector_sum([w * x for x in vector] for w, vector in zip(weights, vectors, strict=True))


def drawn(weighted: Sequence[tuple[T, float]], uniform: float) -> T:
    """One of some items, each in proportion to its weight, given a uniform draw from 0 to 1."""
    totals = list(accumulate([weight for _, weight in weighted]))
    return weighted[bisect_left(totals, uniform * totals[-1])][0]


def walsh_hadamard(numbers: list[N]) -> list[N]:
    """For each j, Σ_k ±numbers[k], with a minus where j and k share an odd number of bits.

    >>> walsh_hadamard([1, 2, 3, 4])
    [10, -2, -4, 0]
    """
    for _ in range(len(numbers).bit_length() - 1):
        numbers = [*map(add, numbers[::2], numbers[1::2]), *map(sub, numbers[::2], numbers[1::2])]
    return numbers


def fourier(numbers: Sequence[complex]) -> list[complex]:
    """For each j, Σ_k numbers[k]·e^(2πi·jk/n), where n is a power of 2."""
    order, stages = _butterflies(len(numbers))
    found = [numbers[k] for k in order]
    for turns in stages:
        even, odd = found[::2], [*map(mul, found[1::2], turns)]
        found = [*map(add, even, odd), *map(sub, even, odd)]
    return found


@cache
def _butterflies(count: int) -> tuple[list[int], list[list[complex]]]:
    """Pease's form of the transform: the order of reversed bits, and each stage's turns."""
    order, stages = [0], []
    roots = [rect(1, tau * j / count) for j in range(count // 2)]
    while (run := count // len(order) // 2) >= 1:
        order += [k + run for k in order]
        stages.append([roots[j - j % run] for j in range(count // 2)])
    return order, stages


def to_nearest(step: float, number: float) -> float:
    """
    >>> to_nearest(0.25, 0.6)
    0.5
    """
    return round(number / step) * step
