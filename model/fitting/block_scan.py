"""Tests for features whose sign may differ between machines, or over time.

Such signs cancel in S = Σ residual·f. So S is taken over short blocks of one machine, and the test
is of whether Σ S² exceeds Σ V, where V = Σ (residual·f)². The features are every parity of some
earlier wins, which shows a missed rule; the empty one, which shows a wandering rate; and the
machine's own pattern, which shows a rule whose strength is not as the mechanism has it.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import fsum, hypot, log
from operator import mul

from ..episode import MAX_LAG
from ..fast.bits import SpinSets
from ..fast.correlations import parity_squares
from ..rule import MAX_REACH, subsets
from ..support.numerics import dot
from ..win_rule import TERM_PENALTY
from .leads import ALL_LAGS, Lead, Sums, TestedMachine

BLOCK = 64  # ticks within which a sign is taken to hold: less than a change leaves on either side
FAR_BLOCKS = 20  # of a batch, for lags past the near ones: a rule shows in a few machines
# Sets of eight lags: the near ones, and enough others to hold each pair that reaches further
_QUARTERS = [tuple(ALL_LAGS[n : n + 4]) for n in range(0, MAX_REACH, 4)]
WINDOWS = {a + b: subsets(a + b) for a, b in combinations(_QUARTERS, 2)}


def sums(machines: Sequence[TestedMachine]) -> Sums:
    """For each feature, Σ S², Σ V and Σ V² over the blocks tested; and Σ V over all."""
    blocks, squares, along_rule = [], [], []
    for view, found, residuals in machines:
        won = SpinSets.of(view.machine.spins).won
        for stop in range(view.cutoff, MAX_LAG, -BLOCK):
            start = max(stop - BLOCK, 0)
            if square := hypot(*(own := found.residuals[start:stop])) ** 2:
                blocks.append((won, start, residuals[start:stop]))
                squares.append(square)
                signed = list(map(mul, own, found.pattern[start:stop]))
                along_rule.append((fsum(signed) ** 2, hypot(*signed) ** 2))
    if not blocks:
        return {}
    scores, expected = zip(*along_rule, strict=True)
    totals: Sums = {"strength": [fsum(scores), *_expected(expected, len(blocks))]}
    for window, parities in WINDOWS.items():
        count = len(blocks) if window[-1] == MAX_LAG else FAR_BLOCKS
        by_parity, rest = parity_squares(blocks[:count], window), _expected(squares, count)
        for lags, total in zip(parities, by_parity, strict=True):
            totals.setdefault(lags, [total, *rest])
    return totals


def _expected(squares: Sequence[float], count: int) -> list[float]:
    return [fsum(squares[:count]), dot(squares[:count], squares[:count]), fsum(squares)]


def leads(totals: Sums) -> Iterator[Lead]:
    """Σ S² is about chi-square, with as many degrees of freedom as there are blocks that count."""
    for subject, (squares, expected, spread, whole) in totals.items():
        tests = 1 if subject in ("strength", ()) else len(WINDOWS) * 2**MAX_LAG
        evidence = gain = 0.0
        if squares > expected and spread:
            ratio, freedom = squares / expected, expected**2 / spread
            evidence = freedom / 2 * (ratio - 1 - log(ratio))
            gain = (squares - expected) / spread * whole / 2  # as E S² = V + coefficient²·V²
        yield Lead(subject, evidence, TERM_PENALTY + log(tests), gain)
