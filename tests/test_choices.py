"""Choosing a method."""

from random import Random

import pytest

from model import api
from model.diagnostics import verdict
from model.episode import UNSEEN, Episode, Machine, without_copies
from model.errors import Notice
from model.findings import FITS, TOO_LITTLE_DATA, HeldOutResult, Verdict
from model.fitting import fit as joint_fit
from model.methods.comparison import HELD_OUT, is_better, result_of, without_held_out
from model.methods.registry import METHOD_NAMES
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.summary import describe


def train(count, seed=21):
    world = WORLDS["main"]._replace(episodes=EpisodeCounts(count, 0, 0))
    return [each.episode for each in simulate_split(world, "train", seed)]


def renamed(episode, name):
    machines = [m._replace(query_id=name + m.query_id) for m in reversed(episode.machines)]
    return episode._replace(episode_id=name, machines=tuple(machines))


@pytest.fixture
def joint_fits(monkeypatch):
    """The longest history that each fit of the joint model saw."""
    seen = []

    def counted(episodes, workers, fit_joint=joint_fit.fit_joint):
        seen.append(max(episode.cutoff for episode in episodes))
        return fit_joint(episodes, workers)

    monkeypatch.setattr(joint_fit, "fit_joint", counted)
    return seen


def test_a_joint_model_that_fits_is_fitted_once_and_meets_no_rival(joint_fits):
    episodes = train(24)
    params = api.fit(episodes)
    assert (params.method, params.findings.joint.verdict.verdict) == ("joint", FITS)
    assert params.findings.comparison == ()
    assert joint_fits == [max(episode.cutoff for episode in episodes)]
    assert "Verdict: fits" in describe(params)


@pytest.mark.parametrize(("cutoff", "fits"), [(150, [150]), (40, [40, 40 - HELD_OUT - 1])])
def test_in_doubt_it_is_compared_and_refitted_only_if_that_matters(joint_fits, cutoff, fits):
    params = api.fit([episode.before(cutoff) for episode in train(1)])
    assert [result.method for result in params.findings.comparison] == list(METHOD_NAMES[1:])
    assert all(name in describe(params) for name in METHOD_NAMES)
    assert joint_fits == fits


def test_another_method_takes_over_in_a_world_outside_the_family():
    """Each machine favours one big payout of its own, which the joint model has no term for."""
    random = Random(1)

    def machine():
        favourite, wins = random.choice((2, 3, 4)), [random.random() < 0.5]
        while len(wins) < 100:
            wins.append(wins[-1] == (random.random() < 0.8))
        sizes = (favourite if random.random() < 0.7 else random.choice((2, 3, 4)) for _ in wins)
        return Machine("q", "m", random.choice("ab"), 0, bytes(map(int.__mul__, sizes, wins)))

    params = api.fit([Episode("e", 100, tuple(machine() for _ in range(8))) for _ in range(16)])
    found = params.findings.joint
    assert params.method != "joint"
    assert describe(params).endswith(f"Method: {params.method}")
    assert found.words
    assert all(words in describe(params) for words in found.words)


@pytest.mark.parametrize(
    ("lead", "halves", "wins"),
    [(0.03, (0.02, 0.04), True), (0.03, (-0.01, 0.07), False), (0.01, (0.01, 0.01), False)],
)
def test_a_rival_must_win_both_halves_and_by_more_than_chance(lead, halves, wins):
    assert is_better(HeldOutResult("pooled", 100, lead, 0.01, halves)) == wins


@pytest.mark.parametrize(("episodes", "shared"), [(2, 0.0), (2, 0.1), (4, 0.1), (30, 0.1)])
def test_an_equal_rival_seldom_wins_however_few_the_episodes(episodes, shared):
    random = Random(episodes)

    def saved(lead):
        lucks = [random.gauss(lead, shared) for _ in range(episodes)]
        return [[random.gauss(luck, 0.3) for _ in range(16)] for luck in lucks]

    assert sum(is_better(result_of("rival", saved(0))) for _ in range(400)) <= 400 / 30
    assert is_better(result_of("rival", saved(2)))


def test_two_episodes_that_agree_by_luck_do_not_hand_over_the_choice(monkeypatch):
    monkeypatch.setattr(verdict, "judge", lambda *_: Verdict(TOO_LITTLE_DATA))
    params = api.fit(train(2))
    assert (params.method, len(params.findings.comparison)) == ("joint", 8)


@pytest.mark.parametrize("method", [None, "experts"])
def test_copies_under_new_ids_are_no_evidence(method):
    episodes = train(2)
    copies = [renamed(episode, name) for name in "abc" for episode in episodes]
    with pytest.warns(Notice, match="left out of the fit: 4"):
        params = api.fit(copies, method)
    once = api.fit(episodes, method)
    assert (params.state, params.findings[2:]) == (once.state, once.findings[2:])
    assert params.is_fitted_on(copies)


def test_a_baseline_counts_copies_as_the_organizers_do():
    once, twice = (api.fit(train(1) * n, "global").state.counts["steady"] for n in (1, 2))
    assert sum(map(sum, twice)) == 2 * sum(map(sum, once)) > 0


def test_slight_episodes_may_be_alike_by_chance():
    episodes = [Episode(name, 3, (Machine(name, "m", "a", 0, b"\0\1\0"),)) for name in "abc"]
    assert without_copies(episodes) == episodes


def test_the_held_out_spins_are_hidden_from_the_fits():
    (episode,) = train(1)
    for shown, machine in zip(without_held_out(episode).machines, episode.machines, strict=True):
        assert UNSEEN not in machine.spins
        assert shown.spins + bytes([shown.label]) == machine.spins[:-HELD_OUT]
    unlabelled = without_held_out(episode.before(episode.cutoff))
    assert {machine.label for machine in unlabelled.machines} == {None}
