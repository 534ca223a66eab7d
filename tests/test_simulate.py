"""The simulator plays the win rule as written, checked from its hidden truth."""

from collections import Counter
from itertools import pairwise
from math import exp, fsum, sqrt

import pytest

from model.episode import UNSEEN
from model.simulate.play import simulate_episode, simulate_split
from model.simulate.worlds import TWISTS, WORLDS, EpisodeCounts


def episodes_of(world, count, seed=3):
    return simulate_split(world._replace(episodes=EpisodeCounts(count, 0, 0)), "train", seed)


def win_rule(mechanism, simulated, index, tick):
    """The five probabilities at a tick of a complete history, straight from the equations."""
    machines, truth = simulated.episode.machines, simulated.truths[index]
    machine, rule = machines[index], truth.rule
    cell = sum(2**k for k, lag in enumerate(rule.lags) if machine.spins[tick - lag])
    direction = 1
    if simulated.condition == "shared_change":
        direction = -1 if tick >= truth.flip else 1
    if simulated.condition == "drift":
        direction = max(-1, min(1, (truth.flip - tick) / (mechanism.ramp / 2)))
    peers = [m.spins[tick - mechanism.peer_lag] > 0 for m in machines if m is not machine]
    z = (
        mechanism.strength * truth.sign * direction * rule.value(cell)
        + mechanism.signal_effect * machine.signal
        + mechanism.hot_effect * simulated.hot[tick]
        + (mechanism.peer_effect * (sum(peers) / len(peers) - 0.5) if peers else 0)
        + truth.offset
    )
    regime = rule.size_lag and truth.size_sign * (-1, 1)[machine.spins[tick - rule.size_lag] >= 2]
    b0, b1, *big = mechanism.payout_weights[machine.kind]
    weights = [b0, b1 * exp(z), *(b * exp(z + mechanism.size_tilt * (regime or 0)) for b in big)]
    return [weight / fsum(weights) for weight in weights]


def assert_truth_follows_the_win_rule(world, count):
    for simulated in episodes_of(world, count):
        if simulated.condition != "short_history":
            for index, forecast in enumerate(simulated.forecasts):
                expected = win_rule(world.mechanism, simulated, index, simulated.episode.cutoff)
                assert forecast == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", [name for name in WORLDS if name not in TWISTS])
def test_true_probabilities_follow_the_win_rule(name):
    assert_truth_follows_the_win_rule(WORLDS[name], 4)


def test_a_cutoff_inside_the_ramp_or_on_the_flip():
    mechanism = WORLDS["main"].mechanism._replace(flip_range=(0.8, 1.0))
    world = WORLDS["main"]._replace(mechanism=mechanism, cutoffs=(20, 20))
    assert_truth_follows_the_win_rule(world, 80)


def test_spins_are_drawn_from_the_true_probabilities(small_world, small_splits):
    observed, expected = Counter(), Counter()
    for simulated in small_splits["train"]:
        if simulated.condition == "short_history":
            continue
        for index, machine in enumerate(simulated.episode.machines):
            for tick in range(8, simulated.episode.cutoff):
                probabilities = win_rule(small_world.mechanism, simulated, index, tick)
                band = int(5 * probabilities[0])
                observed[band, machine.spins[tick]] += 1
                expected.update({(band, k): p for k, p in enumerate(probabilities)})
    assert len(expected) == 25
    assert all(abs(observed[key] - due) < 4 * sqrt(due) for key, due in expected.items())


def test_hidden_draws_have_the_worlds_distributions():
    simulations = episodes_of(WORLDS["main"]._replace(cutoffs=(100, 100)), 120)
    truths = [truth for simulated in simulations for truth in simulated.truths]
    steps = [a != b for simulated in simulations for a, b in pairwise(simulated.hot)]
    assert sum(steps) / len(steps) == pytest.approx(0.015, abs=0.003)
    assert sqrt(fsum(t.offset**2 for t in truths) / len(truths)) == pytest.approx(0.2, abs=0.015)
    draws = Counter((truth.rule, truth.sign, truth.size_sign) for truth in truths)
    assert list(draws.values()) == pytest.approx([len(truths) / 12] * 12, abs=30)


@pytest.mark.parametrize(
    ("cutoff", "constants", "shared", "drift"),
    [
        (192, {}, (92, 137), (104, 149)),  # starts 55 to 100 ticks before the cutoff
        (40, {}, (10, 24), (22, 36)),  # shrunk to 16 to 30
        (100, {"flip_range": (0.58, 0.78)}, (58, 78), (58, 78)),
    ],
)
def test_when_changes_come(cutoff, constants, shared, drift):
    mechanism = WORLDS["main"].mechanism._replace(**constants)
    world = WORLDS["main"]._replace(mechanism=mechanism, cutoffs=(cutoff, cutoff), machines=1)
    for first, (low, high) in ((2, drift), (3, shared)):
        played = (simulate_episode(world, "train", 3, n) for n in range(first, 800, 4))
        flips = [simulated.truths[0].flip for simulated in played]
        assert (min(flips), max(flips)) == (low, high)


def test_conditions_differ_in_flips_and_gaps(small_splits):
    stable, short, drift, shared = small_splits["train"][:4]
    assert {truth.flip for truth in stable.truths + short.truths} == {None}
    assert len({truth.flip for truth in drift.truths}) > 1
    assert len({truth.flip for truth in shared.truths} - {None}) == 1
    assert [s.episode.is_short() for s in (stable, short, drift, shared)] == [0, 1, 0, 0]
    gaps = {tuple(k == UNSEEN for k in machine.spins) for machine in short.episode.machines}
    assert len(gaps) == 8
    assert all(gap.count(False) == 64 and not any(gap[-40:]) for gap in gaps)


def test_a_wandering_offset_keeps_its_spread_and_forgets():
    world = WORLDS["wander"]
    even = world.mechanism._replace(payout_weights={"a": (4, 1, 1, 1, 1)}, signal_effect=0.0)
    simulations = episodes_of(world._replace(mechanism=even, cutoffs=(240, 240)), 48)
    complete = [s for s in simulations if s.condition != "short_history"]
    pairs = [pair for s in complete for pair in zip(s.episode.machines, s.truths, strict=True)]

    def covariance(ticks):
        return fsum(t.offset * (0.5 - m.spins[ticks].count(0) / 10) for m, t in pairs) / len(pairs)

    assert fsum(t.offset**2 for _, t in pairs) / len(pairs) == pytest.approx(1, abs=0.25)
    assert covariance(slice(-10, None)) > 0.14
    assert abs(covariance(slice(10))) < 0.05


def test_an_episode_depends_only_on_its_seed_split_and_number(small_world):
    def spins(*key):
        return simulate_episode(small_world, *key).episode.machines[0].spins

    assert episodes_of(small_world, 3)[2] == simulate_episode(small_world, "train", 3, 2)
    keys = [("train", 3, 0), ("test", 3, 0), ("train", -3, 0), ("train", 3, 4)]
    assert len({spins(*key) for key in keys}) == len(keys)
