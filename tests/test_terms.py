"""Every declared term's feature: it equals its formula, and never looks ahead."""

from random import Random

import pytest
from brute_force import FORMULAS

from model.episode import UNSEEN, Episode, Machine
from model.fast.columns import UNIT, values
from model.mechanism import Effect
from model.rule import MAX_REACH
from model.win_rule import TERMS, Search, views

SEARCHED = {
    Search.LAGS: (1, 2, MAX_REACH),
    Search.PERIODS: (2, 17, 6.283, 1e6),
    Search.TYPES: ("a", "never seen"),
}


def settings(term):
    return SEARCHED.get(term.settings, term.settings)


def episode_of(machines, cutoff, outcomes):
    """Outcomes come in runs, some of them longer than a byte can count."""
    random = Random(cutoff)

    def machine(number):
        runs = (random.choice((1, 1, 1, 2, 5, 270 if cutoff > 300 else 9)) for _ in range(cutoff))
        spins = b"".join(bytes([random.choice(outcomes)]) * length for length in runs)
        return Machine("", "", "ab"[number % 2], number % 3 - 1, spins[:cutoff])

    return Episode("e", cutoff, tuple(map(machine, range(machines))))


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize(
    ("machines", "cutoff"), [(1, 0), (2, 1), (1, 20), (8, 32), (2, 400), (128, 3)]
)
def test_a_feature_equals_its_formula(name, machines, cutoff):
    episode = episode_of(machines, cutoff, (0, 0, *range(UNSEEN + (cutoff < 100))))
    for n, view in enumerate(views(episode)[:3]):
        peers = episode.machines[:n] + episode.machines[n + 1 :]
        for setting in settings(TERMS[name]):
            found = zip(*map(values, TERMS[name].columns(view, setting)), strict=True)
            expected = (
                FORMULAS[name].at(view.machine, peers, t, setting) for t in range(cutoff + 1)
            )
            for ours, plain in zip(found, expected, strict=True):
                assert max(abs(a - b) for a, b in zip(ours, plain, strict=True)) < 1 / UNIT


@pytest.mark.parametrize("term", TERMS.values(), ids=TERMS)
def test_a_feature_never_looks_at_its_own_tick_or_a_later_one(term):
    episode = episode_of(3, 40, range(UNSEEN))
    for setting in settings(term):
        Effect.absent(term.name, setting).check()
        whole = term.columns(views(episode)[0], setting)
        for tick in range(episode.cutoff):
            so_far = term.columns(views(episode.before(tick))[0], setting)
            assert list(so_far) == [column[: tick + 1] for column in whole]
        if term.scales_rule:
            assert all(len(set(column)) == 1 for column in whole)
