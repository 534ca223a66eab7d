"""The parts of the M-step that count rather than climb, on inputs whose answers are known."""

from collections import Counter
from math import sin, tau
from random import Random

import pytest

from model.fitting.changes import (
    FIRST_CHAIN,
    LATEST,
    PACES,
    fitted_chain,
    fitted_flip_range,
    usual_durations,
)
from model.fitting.periods import best_period
from model.fitting.structure import term_penalty
from model.mechanism import SIZES, Chain, Jumps
from model.support.schema import from_data, to_data
from model.win_rule import TERMS


def test_a_chain_is_recovered_from_its_expected_counts():
    starts, arrivals = (0.1, 0.1, 0.2, 0.5, 0.1), (0.3, 0.05, 0.15, 0.2, 0.3)
    jumps = [Jumps(0.002 * (n + 1), 0.01 / (n + 1), 0.003) for n in range(len(SIZES))]
    pace, counts = [3 / max(1 + age, LATEST) for age in PACES], Counter()
    for n, size in enumerate(SIZES):
        counts["start", size], counts["arrival", size] = 1e4 * starts[n], 1e4 * arrivals[n]
        for age in PACES:
            counts["ticks", age, size] = ticks = 1e6 * (1 + n * age % 4)
            for kind, rate in jumps[n]._asdict().items():
                counts[kind, age, size] = rate * pace[age] * ticks

    found = fitted_chain(FIRST_CHAIN, counts)

    assert found.starts == pytest.approx(starts, rel=0.01)
    assert found.arrivals == pytest.approx(arrivals, rel=0.01)
    # Only the product of a rate and a pace is determined.
    ours = [rate * p for rates in found.jumps for rate in rates for p in found.pace]
    assert ours == pytest.approx([r * p for rates in jumps for r in rates for p in pace], rel=0.01)


def test_a_chain_keeps_only_the_sizes_and_paces_that_the_counts_show():
    counts = Counter({("start", 1.0): 300, ("start", 0.7): 9, ("ticks", 4, 0.7): 2000})
    for age, reversals in zip(PACES, (0, 16, 14, 11, 60, 60, 10, 12, 8), strict=True):
        counts["ticks", age, 1.0] = 10_000
        counts["reversal", age, 1.0] = counts["new_level", age, 1.0] = reversals

    found = fitted_chain(FIRST_CHAIN, counts)

    assert found.starts == found.arrivals == pytest.approx((0, 0, 0, 1, 0), abs=1e-9)
    assert [len({*found.pace[a:b]}) for a, b in ((0, 4), (4, 6), (6, 9), (0, 9))] == [1, 1, 1, 3]
    assert found.jumps[3].new_level < 0.01 * found.jumps[3].reversal


@pytest.mark.parametrize(
    ("alike", "expected"), [([], []), ([2] * 40, []), ([44, 45, 45, 46] * 9 + [30] * 15, [45, 30])]
)
def test_durations_are_usual_only_if_many_are_alike(alike, expected):
    assert usual_durations(Counter(("lasted", n) for n in [*range(1, 120), *alike])) == expected


@pytest.mark.parametrize("ticks", [0, 1e6])
def test_a_chain_without_a_jump_is_still_valid(ticks):
    counts = {("ticks", age, size): ticks for age in PACES for size in SIZES}
    found = from_data(Chain, to_data(fitted_chain(FIRST_CHAIN, counts)), "which checks it")
    assert 0 < max(map(sum, found.jumps)) * max(found.pace) <= (1e-6 if ticks else 0.011)


@pytest.mark.parametrize(
    ("percentages", "expected"),
    [
        ([*range(55, 80)] * 4, (0.55, 0.8)),
        ([*range(55, 80)] * 4 + [3, 97], (0.55, 0.8)),
        ([40] * 10, (0.4, 0.41)),
        ([*range(80, 100)], (0.8, 1)),
        ([*range(1, 100, 3)], (0, 1)),
        ([40, 70], (0, 1)),
        ([], (0, 1)),
    ],
    ids=["a range", "strays", "one tick", "up to the cutoff", "anywhere", "too few", "none"],
)
def test_the_range_of_flip_times(percentages, expected):
    assert fitted_flip_range(Counter(("flip", each) for each in percentages)) == expected


def residuals_by_tick(amplitude, period, seed, ticks=230):
    """Of 500 machines, whose histories end at different ticks; and their variances."""
    random = Random(seed)
    variances = [70 * min(1, (ticks - tick) / 40) * (tick >= 8) for tick in range(ticks)]
    drives = [0.05 + amplitude * sin(tau * tick / period + 1) for tick in range(ticks)]
    pairs = zip(drives, variances, strict=True)
    return [random.gauss(drive * v, v**0.5) for drive, v in pairs], variances


@pytest.mark.parametrize("period", [2, 3, 2.5, 7.3, 9, 17, 23.5, 64, 150])
def test_a_period_is_found_and_rounded(period):
    residuals, variances = residuals_by_tick(0.5, period, seed=0)
    found, evidence = best_period(residuals, variances)
    assert found == pytest.approx(period, rel=0.02 if period > 50 else 0)
    # A sine's mean square is a half, except at the shortest period.
    square = sin(1) ** 2 if period == 2 else 0.5
    assert evidence == pytest.approx(0.5**2 * square * sum(variances) / 2, rel=0.15)


def test_noise_has_no_period_worth_its_penalty():
    evidences = [best_period(*residuals_by_tick(0, 17, seed))[1] for seed in range(10)]
    assert max(evidences) < term_penalty(TERMS["cycle"])


@pytest.mark.parametrize("ticks", [1, 2, 3])
def test_a_few_ticks_give_a_period_that_a_file_may_hold(ticks):
    assert best_period([30.0, -30.0, 30.0][:ticks], [20.0] * ticks)[0] >= 2
