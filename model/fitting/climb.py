"""Maximising a smooth function of one number, and solving Newton's equations for several."""

from collections.abc import Callable, Hashable, Sequence
from math import exp, fsum, sqrt
from typing import NamedTuple, TypeVar

from ..findings import Estimate
from ..support.schema import Range

K = TypeVar("K", bound=Hashable)
MAX_STEPS = 5
STRIDE, PROBE, FLAT = 0.5, 0.02, 0.1  # these suit the logarithm of a constant


class Peak(NamedTuple):
    at: float
    height: float
    error: float | None  # if the function is a log-likelihood: the standard error of `at`

    def of_log(self, name: str, evidence: float | None = None) -> Estimate:
        """The estimate of a constant whose logarithm was climbed."""
        return Estimate(name, exp(self.at), self.error and exp(self.at) * self.error, evidence)


def climb(function: Callable[[float], float], start: float, bounds: Range) -> Peak:
    """Newton's method on finite differences, no further than STRIDE at a time.

    >>> peak = climb(lambda x: 1 - (x - 1.25) ** 2 / 2, start=0, bounds=Range(-9, 9))
    >>> [round(value, 6) for value in peak]
    [1.25, 1.0, 1.0]
    """
    at = bounds.clamp(start)
    for _ in range(MAX_STEPS):
        left, middle, right = map(function, (at - PROBE, at, at + PROBE))
        slope = (right - left) / (2 * PROBE)
        bend = max((2 * middle - left - right) / PROBE**2, 0.0)
        # The floor under the divisor keeps a flat function's last bits from moving anything.
        step = bounds.clamp(at + slope / max(bend, abs(slope) / STRIDE, FLAT)) - at
        at += step
        if abs(step) < STRIDE / 3:
            break
    height = middle + step * (slope - bend * step / 2)
    return Peak(at, height, 1 / sqrt(bend) if bend > FLAT else None)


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
