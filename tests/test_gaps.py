"""The packed filter over unseen spins against a sum over every way to fill them in."""

from itertools import product
from math import fsum, prod
from random import Random

import pytest

from model.inference import gaps
from model.inference.gaps import BIG, HIDDEN, LOST, SMALL, Chain, Regime
from model.rule import Rule, parity

RULES = [
    parity(1, 3, size_lag=1),
    parity(2),
    Rule((1, 2, 4), "---+-+++", size_lag=3),
    Rule((1, 2), "---+", size_lag=5),
    Rule(size_lag=2),
]
BIG_SHARE = 0.4  # the same in every regime, so that an unseen win's size is independent


def chances(regime, sign):
    win = (0.85 if regime.holds == (sign > 0) else 0.1) + 0.1 * regime.after_big
    return 1 - win, win * (1 - BIG_SHARE), win * BIG_SHARE


def probability(rule, results, flip):
    """Of the results after the first `reach`, which must all be seen."""

    def of(filled, tick):
        cell = sum((filled[tick - lag] != LOST) << k for k, lag in enumerate(rule.lags))
        after_big = bool(rule.size_lag) and filled[tick - rule.size_lag] == BIG
        regime = Regime(rule.table[cell] == "+", after_big)
        return chances(regime, 1 if tick < flip else -1)[filled[tick]]

    options = [(LOST, SMALL, BIG) if result == HIDDEN else (result,) for result in results]
    ticks = range(rule.reach, len(results))
    return fsum(prod(of(filled, tick) for tick in ticks) for filled in product(*options))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(4))
def test_the_filter_equals_enumeration(rule, seed):
    random = Random(seed)
    results = [random.choice((LOST, LOST, SMALL, BIG)) for _ in range(rule.reach + 11)]
    for tick in random.sample(range(rule.reach, len(results)), 5):
        results[tick] = HIDDEN
    flip = random.randrange(len(results) + 3)
    before, after = (Chain(rule, lambda regime, s=sign: chances(regime, s)) for sign in (1, -1))

    found = gaps.forward(before, after, flip, bytes(results)).chances

    later = prod(chance for tick, chance in found.items() if tick >= rule.reach)
    assert later == pytest.approx(probability(rule, results, flip), rel=2e-3)


def test_the_long_run_rate_of_a_streak_is_its_markov_chains():
    chain = Chain(parity(1), lambda regime: (0.8, 0.2, 0.0) if regime.holds else (0.4, 0.3, 0.3))
    win_rate = 0.2 / (0.2 + 0.4)  # as many streaks begin as end
    assert chain.long_run_results()[LOST] == pytest.approx(1 - win_rate, abs=1e-4)
