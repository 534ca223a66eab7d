"""Random draws, all made from `Random.random`: the only one that every Python repeats."""

from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from math import cos, exp, log, sqrt, tau
from typing import TypeVar

T = TypeVar("T")
Uniform = Callable[[], float]


def pick(options: Sequence[T], uniform: Uniform) -> T:
    return options[int(uniform() * len(options))]


def pick_by_share(options: Sequence[tuple[T, float]], uniform: Uniform) -> T:
    shares = list(accumulate(share for _, share in options))
    return options[bisect(shares[:-1], uniform() * shares[-1])][0]


def switching_signs(first: int, rate: float, length: int, uniform: Uniform) -> list[int]:
    """A path of ±1 that switches with probability `rate` at each step."""
    path = [first]
    for _ in range(length - 1):
        path.append(-path[-1] if rate and uniform() < rate else path[-1])
    return path


def normal_path(spread: float, memory: float | None, length: int, uniform: Uniform) -> list[float]:
    """A stationary AR(1) process or, without a `memory`, one value that lasts."""
    path = [spread * _normal(uniform)]
    if memory is None:
        return path * length
    kept = exp(-1 / memory)
    shock = spread * sqrt(1 - kept * kept)
    for _ in range(length - 1):
        path.append(kept * path[-1] + shock * _normal(uniform))
    return path


def _normal(uniform: Uniform) -> float:
    """A standard normal draw, by Box and Muller's method."""
    return sqrt(-2 * log(1 - uniform())) * cos(tau * uniform())
