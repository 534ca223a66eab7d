"""A fit must find what a simulated world holds, and nothing else."""

from functools import cache
from math import fsum, log
from random import Random

import pytest

from bench.truth import true_mechanism
from model import api
from model.episode import MAX_LAG, UNSEEN
from model.fast.bayes_factors import Thinned, agreements, match
from model.fast.bits import SpinSets, Tally
from model.fitting import discovery, em, fit, search
from model.fitting.discovery import discover
from model.fitting.fit import fit_joint
from model.fitting.grow import grown, parities
from model.fitting.leads import Proposal
from model.fitting.mixture_weights import select
from model.fitting.start import payout_rates
from model.inference.posterior import posterior
from model.mechanism import RuleShare
from model.params import params_text
from model.rule import Rule, parity
from model.simulate.constants import DrawnRule, ExtraTerm
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.summary import describe
from model.support.numerics import sigmoid
from model.support.workers import SERIAL, Workers

TRUE = true_mechanism(WORLDS["main"])
TRUE = TRUE._replace(rules=(*TRUE.rules, RuleShare(Rule(), 1e-3)))  # a fit keeps this in reserve


def world_of(name, episodes, **constants):
    world = WORLDS[name]._replace(episodes=EpisodeCounts(episodes, 0, 0))
    return world._replace(mechanism=world.mechanism._replace(**constants))


def train(name, episodes=24, seed=11, **constants):
    world = world_of(name, episodes, **constants)
    return [simulated.episode for simulated in simulate_split(world, "train", seed)]


@cache
def fitted(name, episodes=24):
    return fit_joint(train(name, episodes))


def rules_of(mechanism):
    """Up to their sign, which is the machine's to choose."""
    return {r.canonical() for r, _ in mechanism.rules if r.inputs}


def effects_of(mechanism):
    return {effect.name: effect.size for effect in mechanism.effects}


def extras(mechanism):
    """All that it holds beyond the contest's own terms."""
    optional = ("offset_memory", "level_after", "strength_spread")
    names = {*effects_of(mechanism), *filter(mechanism.has, optional)} - {"signal", "peers 3"}
    return names | ({"chain"} if mechanism.chain else set())


def sample_of(episodes):
    return em.Sample(episodes, payout_rates(episodes), SERIAL, tolerance=1.0, may_drop=True)


@pytest.mark.parametrize(
    "name", ["adaptation", "streaks", "triples", "and", "majority", "size-lag", "no-size", "far"]
)
def test_exactly_the_planted_rules_are_found(name):
    assert rules_of(fitted(name).mechanism) == rules_of(WORLDS[name].mechanism)
    assert not extras(fitted(name).mechanism)


def test_the_constants_are_recovered_within_their_errors():
    (found, findings, _), true = fitted("main", 96), true_mechanism(WORLDS["main"])
    assert rules_of(found) == rules_of(true)
    assert len(findings.estimates) == 8
    for name, value, error, *_ in findings.estimates:
        planted = effects_of(true).get(name) or getattr(true, name)
        assert abs(value - planted) < 3.5 * error < 0.7 * planted
    for kind, weights in true.payout_weights.items():
        assert found.payout_weights[kind] == pytest.approx(weights, abs=0.015)
    assert not extras(found)
    assert found.flip_range == pytest.approx(true.flip_range, abs=0.09)  # few come so early
    assert found.changes == pytest.approx(true.changes, abs=0.03)
    assert 0.99 < found.short_changes.stable < 1
    assert findings.converged


