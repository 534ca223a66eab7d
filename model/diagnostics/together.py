"""What the machines of an episode do together, beyond what its hot state explains."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import cos, fsum, hypot, pi
from operator import mul

from ..inference.offsets import block_sums
from ..support.numerics import dot, vector_sum
from .aspects import Case
from .clue import AT_CUTOFF, OWN_METHOD, VAGUE, Clue, dispersion
from .cycles import Spectrum, own_cycles

PARTS = 8  # of a history, within which the two slowest waves are about level
DRIFTS = [[cos(pi * half_turns * (n + 0.5) / PARTS) for n in range(PARTS)] for half_turns in (1, 2)]
SHOCK = "If a fresh shock on each tick is the cause, no forecast can win these points."
ByTick = Sequence[Sequence[float]]  # for each episode


def together(cases: Sequence[Case], spins: int) -> Iterator[Clue]:
    episodes = [[found.residuals for found in own] for _, own in cases if own]
    sums = [*map(vector_sum, episodes)]
    squares = [[root * root for root in map(hypot, *series)] for series in episodes]
    yield from own_cycles("episode", [*map(Spectrum.of, sums)], spins)
    yield _drift(sums, squares, spins)
    yield _same_tick(sums, squares, spins)


def _drift(sums: ByTick, squares: ByTick, spins: int) -> Clue:
    scores, informations = [], []
    for series in zip(sums, squares, strict=True):
        own, square = (block_sums(x, -(-len(x) // PARTS), PARTS) for x in series)
        scores += [dot(own, wave) for wave in DRIFTS]
        informations += [dot(square, map(mul, wave, wave)) for wave in DRIFTS]
    evidence, gain = dispersion(scores, informations)
    words = "the chance of a win drifts for a whole episode at once, further than its hot state can"
    return Clue("time", words, OWN_METHOD, evidence, AT_CUTOFF * gain / spins, VAGUE / AT_CUTOFF)


def _same_tick(sums: ByTick, squares: ByTick, spins: int) -> Clue:
    """The products of different machines' residuals are the score of a shared shock's variance."""
    products = [x * x - square for x, square in zip(chain(*sums), chain(*squares), strict=True)]
    score, information = max(fsum(products), 0) / 2, dot(products, products) / 4 + 1
    evidence, gain = score**2 / information / 2, score / information * fsum(chain(*squares)) / 2
    words = "the machines of an episode win and lose together, on the same tick"
    return Clue("same tick", words, SHOCK, evidence, gain / spins, VAGUE)
