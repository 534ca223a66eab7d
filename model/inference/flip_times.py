"""When a flip may come, and what a gradual one looks like."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from math import fsum

ANY_TIME = 0.02  # the prior mass that is spread over all ticks, to catch flips out of range
SPARSE_STRIDE = 8  # where few spins were seen, one flip time stands for this many

ByFlip = dict[int, float]  # a number for each flip time; a missing one is 0

# Given the starting sign, a ramp and some ticks: for each tick, and each place that it may have in
# the ramp, its log-likelihood there, less its log-likelihood under the abrupt flip.
RampRows = Callable[[int, int, range], Iterable[Sequence[float]]]


@lru_cache(maxsize=2)
def flip_prior(cutoff: int, flip_range: tuple[float, float], dense_from: int = 0) -> ByFlip:
    """P(flip at f): even within the range, and never zero outside it."""
    first, last = (round(fraction * cutoff) for fraction in flip_range)
    outside = ANY_TIME / (cutoff + 1)
    inside = outside + (1 - ANY_TIME) / (last - first + 1)
    prior = [inside if first <= f <= last else outside for f in range(cutoff + 1)]
    sparse = [range(dense_from)[f : f + SPARSE_STRIDE] for f in range(0, dense_from, SPARSE_STRIDE)]
    merged = {run[len(run) // 2]: fsum(prior[run.start : run.stop]) for run in sparse}
    return merged | dict(enumerate(prior[dense_from:], start=dense_from))


def ramp_ticks(flip: int, ramp: int) -> range:
    """The ticks at which a drifting m(t) is between +1 and −1."""
    return range(flip - ramp // 2, flip - ramp // 2 + ramp)


def direction(tick: int, flip: int, ramp: int) -> float:
    """m(t).

    >>> [direction(tick, flip=3, ramp=4) for tick in range(6)]
    [1.0, 0.75, 0.25, -0.25, -0.75, -1.0]
    """
    ticks = ramp_ticks(flip, ramp)
    if tick in ticks:
        return 1 - (2 * ticks.index(tick) + 1) / ramp
    return 1.0 if tick < flip else -1.0


def ramp_gains(rows: RampRows, sign: int, flips: range, ramp: int, cutoff: int) -> list[float]:
    """log P(spins | a ramp around f) − log P(spins | an abrupt flip at f), for each f."""
    start, stop = ramp_ticks(flips[0], ramp).start, ramp_ticks(flips[-1], ramp).stop
    beyond = [(0.0,) * ramp]
    table = [*beyond * -start, *rows(sign, ramp, range(max(start, 0), min(stop, cutoff)))]
    table += beyond * (stop - start - len(table))
    # A ramp takes place 0 from its first tick, place 1 from the next, …: a diagonal of the table.
    places = [column[place:] for place, column in enumerate(zip(*table, strict=True))]
    return list(map(fsum, zip(*places, strict=False)))
