"""The packed filter over unseen spins against a sum over every way to fill them in."""

from functools import partial
from itertools import product
from math import exp, fsum, log, prod
from random import Random

import pytest

from model.fast.window import Window
from model.inference import gaps
from model.inference.gaps import BIG, HIDDEN, LOST, SMALL, Marginals, Regime, WinProcess
from model.inference.settings import LOGIT_STEP
from model.rule import Rule, parity
from model.support.numerics import sigmoid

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


def regime_at(rule, results, tick):
    cell = sum((results[tick - lag] != LOST) << k for k, lag in enumerate(rule.lags))
    after_big = bool(rule.size_lag) and results[tick - rule.size_lag] == BIG
    return Regime(rule.table[cell] == "+", after_big)


def probability(rule, results, flip):
    """Of the results after the first `reach`, which must all be seen."""

    def of(filled, tick):
        regime = regime_at(rule, filled, tick)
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
    before, after = (WinProcess(rule, partial(chances, sign=sign)) for sign in (1, -1))

    found, _ = gaps.filtered([(before, flip), (after, len(results))], bytes(results))

    later = prod(chance for tick, chance in found.items() if tick >= rule.reach)
    assert later == pytest.approx(probability(rule, results, flip), rel=5e-3)


def test_the_long_run_rate_of_a_streak_is_its_markov_chains():
    streak = WinProcess(
        parity(1), lambda regime: (0.8, 0.2, 0.0) if regime.holds else (0.4, 0.3, 0.3)
    )
    win_rate = 0.2 / (0.2 + 0.4)  # as many streaks begin as end
    assert streak.long_run_results()[LOST] == pytest.approx(1 - win_rate, abs=1e-4)


def test_a_lone_spin_is_taken_at_the_long_run_rates():
    def wins(offset):
        return sigmoid(offset - 1), sigmoid(offset + 0.5)  # after a loss, and after a win

    def streak(offset):
        rows = [(1 - win, win / 2, win / 2) for win in wins(offset)]
        return WinProcess(parity(1), lambda regime: rows[not regime.holds])

    def log_rates(offset):
        begin, go_on = wins(offset)
        rate = begin / (begin + 1 - go_on)
        return [log(1 - rate), log(rate / 2), log(rate / 2)]

    found = gaps.lone_spins(streak(-LOGIT_STEP), streak(LOGIT_STEP), (0.5, 0.3, 0.2), 1)

    scores = [(b - a) / 0.002 for a, b in zip(log_rates(-0.001), log_rates(0.001), strict=True)]
    information = fsum(exp(x) * s**2 for x, s in zip(log_rates(0), scores, strict=True))
    for spin, *expected in zip(found, log_rates(0), scores, strict=True):
        assert spin == pytest.approx((*expected, information), rel=0.05)


def both_filters(rule, results):
    """What `Window` and `Marginals` make of some results: the chances, and the last cells."""
    table = WinProcess(rule, partial(chances, sign=1)).observations
    size_spins = [HIDDEN] * (rule.size_lag or 0) + results
    observations = [table[size][own] for size, own in zip(size_spins, results, strict=False)]
    for kind in (Window, Marginals):
        seen, last = kind.even(rule, 0).after(observations)
        yield seen, last.cells()


def played(rule, ticks, random):
    results = [LOST] * rule.reach
    for tick in range(rule.reach, ticks):
        results += random.choices((LOST, SMALL, BIG), chances(regime_at(rule, results, tick), 1))
    return results


@pytest.mark.parametrize("rule", [*RULES, parity(2, 9, size_lag=2)])
def test_marginals_equal_the_window_where_unseen_spins_are_far_apart(rule):
    results = played(rule, 100, Random(0))
    results[30] = results[60] = results[-2] = HIDDEN

    (exact, cells), (rough, rough_cells) = both_filters(rule, results)

    assert list(rough) == list(exact)
    for tick in range(2 * rule.reach, 100):  # by then the unknown start is forgotten
        assert rough.get(tick) == pytest.approx(exact.get(tick), abs=1e-3)
    assert rough_cells == pytest.approx(cells, abs=1e-3)


@pytest.mark.parametrize("rule", [*RULES[:4], parity(2, 9, size_lag=2)])
def test_marginals_lose_little_to_the_window_among_many_gaps(rule):
    random = Random(1)
    results = [HIDDEN if random.random() < 0.3 else r for r in played(rule, 600, random)]

    exact, rough = (fsum(map(log, seen.values())) for seen, _ in both_filters(rule, results))

    counts = [results.count(result) for result in (LOST, SMALL, BIG)]
    without_rule = fsum(count * log(count / sum(counts)) for count in counts)
    assert rough == pytest.approx(exact, abs=0.1 * (exact - without_rule))
