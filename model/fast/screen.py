"""A rough likelihood for a rule, from counts of bits alone, to drop hopeless rules early."""

from functools import lru_cache
from itertools import pairwise
from math import log

from ..rule import Rule
from ..support.numerics import sigmoid
from .bits import SpinSets, Ticks, between


def rule_gains(
    sets: SpinSets, rule: Rule, logit: float, strength: float, start: int, parts: int
) -> list[tuple[float, float]]:
    """log P(wins | rule) − log P(wins | no rule), for s·m = +1 and −1, in even parts of a history.

    Without the rule, every spin from tick `start` on has the same `logit`.
    """
    win_up, loss_up, win_down, loss_down = _log_ratios(round(logit, 1), strength)
    complete, holds = sets.complete(rule.inputs, start), sets.holds(rule)
    wins, losses = complete & sets.won, complete & ~sets.won
    cells = wins & holds, wins & ~holds, losses & holds, losses & ~holds
    stretches = _parts(start, sets.cutoff, parts)
    counts = iter([(cell & stretch).bit_count() for stretch in stretches for cell in cells])
    return [
        (
            a * win_up + b * win_down + c * loss_up + d * loss_down,
            a * win_down + b * win_up + c * loss_down + d * loss_up,
        )
        for a, b, c, d in zip(*[counts] * len(cells), strict=True)
    ]


@lru_cache(maxsize=4)
def _parts(start: int, cutoff: int, count: int) -> list[Ticks]:
    ends = [start + (cutoff - start) * n // count for n in range(count + 1)]
    return [between(*pair) for pair in pairwise(ends)]


@lru_cache(maxsize=1024)
def _log_ratios(logit: float, strength: float) -> list[float]:
    """log P(result | rule) − log P(result | no rule): win and loss, pushed up, then down."""
    return [
        log(sigmoid(result * (logit + push)) / sigmoid(result * logit))
        for push in (strength, -strength)
        for result in (1, -1)
    ]
