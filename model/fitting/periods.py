"""The period of a cycle, from the residuals of all machines summed by tick."""

from collections.abc import Sequence
from math import cos, fsum, sin, tau
from operator import mul

from ..support.numerics import argmax, dot, fourier
from .newton import solve

LONGEST = 2048  # ticks that are looked at: plenty for any cycle that a history could show twice
CLEAR = 4.0  # nats in the periodogram, below which no peak could earn a term's penalty
ROUNDING = 3.0  # nats that a rounder period may lose


def best_period(
    residuals: Sequence[float], variances: Sequence[float], *, clear: float = CLEAR
) -> tuple[float, float]:
    """The periodogram's peak, as round a number as the spins allow; and its evidence."""
    total = fsum(variances) + 1
    usual = fsum(residuals) / total
    centred = [r - usual * v for r, v in zip(residuals, variances, strict=True)]
    size = 2 << len(centred).bit_length()  # padded, so that no peak falls between two frequencies
    powers = [abs(x) ** 2 / total for x in fourier(centred + [0.0] * (size - len(centred)))]
    peak = 1 + argmax([round(power, 6) for power in powers[1 : size // 2 + 1]])
    if powers[peak] < clear:
        return round(size / peak, 2), powers[peak]

    def evidence(period: float) -> float:
        """The score test for a sine and a cosine together."""
        waves = {w: [w(tau * tick / period) for tick in range(len(centred))] for w in (sin, cos)}
        weighted = {w: list(map(mul, variances, wave)) for w, wave in waves.items()}
        score = {w: dot(centred, wave) for w, wave in waves.items()}
        information = {
            a: {
                b: dot(row, waves[b]) - fsum(row) * fsum(weighted[b]) / total + (a is b)
                for b in waves
            }
            for a, row in weighted.items()
        }
        (step,) = solve(information, [score])
        return round(fsum([score[w] * step[w] for w in waves]) / 2, 6)

    frequency = float(peak)
    for stride in (0.3, 0.1, 0.03, 0.01):
        near = [min(frequency + n * stride, size / 2) for n in range(-2, 3)]
        frequency = max(near, key=lambda each: evidence(size / each))
    top = evidence(exact := size / frequency)
    rounded = [round(exact), *[round(exact, digits) for digits in (1, 2, 3)]]
    return next((p for p in rounded if evidence(p) > top - ROUNDING), rounded[-1]), top