@pytest.mark.parametrize(
    ("name", "planted", "words"),
    [
        ("seasons", {"cycle 17": 0.9}, "a cycle of 17 ticks"),
        ("echo", {"own_win 5": -0.7}, "its own win at lag 5"),
        ("cooldown", {"paid_5 2": -2}, "its own payout of 5 or more at lag 2"),
        ("two-crowds", {"peers 7": -2.5}, "the share of its peers that won at lag 7"),
        ("partner", {"partner 2": 0.9}, "one hidden partner's win at lag 2"),
        ("partial", {"level_after": -0.3}, "rules weaken to 30% and reverse"),
        ("fades", {"level_after": 0.0}, "rules fade out"),
        ("uneven", {"strength_spread": 0.33}, "machines differ in their rules' strength"),
    ],
)
def test_a_twist_is_found_measured_and_named(name, planted, words):
    found, findings, _ = fitted(name)
    assert (rules_of(found), extras(found)) == (rules_of(WORLDS[name].mechanism), {*planted})
    for key, value in planted.items():
        size = effects_of(found).get(key) or getattr(found, key)
        assert size == pytest.approx(value, rel=0.15, abs=0.06)
    assert any(phrase.startswith(words) for phrase in findings.words)


def test_a_run_is_found_at_its_own_length():
    found = fitted("pity", 48).mechanism
    assert extras(found) == {"loss_run 8"}
    assert effects_of(found)["loss_run 8"] == pytest.approx(8 * 0.25, rel=0.15)


def test_each_type_gets_its_own_strength():
    found = fitted("by-type").mechanism
    assert all(name.startswith("type_strength") for name in extras(found))
    for kind, planted in WORLDS["by-type"].mechanism.strength_by_type.items():
        extra = effects_of(found).get(f"type_strength {kind}", 0)
        assert found.strength + extra == pytest.approx(planted, abs=0.2)


@pytest.mark.parametrize(("name", "jump"), [("restless", "reversal"), ("new-rule", "new_rule")])
def test_the_chain_takes_over_where_one_flip_will_not_do(name, jump):
    found = fitted(name, 8).mechanism
    assert (rules_of(found), extras(found)) == (rules_of(WORLDS[name].mechanism), {"chain"})
    assert getattr(found.chain.mean_jumps(), jump) == max(found.chain.mean_jumps())
    assert found.strength == pytest.approx(2.4, abs=0.35)
    machines = [m for e in train(name, 8, seed=12) for m in posterior(e, found).machines]
    assert max(machine.odd for machine in machines) < 0.5


@pytest.mark.parametrize(
    ("ticks", "level", "words"),
    [(12, -1, "reverse"), (30, -1, "reverse"), (85, -1, "reverse"), (60, 0, "fade out")],
)
def test_a_change_that_is_undone_after_a_fixed_time_is_foreseen(ticks, level, words):
    episodes = train("flips-back", 16, return_after=ticks, changed_level=level)
    found, findings, _ = fit_joint(episodes)
    assert (found.return_after, extras(found) - {"level_after"}) == (ticks, set())
    assert found.level_after == pytest.approx(level, abs=0.1)
    assert any(words in phrase and f"for {ticks} ticks" in phrase for phrase in findings.words)


@pytest.mark.parametrize("level", [0.6, 1.8])
def test_a_mild_change_is_not_taken_for_none(level):
    found = fit_joint(train("adaptation", 32, seed=5, changed_level=level)).mechanism
    assert found.level_after == pytest.approx(level, abs=0.2)


def test_a_spread_that_only_the_drawn_paths_bear_out_is_dropped():
    sample = sample_of(train("main", 8))._replace(may_drop=False)
    run, _ = search.search(TRUE._replace(strength_spread=0.05), sample, set())
    assert not run.result.strength_spread


def test_a_type_without_a_rule_keeps_its_size_regimes():
    found = fit_joint(train("adaptation", 16, strength_by_type={"steady": 0.0})).mechanism
    assert extras(found) == {"type_strength steady"}
    assert effects_of(found)["type_strength steady"] == pytest.approx(-found.strength, abs=0.15)


def test_a_lag_that_is_never_seen_earns_no_term():
    random = Random(1)

    def coin_flips(machine):
        spins = [
            UNSEEN if tick % 2 else random.choice((0, 2)) for tick in range(len(machine.spins))
        ]
        return machine._replace(spins=bytes(spins))

    episodes = [e._replace(machines=(*map(coin_flips, e.machines),)) for e in train("main", 12)]
    assert not fit_joint(episodes).mechanism.effects


