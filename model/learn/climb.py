"""Maximising a smooth function of one number, and solving Newton's equations for several."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from math import exp, fsum, sqrt
from typing import NamedTuple, TypeVar

from ..findings import Estimate
from ..schema import Range

K = TypeVar("K", bound=Hashable)
MAX_STEPS = 8


class Peak(NamedTuple):
    at: float
    height: float
    error: float | None  # if the function is a log-likelihood: the standard error of `at`

    def of_log(self, name: str, evidence: float | None = None) -> Estimate:
        """The estimate of a constant whose logarithm was climbed."""
        return Estimate(name, exp(self.at), self.error and exp(self.at) * self.error, evidence)


def climb(function: Callable[[float], float], start: float, step: float, bounds: Range) -> Peak:
    """Walk uphill in steps, then take the top of the parabola through the last three points.

    >>> climb(lambda x: -((x - 2.25) ** 2) / 2, start=0, step=1, bounds=Range(-9, 9))
    Peak(at=2.25, height=0.0, error=1.0)
    """
    start = bounds.clamp(start)
    height = cache(lambda steps: function(bounds.clamp(start + steps * step)))
    here = 0
    for _ in range(MAX_STEPS):
        left, middle, right = map(height, (here - 1, here, here + 1))
        if max(left, right) <= middle + 1e-6:  # a last bit must not decide
            break
        here += 1 if right > left else -1
    else:
        return Peak(bounds.clamp(start + here * step), height(here), None)
    at, bend = start + here * step, 2 * middle - left - right
    if bend < 1e-4 or not bounds.low < at < bounds.high:
        return Peak(bounds.clamp(at), middle, None)
    shift = (right - left) / (2 * bend)
    return Peak(bounds.clamp(at + shift * step), middle + bend * shift**2 / 2, step / sqrt(bend))


def solve(
    matrix: dict[K, dict[K, float]], vectors: Sequence[dict[K, float]]
) -> list[dict[K, float]]:
    """x such that matrix·x = vector, for each vector; the matrix is symmetric positive definite.

    Missing entries are 0, and stay so where they can: put the unknowns with few links first.

    >>> solve({"a": {"a": 2, "b": 1}, "b": {"a": 1, "b": 2}}, [{"a": 4, "b": 5}])
    [{'b': 2.0, 'a': 1.0}]
    """
    rows = {key: dict(row) for key, row in matrix.items()}
    rights = [dict.fromkeys(matrix, 0.0) | vector for vector in vectors]
    pivots = {}
    for key, row in rows.items():
        pivots[key] = row.pop(key)
        for other in row:
            factor = rows[other].pop(key) / pivots[key]
            for column, value in row.items():
                rows[other][column] = rows[other].get(column, 0.0) - factor * value
            for right in rights:
                right[other] -= factor * right[key]
    solutions: list[dict[K, float]] = [{} for _ in rights]
    for right, x in zip(rights, solutions, strict=True):
        for key, row in reversed(rows.items()):
            x[key] = (right[key] - fsum(v * x[other] for other, v in row.items())) / pivots[key]
    return solutions
