"""A test of whether changes are undone after a fixed time.

The residuals along the rule are lined up by their *age*, the ticks since the machine's change
began. A return is a step in their mean. With the score S = Σ ±residual, by the sign of the rule's
term, a step at some age gains (S²/V before it + S²/V from it on − S²/V of all) / 2 nats.

V = Σ |residual| / 2 is the mean of the expected and the actual squares. Either alone would
overstate what a few nearly certain spins say.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, repeat, zip_longest
from math import copysign, fsum
from operator import mul

from ..inference.change_model import DRIFT, SHARED
from ..support.numerics import argmax
from .leads import Lead, Return, Sums, TestedMachine
from .periods import LONGEST
from .structure import RETURN_PENALTY


def sums(machines: Sequence[TestedMachine]) -> Sums:
    """S and V by condition and age."""
    by_condition = defaultdict(list)
    for _, found, _ in machines:
        since = slice(found.first_change, found.first_change + LONGEST)
        signs = map(copysign, repeat(1), found.pattern[since])
        by_condition[found.condition].append(map(mul, found.residuals[since], signs))
    return {
        (condition, age): [fsum(scores), fsum(map(abs, scores)) / 2]
        for condition, own in by_condition.items()
        for age, scores in enumerate(zip_longest(*own, fillvalue=0.0))
    }


def leads(totals: Sums) -> list[Lead]:
    """One at most: a shared change's if it is significant, as that one has a sharp beginning."""
    by_condition = defaultdict(list)
    for (condition, _), pair in sorted(totals.items()):
        by_condition[condition].append(pair)
    found = [_step(by_condition[each]) for each in (SHARED, DRIFT) if each in by_condition]
    return [lead for lead in found if lead.is_significant][:1]


def _step(by_age: Sequence[Sequence[float]]) -> Lead:
    """At its likeliest age."""
    scores, squares = ([0.0, *accumulate(each)] for each in zip(*by_age, strict=True))
    split = [
        round(_nats(s, v) + _nats(scores[-1] - s, squares[-1] - v), 6)
        for s, v in zip(scores, squares, strict=True)
    ]
    evidence = max(split) - split[0]
    return Lead(Return(argmax(split)), evidence, RETURN_PENALTY, evidence)


def _nats(score: float, square: float) -> float:
    return score**2 / square / 2 if square > 1e-9 else 0.0
