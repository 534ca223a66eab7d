"""Cycles in the wins that differ among machines or among episodes, and so cancel by tick."""

from collections.abc import Iterator, Sequence
from math import fsum, log, log1p
from operator import mul, sub
from typing import NamedTuple

from ..support.numerics import argmax, dot, fourier, logsumexp
from .clue import OWN_METHOD, VAGUE, Clue

TICKS = 256  # the latest, which are all that is looked at
SLOWEST = 2  # cycles in those; a slower one is a trend
AMPLITUDE = 0.4  # of a cycle on the logit: one that costs about half a point
NEAR = 6  # frequencies to either side, over which the usual power is taken


class Spectrum(NamedTuple):
    """The periodogram of some residuals."""

    powers: list[float]  # from SLOWEST up; they average 1
    information: float

    @classmethod
    def of(cls, residuals: Sequence[float]) -> "Spectrum":
        padded = [*residuals[-TICKS:]] + [0.0] * (TICKS - len(residuals))
        information, waves = dot(padded, padded) + 1, fourier(padded)[SLOWEST : TICKS // 2]
        return cls([abs(wave) ** 2 / information for wave in waves], information)


def own_cycles(whose: str, spectra: Sequence[Spectrum], spins: int) -> Iterator[Clue]:
    """They may differ in phase alone, or in length too."""
    means = [*map(_mean, zip(*[each.powers for each in spectra], strict=True))]
    middle = sorted(means)[len(means) // 2] or 1.0
    # The hot state and wandering offsets soak up slow waves, so a power is held against its like.
    usual = [_mean(means[max(n - NEAR, 0) : n + NEAR + 1]) for n in range(len(means))]
    usual = [min(each or middle, middle) for each in usual]
    # Without a cycle it is then exponential with a mean of 1; with one, of 1 + what that gains.
    information = _mean([each.information for each in spectra])
    gains = [AMPLITUDE**2 / 4 * information * each for each in usual]
    scales = [gain / (1 + gain) / power for gain, power in zip(gains, usual, strict=True)]
    costs = [*map(log1p, gains)]
    evidences = [[*map(sub, map(mul, each.powers, scales), costs)] for each in spectra]

    totals = [round(fsum(each), 6) for each in zip(*evidences, strict=True)]
    gain, period = _mean(gains) * len(spectra) / spins, TICKS / (argmax(totals) + SLOWEST)
    words = f"wins follow a cycle of about {period:.3g} ticks, whose phase may differ by {whose}"
    yield Clue("time", words, OWN_METHOD, max(totals), gain)
    words = f"wins follow a cycle whose length may differ by {whose}"
    evidence = fsum([logsumexp(each) - log(len(each)) for each in evidences])
    yield Clue("time", words, OWN_METHOD, evidence, gain, VAGUE)


def _mean(numbers: Sequence[float]) -> float:
    return fsum(numbers) / len(numbers)
