"""Hedge and its experts, against their definitions."""

from math import exp
from random import Random

import pytest

from model.methods import baselines
from model.methods.experts import (
    UNKNOWN,
    Memory,
    Replay,
    calibration_slope,
    frequencies,
    next_forecast,
    size_panel,
    win_panels,
)
from model.methods.payouts import nudged
from model.rule import parity

RULES = (parity(1, 3, size_lag=1), parity(2, 5, size_lag=2))
NO_COUNTS = baselines.fit([])


def test_an_expert_forecasts_its_cells_discounted_frequency():
    track = frequencies([1, 2, 1, UNKNOWN, 1], bytes([1, 0, 0, 1]), 0.25, Memory(0.5, 2))
    assert track == pytest.approx([0.25, 0.25, (1 + 0.5) / 3, 0.25, (0.5 + 0.5) / 3.5])


def test_hedge_weighs_by_discounted_brier_loss():
    tracks = [[0.9, 0.2, 0.7], [0.5, 0.5, 0.1]]
    first, second = exp(-3 * (0.8 * 0.1**2 + 0.2**2)), exp(-3 * (0.8 * 0.5**2 + 0.5**2))
    expected = (0.7 * first + 0.1 * second) / (first + second)
    assert next_forecast(tracks, bytes([1, 0]), 3, 0.8) == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize("number", [0, 1])  # a complete history, and a short one
def test_no_expert_looks_ahead(small_splits, number):
    def panels(episode):
        sizes = [size_panel(machine, RULES, NO_COUNTS) for machine in episode.machines]
        return [*win_panels(episode, RULES, NO_COUNTS), *sizes]

    episode = small_splits["test"][number].episode
    for whole, start in zip(
        panels(episode), panels(episode.before(episode.cutoff - 9)), strict=True
    ):
        asked = len(start.outcomes) + (len(whole.outcomes) - len(start.outcomes) == 9)
        assert [t[:asked] for t in whole.tracks] == [t[:asked] for t in start.tracks]


def test_the_episode_expert_follows_the_other_machines(small_splits):
    episode = small_splits["test"][0].episode
    own, *others = episode.machines

    def episode_expert(outcome):
        peers = (m._replace(spins=bytes([outcome]) * episode.cutoff) for m in others)
        panel = next(win_panels(episode._replace(machines=(own, *peers)), (), NO_COUNTS))
        return panel.tracks[-1][-1] - panel.usual

    assert episode_expert(0) < 0 < episode_expert(1)


@pytest.mark.parametrize("slope", [0.7, 1.3])
def test_calibration_recovers_a_known_slope(slope):
    rng = Random(2)
    moves = [rng.uniform(-3, 3) for _ in range(8000)]
    replays = [Replay(0.3, nudged(0.3, m), rng.random() < nudged(0.3, slope * m)) for m in moves]
    assert calibration_slope(replays) == pytest.approx(slope, abs=0.06)
    assert calibration_slope([]) == 1
