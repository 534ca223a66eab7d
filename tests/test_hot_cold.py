"""The filter against a sum over every path."""

from itertools import pairwise, product
from math import exp, fsum, isfinite, log, prod
from random import Random

import pytest

from model.inference import hot_cold


def every_path(log_ratios, switch_rate):
    """The weight of each path, which has one more tick than there is evidence for."""
    return {
        path: 0.5
        * prod(switch_rate if a != b else 1 - switch_rate for a, b in pairwise(path))
        * exp(fsum(ratio * hot for ratio, hot in zip(log_ratios, path, strict=False)))
        for path in product((0, 1), repeat=len(log_ratios) + 1)
    }


def chance_hot(paths, tick):
    return fsum(w for path, w in paths.items() if path[tick]) / fsum(paths.values())


@pytest.mark.parametrize("ticks", range(8))
@pytest.mark.parametrize("switch_rate", [1e-5, 0.02, 0.5])
def test_forward_backward_equals_enumeration(ticks, switch_rate):
    random = Random(ticks)
    log_ratios = [random.uniform(-3, 3) for _ in range(ticks)]
    paths = every_path(log_ratios, switch_rate)

    filtered = hot_cold.forward(log_ratios, switch_rate)

    assert filtered.log_evidence == pytest.approx(log(fsum(paths.values())), abs=1e-12)
    assert filtered.hot_next == pytest.approx(chance_hot(paths, ticks), abs=1e-12)
    so_far = [chance_hot(every_path(log_ratios[: t + 1], switch_rate), t) for t in range(ticks)]
    assert filtered.hot == pytest.approx(so_far, abs=1e-12)
    smoothed = [chance_hot(paths, t) for t in range(ticks)]
    assert hot_cold.backward(filtered, switch_rate) == pytest.approx(smoothed, abs=1e-12)


def test_ticks_before_any_evidence_need_no_filtering():
    log_ratios = [1.5, -0.2, 2.0]
    whole = hot_cold.backward(hot_cold.forward([0.0] * 4 + log_ratios, 0.1), 0.1)
    late = hot_cold.backward(hot_cold.forward(log_ratios, 0.1), 0.1)
    assert hot_cold.before(late, 4, 0.1) + late == pytest.approx(whole, abs=1e-12)


def test_overwhelming_evidence_over_5000_ticks_neither_underflows_nor_overflows():
    log_ratios = ([2000.0] * 50 + [-2000.0] * 50) * 50
    filtered = hot_cold.forward(log_ratios, 0.02)
    assert isfinite(filtered.log_evidence)
    truth = [float(ratio > 0) for ratio in log_ratios]
    assert hot_cold.backward(filtered, 0.02) == pytest.approx(truth, abs=1e-9)