def test_a_size_lag_that_only_chance_favours_is_dropped(monkeypatch):
    real = discovery.size_evidence
    monkeypatch.setattr(
        discovery, "size_evidence", lambda sets, lag: 0.13 if lag == 7 else real(sets, lag)
    )
    rules = (*WORLDS["main"].mechanism.rules[:2], DrawnRule(parity(2, 8)))
    found = fit_joint(train("main", 12, rules=rules)).mechanism
    assert rules_of(found) == {rule.canonical() for rule, _ in rules}


def test_contagion_is_not_taken_for_a_rule():
    found = fitted("contagion", 16).mechanism
    assert rules_of(found) <= rules_of(WORLDS["contagion"].mechanism)
    assert effects_of(found)["peers 1"] == pytest.approx(4, rel=0.15)


def test_rules_are_found_under_a_term_that_outbids_them():
    episodes = train("adaptation", 12, strength=1.0, terms=(ExtraTerm("won", 1.4, 2),))
    machines = [machine for episode in episodes for machine in episode.machines]
    assert (1, 4) not in [rule.lags for rule in discover(machines, SERIAL).rules.weights]
    found = fit_joint(episodes).mechanism
    assert (rules_of(found), extras(found)) == (
        rules_of(WORLDS["adaptation"].mechanism),
        {"own_win 2"},
    )


def test_thinning_undoes_the_pull_of_a_known_term():
    random, logits = Random(0), [2.0, -1.0] * 10_000
    sets = Thinned.against(bytes(random.random() < sigmoid(0.5 + z) for z in logits), logits)
    for ticks in (int("01" * 10_000, 2), int("10" * 10_000, 2)):
        wins, spins = Tally.of(sets.won, sets.complete(()) & ticks)
        assert wins / spins == pytest.approx(sigmoid(0.5), abs=0.03)


@pytest.mark.parametrize(("name", "wrong"), [("seasons", 17.2), ("pity", 4)])
def test_a_wrong_setting_is_replaced(name, wrong):
    true = true_mechanism(WORLDS[name])
    *usual, planted = true.effects
    effects = (*usual, planted._replace(setting=wrong))
    start = true._replace(rules=(*true.rules, TRUE.rules[-1]), effects=effects)
    run, _ = search.search(start, sample_of(train(name, 12)), set())
    (found,) = [each.setting for each in run.result.effects if each.term == planted.term]
    assert found == pytest.approx(planted.setting, abs=0 if name == "seasons" else 1)


def test_hot_is_the_state_that_wins_more():
    mechanism = fitted("main", 96).mechanism
    leans = [
        (p - 0.5) * state
        for each in simulate_split(world_of("main", 4), "train", 1)
        for p, state in zip(posterior(each.episode, mechanism).hot, each.hot, strict=False)
    ]
    assert mechanism.hot_effect > 0
    assert fsum(leans) / len(leans) > 0.1


@pytest.mark.parametrize("name", ["patternless", "wander"])
def test_no_rule_is_invented(name):
    mechanism = fitted(name, 12).mechanism
    assert (rules_of(mechanism), mechanism.strength, mechanism.size_tilt) == (set(), 0, 0)
    assert bool(mechanism.offset_memory) == (name == "wander")


@pytest.mark.parametrize("name", ["strong-peers", "negative-peers", "no-peers"])
def test_peers_are_found_at_their_lag_or_dropped(name):
    true = WORLDS[name].mechanism
    peers = {e.setting: e.size for e in fitted(name).mechanism.effects if e.term == "peers"}
    planted = {true.peer_lag: true.peer_effect} if true.peer_effect else {}
    assert peers == pytest.approx(planted, rel=0.25)


def test_a_second_peer_lag_needs_more_evidence_than_chance_gave_this_one():
    found = fit_joint(train("one-rule", 96, seed=51)).mechanism  # lag 7 has 7.8 nats here
    assert not extras(found)


def test_rules_are_found_when_every_machine_flips_halfway():
    world = world_of("main", 32, flip_range=(0.5, 0.5))
    flipping = [s.episode for s in simulate_split(world, "train", 3) if s.truths[0].flip]
    assert rules_of(fit_joint(flipping).mechanism) == rules_of(world.mechanism)


