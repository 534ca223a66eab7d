"""Types that a fit infers, against those that the simulator drew."""

from collections import Counter
from math import dist

import pytest

from model import fit, forecast
from model.episode import UNKNOWN_TYPE
from model.fitting.latent_types import with_latent_types


@pytest.fixture(scope="module")
def train(small_splits):
    return [simulated.episode for simulated in small_splits["train"]]


def retyped(episodes, kind, only=None):
    def hidden(machine):
        return machine._replace(kind=kind, signal=0) if only in (None, machine.kind) else machine

    return [e._replace(machines=tuple(map(hidden, e.machines))) for e in episodes]


def kinds(episodes):
    return [machine.kind for episode in episodes for machine in episode.machines]


@pytest.mark.parametrize("stand_in", [UNKNOWN_TYPE, "dummy"])
def test_the_true_types_are_found(train, stand_in):
    found = kinds(with_latent_types(retyped(train, stand_in)))
    commonest = Counter(zip(found, kinds(train), strict=True)).most_common(3)
    assert len({*found}) == len({true for (_, true), _ in commonest}) == 3
    assert sum(count for _, count in commonest) > 0.9 * len(found)


@pytest.mark.parametrize("kind", ["steady", "balanced", "jackpot"])
def test_signs_do_not_divide_a_real_type(train, kind):
    alike = [e._replace(machines=tuple(m for m in e.machines if m.kind == kind)) for e in train]
    for episodes in (alike, alike[:3]):
        assert with_latent_types(episodes) == episodes


def test_given_types_stay(train):
    assert with_latent_types(train) == train
    found = kinds(with_latent_types(retyped(train, UNKNOWN_TYPE, only="jackpot")))
    assert [kind.replace("(inferred 1)", "jackpot") for kind in found] == kinds(train)


def test_the_order_of_the_episodes_changes_nothing(train):
    bare = retyped(train, UNKNOWN_TYPE)
    assert with_latent_types(bare[::-1]) == with_latent_types(bare)[::-1]


def test_a_fit_without_types_forecasts_nearly_as_well(train, small_splits):
    simulations = small_splits["validation"]

    def error(view):
        found = forecast(view([s.episode for s in simulations]), fit(view(train), "joint"))
        truths = [truth for s in simulations for truth in s.forecasts]
        return sum(dist(*pair) ** 2 for pair in zip(found.values(), truths, strict=True))

    assert error(lambda episodes: retyped(episodes, UNKNOWN_TYPE)) < 1.5 * error(list)


def test_other_methods_are_fitted_on_the_types_as_given(train):
    assert [*fit(retyped(train, "dummy"), "context").state.counts] == ["dummy"]


def test_a_fit_with_inferred_types_knows_the_histories_as_given(train):
    bare = retyped(train[:4], UNKNOWN_TYPE)
    params = fit(bare, "joint")
    assert UNKNOWN_TYPE not in params.state.payout_weights
    assert params.is_fitted_on(bare)
