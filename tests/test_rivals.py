"""What the Beta-Binomial mixture and the experts both promise."""

from math import dist, fsum
from random import Random
from typing import Annotated, get_args, get_origin

import pytest

from model.episode import UNSEEN
from model.fast.bits import SpinSets
from model.methods import baselines, beta_binomial, experts
from model.methods.lag_rules import SHORTLIST, discovered, shortlist
from model.rule import MAX_REACH, Rule, lag_sets, parity
from model.simulate.play import simulate_episode, simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.schema import from_data, to_data

CONTEXT, POOLED = baselines.FORECASTERS["context"], baselines.FORECASTERS["pooled"]


@pytest.fixture(scope="module", params=[beta_binomial, experts], ids=["beta_binomial", "experts"])
def rival(request):
    return request.param


@pytest.fixture(scope="module")
def train(small_splits):
    return [simulated.episode for simulated in small_splits["train"]]


@pytest.fixture(scope="module")
def state(rival, train):
    return stored(rival, rival.fit(train))


@pytest.fixture(scope="module")
def validation():
    return simulate("main", 64, "validation")


def simulate(name, count, split="train"):
    return simulate_split(WORLDS[name]._replace(episodes=EpisodeCounts(count, count, 0)), split, 21)


def stored(rival, state):
    return from_data(rival.STATE_TYPE, to_data(state), "state")


def changed(episode, change):
    return episode._replace(machines=tuple(map(change, episode.machines)))


def keeping(is_kept):
    """Hide every tick that `is_kept(tick, ticks to the cutoff)` does not keep."""

    def hide(machine):
        ticks = enumerate(machine.spins)
        spins = (k if is_kept(t, len(machine.spins) - t) else UNSEEN for t, k in ticks)
        return machine._replace(spins=bytes(spins))

    return lambda episode: changed(episode, hide)


def only_losses(episode):
    return changed(episode, lambda m: m._replace(spins=bytes(episode.cutoff), label=0))


def error(forecast, state, simulations, view=lambda episode: episode):
    """The mean squared error of forecasts, which must all be valid."""
    errors = []
    for simulated in simulations:
        episode = view(simulated.episode)
        forecasts = forecast(episode, state)
        assert len(forecasts) == len(episode.machines)
        for found, truth in zip(forecasts, simulated.forecasts, strict=False):
            assert min(found) > 0
            assert fsum(found) == pytest.approx(1, abs=1e-12)
            errors.append(dist(found, truth) ** 2)
    return fsum(errors) / len(errors)


def test_accuracy_on_the_main_world(rival, state, train, validation):
    reference = error(POOLED, baselines.fit(train), validation)
    limit = 0.035 if rival is beta_binomial else 0.11
    assert error(rival.forecast, state, validation) < limit * reference


def test_the_lags_come_from_the_episodes(rival):
    text = " ".join(rival.describe(rival.fit([s.episode for s in simulate("adaptation", 16)])))
    assert text.count("lags (") == 3
    for first, second in ((1, 4), (2, 6), (3, 8)):
        assert f"lags ({first},{second}): both won or both lost; size lag {first}" in text


VIEWS = {
    "no history": keeping(lambda tick, age: False),
    "three ticks": keeping(lambda tick, age: age <= 3),
    "every other tick": keeping(lambda tick, age: tick % 2),
    "the end missing": keeping(lambda tick, age: age > 8),
    "the second half missing": keeping(lambda tick, age: tick < age),
    "one machine": lambda episode: episode._replace(machines=episode.machines[:1]),
    "a new type": lambda episode: changed(episode, lambda m: m._replace(kind="new")),
}


@pytest.mark.parametrize("name", VIEWS)
def test_little_evidence_is_no_worse_than_the_context(rival, state, train, validation, name):
    context = error(CONTEXT, baselines.fit(train), validation, VIEWS[name])
    assert error(rival.forecast, state, validation, VIEWS[name]) < 1.02 * context


