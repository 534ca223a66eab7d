"""A fit must find what a simulated world holds, and nothing else."""

from functools import cache
from math import fsum, log

import pytest
from model.fitting.account import describe
from model.fitting.rough import Record, win_verdict
from model.fitting.shares import select

from bench.truth import true_mechanism
from model import api
from model.fitting import em
from model.fitting.grow import grown, parity_scores
from model.inference.infer import infer
from model.params import params_text
from model.rule import Rule, parity
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import Workers


def train(name, episodes=32):
    world = WORLDS[name]._replace(episodes=EpisodeCounts(episodes, 0, 0))
    return [simulated.episode for simulated in simulate_split(world, "train", 11)]


@cache
def fitted(name, episodes=32):
    return em.fit_joint(train(name, episodes))


def rules_of(mechanism):
    """Up to their sign, which is the machine's to choose."""
    return {r.canonical() for r, _ in mechanism.rules if r.inputs}


@pytest.mark.parametrize(
    "name", ["adaptation", "streaks", "triples", "and", "majority", "size-lag", "no-size"]
)
def test_exactly_the_planted_rules_are_found(name):
    assert rules_of(fitted(name).mechanism) == rules_of(true_mechanism(WORLDS[name]))


def test_the_constants_are_recovered_within_their_errors():
    (found, findings), true = fitted("main", 96), true_mechanism(WORLDS["main"])
    assert rules_of(found) == rules_of(true)
    measured = [estimate for estimate in findings.estimates if estimate.name != "offset_memory"]
    assert len(measured) == 7
    for name, value, error, _ in measured:
        assert abs(value - getattr(true, name)) < 3.5 * error < 0.6 * getattr(true, name)
    for kind, weights in true.payout_weights.items():
        assert found.payout_weights[kind] == pytest.approx(weights, abs=0.015)
    assert (found.peer_lag, found.offset_memory) == (3, None)
    assert found.ramp == pytest.approx(true.ramp, abs=3)
    # At the middle cutoff, 224; the extremes need the lowest or the highest, so they are rare.
    assert found.flip_range == pytest.approx((124 / 224, 181 / 224), abs=0.025)
    assert found.changes == pytest.approx(true.changes, abs=0.03)
    assert found.short_changes.stable > 0.9
    assert findings.converged


def test_hot_is_the_state_that_wins_more():
    mechanism = fitted("main", 96).mechanism
    simulated = simulate_split(
        WORLDS["main"]._replace(episodes=EpisodeCounts(0, 4, 0)), "validation", 1
    )
    leans = [
        (p - 0.5) * state
        for each in simulated
        for p, state in zip(infer(each.episode, mechanism).hot, each.hot, strict=False)
    ]
    assert mechanism.hot_effect > 0
    assert fsum(leans) / len(leans) > 0.1


@pytest.mark.parametrize("name", ["patternless", "wander"])
def test_no_rule_is_invented(name):
    mechanism = fitted(name).mechanism
    assert (rules_of(mechanism), mechanism.strength, mechanism.size_tilt) == (set(), 0, 0)
    assert bool(mechanism.offset_memory) == (name == "wander")


@pytest.mark.parametrize("name", ["strong-peers", "negative-peers", "no-peers"])
def test_peers_are_found_at_their_lag_or_dropped(name):
    found, true = fitted(name).mechanism, true_mechanism(WORLDS[name])
    assert found.peer_effect == pytest.approx(true.peer_effect, rel=0.25)
    assert found.peer_lag == true.peer_lag or not true.peer_effect


def test_rules_are_found_when_every_machine_flips_halfway():
    world = WORLDS["main"]._replace(episodes=EpisodeCounts(32, 0, 0))
    world = world._replace(mechanism=world.mechanism._replace(flip_range=(0.5, 0.5)))
    flipping = [s.episode for s in simulate_split(world, "train", 3) if s.truths[0].flip]
    assert rules_of(em.fit_joint(flipping).mechanism) == rules_of(true_mechanism(world))


def test_a_table_is_grown_from_a_parity_that_is_only_roughly_right():
    world = WORLDS["and"]._replace(episodes=EpisodeCounts(13, 0, 0))
    records = [
        Record.of(machine)
        for each in simulate_split(world, "train", 1)[::4]
        for machine, truth in zip(each.episode.machines, each.truths, strict=True)
        if truth.rule.lags == (2, 5)
    ]
    scores = [parity_scores(record, win_verdict(record, parity(2))) for record in records]
    assert Rule((2, 5), "+++-") in grown(scores)


def test_a_component_stays_only_if_no_other_can_stand_in():
    rows = [{"a": 1.0, "twin": 0.99, "none": 1e-3}] * 30 + [{"b": 1.0, "none": 1e-3}] * 10
    even = dict.fromkeys(("none", "a", "twin", "b"), 0.25)
    shares, evidence = select(rows, even, lambda *_: 5.0, "none")
    assert shares == pytest.approx({"none": 0.01, "a": 0.74, "b": 0.25}, abs=0.01)
    assert evidence["b"] == pytest.approx(10 * log(1000), rel=0.02)


def test_reaching_the_cap_is_not_convergence(monkeypatch):
    monkeypatch.setattr(em, "MAX_ITERATIONS", 1)
    params = api.fit(train("main", 8), "joint")
    assert not params.findings.joint.converged
    assert "Not converged" in describe(params)


def test_the_bytes_depend_on_neither_order_nor_ids_nor_workers():
    episodes = train("main", 40)
    renamed = [
        e._replace(
            episode_id=f"{n}",
            machines=tuple(m._replace(query_id="q", machine_id="m") for m in e.machines),
        )
        for n, e in enumerate(reversed(episodes))
    ]
    with Workers(2) as workers:
        assert params_text(api.fit(renamed, workers=workers)) == params_text(api.fit(episodes))
