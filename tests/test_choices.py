"""Choosing a method, and choosing between stored and refitted parameters."""

from math import dist, fsum
from random import Random

import pytest

from bench.truth import true_mechanism
from model import api
from model.contest.kit import read_kit
from model.episode import UNSEEN, Episode, Machine
from model.errors import HouseEdgeError
from model.findings import Standing
from model.fitting.account import describe
from model.methods import stale
from model.methods.comparison import HELD_OUT, beats_holder, without_held_out
from model.methods.registry import METHOD_NAMES
from model.params import Params, split_digest
from model.simulate.kit import write_kit
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import SERIAL

STORED = Params("joint", true_mechanism(WORLDS["main"]), "of another kit")


def simulate(name, split, count):
    return simulate_split(WORLDS[name]._replace(episodes=EpisodeCounts(*[count] * 3)), split, 21)


def episodes(name, split, count):
    return [each.episode.before(each.episode.cutoff) for each in simulate(name, split, count)]


def loss(params, simulated):
    forecasts = api.forecast([each.episode for each in simulated], params)
    return fsum(
        dist(forecasts[machine.query_id], truth) ** 2
        for each in simulated
        for machine, truth in zip(each.episode.machines, each.forecasts, strict=True)
    )


@pytest.mark.parametrize("name", ["adaptation", "one-moved"])
@pytest.mark.parametrize("has_train", [True, False])
def test_stale_rules_are_replaced(name, has_train):
    targets = episodes(name, "test", 24)
    if has_train:
        settled = stale.settle_with_train(
            STORED, episodes(name, "train", 24), targets, None, SERIAL
        )
    else:
        settled = stale.settle_without_train(STORED, targets, None, SERIAL)
    assert "refitted" in settled.notice
    simulated, true = (
        simulate(name, "test", 24),
        STORED._replace(state=true_mechanism(WORLDS[name])),
    )
    assert loss(settled.params, simulated) < 1.25 * loss(true, simulated)


@pytest.mark.parametrize("count", [1, 12])
def test_without_train_right_parameters_stay(count):
    targets = episodes("main", "test", count)
    settled = stale.settle_without_train(STORED, targets, None, SERIAL)
    assert settled.params == STORED._replace(digest=split_digest(targets))


def test_one_episode_can_show_rules_to_be_stale():
    settled = stale.settle_without_train(STORED, episodes("adaptation", "test", 1), None, SERIAL)
    assert {rule.lags for rule, _ in settled.params.state.rules} >= {(1, 4), (2, 6)}


def test_right_parameters_beat_a_tiny_train_split():
    train, targets = episodes("main", "train", 1), episodes("main", "test", 24)
    settled = stale.settle_with_train(STORED, train, targets, None, SERIAL)
    assert (settled.params.state, settled.fit) == (STORED.state, None)


def test_a_train_split_with_hardly_a_win_gives_way_to_the_histories(tmp_path):
    world = WORLDS["adaptation"]._replace(episodes=EpisodeCounts(1, 0, 24), machines=2)
    kit = read_kit(write_kit(tmp_path, world, 3))
    assert "on the histories to forecast" in api.predict(kit, "test", STORED).notice
    assert "on the train split" in api.predict(kit, "test", STORED, method="pooled").notice


def test_matching_parameters_are_used_as_they_are_however_wrong(adaptation_kit):
    kit = read_kit(adaptation_kit)
    stored = STORED._replace(digest=split_digest(kit.episodes("train")))
    prediction = api.predict(kit, "test", stored)
    assert (prediction.params, prediction.notice) == (stored, None)


def test_pinned_parameters_are_never_refitted(adaptation_kit):
    kit = read_kit(adaptation_kit)
    assert api.predict(kit, "test", STORED, refit=False).params == STORED
    with pytest.raises(HouseEdgeError, match="are for joint, not pooled"):
        api.predict(kit, "test", STORED, method="pooled", refit=False)


def test_forecasting_train_reads_none_of_its_labels(small_kit):
    kit = read_kit(small_kit)
    used = api.predict(kit, "train", None, method="global").params.state
    assert used == api.fit(kit.episodes("train"), "global").state
    assert used != api.fit(kit.episodes("train", labels=True), "global").state


def test_the_joint_model_stays_in_its_own_world_and_the_comparison_is_printed():
    params = api.fit(episodes("main", "train", 16))
    assert params.method == "joint"
    assert [s.method for s in params.findings.comparison] == list(METHOD_NAMES[1:])
    assert all(name in describe(params) for name in METHOD_NAMES)


def test_another_method_takes_over_in_a_world_outside_the_family():
    """Each machine favours one big payout of its own, which the joint model has no term for."""
    random = Random(1)

    def machine():
        favourite = random.choice((2, 3, 4))
        return Machine("q", "m", "a", 0, bytes(random.choice((0, favourite)) for _ in range(60)))

    params = api.fit([Episode("e", 60, tuple(machine() for _ in range(8))) for _ in range(16)])
    assert params.method != "joint"
    assert describe(params).endswith(f"Method: {params.method}")


@pytest.mark.parametrize(
    ("lead", "halves", "wins"),
    [(0.03, (0.02, 0.04), True), (0.03, (-0.01, 0.07), False), (0.01, (0.01, 0.01), False)],
)
def test_a_challenger_must_win_both_halves_and_by_more_than_chance(lead, halves, wins):
    assert beats_holder(Standing("pooled", 100, lead, 0.01, halves)) == wins


def test_held_out_spins_and_labels_are_hidden_from_the_fits():
    (simulated,) = simulate("main", "train", 1)
    visible = without_held_out(simulated.episode)
    for shown, machine in zip(visible.machines, simulated.episode.machines, strict=True):
        assert shown.spins == machine.spins[:-HELD_OUT] + bytes([UNSEEN]) * HELD_OUT
        assert shown.label is None
