"""Choosing a method."""

from random import Random

import pytest
from model.fitting.account import describe

from model import api
from model.episode import UNSEEN, Episode, Machine
from model.findings import Standing
from model.methods.comparison import HELD_OUT, beats_holder, without_held_out
from model.methods.registry import METHOD_NAMES
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts


def simulate(name, split, count):
    return simulate_split(WORLDS[name]._replace(episodes=EpisodeCounts(*[count] * 3)), split, 21)


def episodes(name, split, count):
    return [each.episode.before(each.episode.cutoff) for each in simulate(name, split, count)]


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