def test_a_nearly_certain_rule_is_not_lost_to_the_longer_ones_that_it_implies():
    found = fit_joint(train("main", 16, strength=6.0)).mechanism
    assert rules_of(found) == rules_of(WORLDS["main"].mechanism)


def test_a_rule_of_one_machine_can_earn_its_place():
    simulated = simulate_split(world_of("all-pairs", 4), "train", 0)
    found, findings, _ = fit_joint([each.episode for each in simulated])
    planted = {t.rule.lags for s in simulated if not s.episode.is_short() for t in s.truths}
    assert len(planted & {rule.lags for rule in rules_of(found)}) >= 0.75 * len(planted)
    assert min(findings.gains, default=0) >= 0


def test_missing_rows_do_not_pass_for_wandering_offsets():
    random = Random(1)

    def thinned(machine):
        spins = [UNSEEN if random.random() < 0.35 else spin for spin in machine.spins]
        return machine._replace(spins=bytes(spins))

    episodes = [e._replace(machines=(*map(thinned, e.machines),)) for e in train("main", seed=1)]
    found, findings, _ = fit_joint(episodes)
    assert findings.converged
    assert not extras(found)
    assert found.offset_spread == pytest.approx(0.2, abs=0.15)  # so few spins are complete


def test_a_change_of_structure_that_does_not_pay_is_undone(monkeypatch):
    episodes, true = train("main", 8), TRUE
    tried = []

    def wandering():
        tried.append(true._replace(offset_memory=10.0))
        return tried[-1]

    monkeypatch.setattr(search, "proposals", lambda *_: [Proposal("wander", wandering)])
    run, _ = search.search(true, sample_of(episodes), set())
    assert (len(tried), run.result.offset_memory) == (1, None)


def test_a_step_downhill_is_never_returned(monkeypatch):
    episodes, true, step = train("main", 4), TRUE, em.m_step

    def downhill(*arguments):
        return step(*arguments)._replace(mechanism=true._replace(strength=1.0), promised=100.0)

    monkeypatch.setattr(em, "m_step", downhill)
    run = em.hard_em(true, sample_of(episodes))
    assert (run.result.strength, run.converged) == (true.strength, False)


def test_a_false_rule_is_dropped():
    true = TRUE
    start = true._replace(rules=(*true.rules, RuleShare(parity(1, 2, size_lag=1), 0.3)))
    assert rules_of(em.hard_em(start, sample_of(train("main", 8))).result) == rules_of(true)


def test_a_constant_at_its_bound_is_no_estimate():
    params = api.fit(train("no-peers", 4, size_tilt=5.0), "joint")
    (tilt,) = [each for each in params.findings.joint.estimates if each.name == "size_tilt"]
    assert (tilt.value, tilt.error, tilt.at_bound) == (3, None, True)
    assert "3.000 or beyond" in describe(params)


def test_beyond_the_machines_that_are_searched_all_refine_the_constants(monkeypatch):
    whole = fitted("adaptation").mechanism
    monkeypatch.setattr(fit, "SEARCH_MACHINES", 48)
    found, _, scanned = fit_joint(train("adaptation"))
    assert len(scanned.episodes) == 6
    assert found.strength == pytest.approx(whole.strength, abs=0.015)


def test_a_table_is_grown_from_a_parity_that_is_only_roughly_right():
    machines = [
        SpinSets.of(machine.spins)
        for each in simulate_split(world_of("and", 13), "train", 1)[::4]
        for machine, truth in zip(each.episode.machines, each.truths, strict=True)
        if truth.rule.lags == (2, 5)
    ]
    scores = [agreements(sets, match(sets, parity(2)), parities(MAX_LAG)) for sets in machines]
    assert Rule((2, 5), "+++-") in grown(parities(MAX_LAG), scores)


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
    episodes = train("main", 28)
    renamed = [
        e._replace(
            episode_id=f"{n}",
            machines=tuple(m._replace(query_id="q", machine_id="m") for m in e.machines),
        )
        for n, e in enumerate(reversed(episodes))
    ]
    with Workers(2) as workers:
        assert params_text(api.fit(renamed, workers=workers)) == params_text(api.fit(episodes))
