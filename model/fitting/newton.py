"""Newton's method: the log evidence's first two derivatives by the constants, and a step."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from math import fsum
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
# A field of `Mechanism`; an effect's name and a coefficient's number; or "win" or "size" and a type
Name = str | tuple[str, int | str]


class Derivatives:
    """They add up over machines and episodes."""

    def __init__(self) -> None:
        self.score: dict[Name, float] = defaultdict(float)
        self.information: dict[Name, dict[Name, float]] = defaultdict(partial(defaultdict, float))

    def add(
        self,
        directions: Sequence[Mapping[Name, float]],
        scores: Sequence[float],
        informations: Sequence[Sequence[float]],
    ) -> None:
        """By the chain rule, from some quantities that each constant moves at a known rate."""
        rates = [
            (n, name, rate)
            for n, each in enumerate(directions)
            for name, rate in each.items()
            if rate
        ]
        for n, name, rate in rates:
            self.score[name] += rate * scores[n]
            row, total = informations[n], self.information[name]
            for m, other, other_rate in rates:
                total[other] += rate * other_rate * row[m]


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