@pytest.mark.parametrize("count", [0, 1, 2])
@pytest.mark.parametrize(
    "view",
    [only_losses, VIEWS["no history"], VIEWS["one machine"], lambda episode: episode.before(3)],
)
def test_a_poor_train_split_still_beats_the_context(rival, train, validation, count, view):
    episodes = [view(episode) for episode in train[:count]]
    state = stored(rival, rival.fit(episodes))
    context = error(CONTEXT, baselines.fit(episodes), validation[:8])
    assert error(rival.forecast, state, validation[:8]) < context


@pytest.mark.parametrize("cutoff", [0, 1, 3])
def test_the_lowest_cutoffs(rival, state, validation, cutoff):
    assert (
        error(rival.forecast, state, validation[:8], lambda episode: episode.before(cutoff)) < 0.4
    )


def test_only_losses_forecast_a_loss(rival, state, validation):
    forecasts = rival.forecast(only_losses(validation[0].episode), state)
    assert all(0.7 < forecast[0] < 1 for forecast in forecasts)


def test_a_very_long_history_does_not_underflow(rival, state):
    world = WORLDS["main"]._replace(cutoffs=(100_000, 100_000), machines=2)
    assert error(rival.forecast, state, [simulate_episode(world, "test", 1, 3)]) < 0.03


def test_labels_and_ids_change_no_forecast(rival, state, validation):
    episode = validation[2].episode
    blank = changed(episode, lambda m: m._replace(query_id="", machine_id="", label=None))
    assert rival.forecast(episode, state) == rival.forecast(blank._replace(episode_id=""), state)


def at_extremes(kind, value, rng):
    """The value with each bounded number moved to one end of its range."""
    if kind is Rule:
        return rng.choice(
            [Rule(size_lag=1), parity(1), parity(1, 2, MAX_REACH, size_lag=MAX_REACH)]
        )
    if get_origin(kind) is Annotated:
        number, bounds = get_args(kind)
        return number(rng.choice(bounds))
    if isinstance(value, dict):
        return {key: at_extremes(get_args(kind)[1], item, rng) for key, item in value.items()}
    if not isinstance(value, tuple):
        return value
    kinds = [k for k in get_args(kind) or kind.__annotations__.values() if k is not ...]
    items = [at_extremes(kinds[n % len(kinds)], item, rng) for n, item in enumerate(value)]
    return getattr(value, "_make", tuple)(items)


def test_any_state_that_loads_gives_valid_forecasts(rival, state, validation):
    for seed in range(24):
        extreme = stored(rival, at_extremes(rival.STATE_TYPE, state, Random(seed)))
        assert extreme != state
        assert error(rival.forecast, extreme, [validation[seed]]) <= 2


@pytest.mark.parametrize("name", ["streaks", "triples", "majority"])
def test_rules_other_than_pairs_are_followed(rival, name):
    train, validation = [s.episode for s in simulate(name, 12)], simulate(name, 12, "validation")
    reference = error(POOLED, baselines.fit(train), validation)
    assert error(rival.forecast, rival.fit(train), validation) < 0.25 * reference


def test_no_rule_is_made_up():
    assert not any(
        rule.lags for rule in discovered([s.episode for s in simulate("patternless", 12)])
    )


def test_a_shortlist_starts_with_the_rule_that_the_spins_follow():
    rng, spins = Random(4), [0] * 5
    for _ in range(200):
        spins.append(int(rng.random() < (0.9 if spins[-2] == spins[-5] else 0.1)))
    rules = [Rule(), *(parity(*lags, size_lag=lag) for lags in lag_sets(2) for lag in (1, 2))]
    sets = SpinSets.of(bytes(spins))
    assert shortlist(sets, rules, margin=16) == shortlist(sets, rules)[:1] == [parity(2, 5)]
    assert len(set(shortlist(sets, rules))) == SHORTLIST
