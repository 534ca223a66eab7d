"""The product against the reference forecaster, in small worlds where each shortcut matters most.

A distance is the contest's error, with the reference's forecasts in place of the truth. Each limit
lies well above the product's distance, and well below that of a product without the part named.
"""

from math import dist
from statistics import fmean

import reference

from bench.truth import true_mechanism
from model.contest.score import CONDITIONS
from model.episode import UNSEEN
from model.inference.posterior import forecast
from model.rule import parity
from model.simulate.constants import DrawnRule
from model.simulate.play import simulate_episode
from model.simulate.worlds import NO_RULE, WORLDS

SEED = 3
MAIN = WORLDS["main"]
EXACT = 1  # one sweep, where the reference has nothing to sample


def pairs(*lag_sets):
    """The contest's rules, at short lags, which the reference sums over quickly."""
    return tuple(DrawnRule(parity(*lags, size_lag=lags[0])) for lags in lag_sets)


def unsized(*lags):
    return (DrawnRule(parity(*lags)),)


def only(kind):
    return {kind: MAIN.mechanism.payout_weights[kind]}


def small_world(machines, cutoff, **constants):
    """The main round without hot state, peers or offsets, unless they are given."""
    plain = {"hot_effect": 0.0, "peer_effect": 0.0, "offset_spread": 0.0}
    mechanism = MAIN.mechanism._replace(**plain | constants)
    return MAIN._replace(mechanism=mechanism, machines=machines, cutoffs=(cutoff, cutoff))


def played(world, condition, count, unseen=()):
    """Episodes of one condition, with the `unseen` ticks taken out of every log."""
    for number in range(count):
        turn = number * len(CONDITIONS) + CONDITIONS.index(condition)
        episode = simulate_episode(world, "test", SEED, turn).episode
        machines = [
            m._replace(spins=bytes(UNSEEN if t in unseen else s for t, s in enumerate(m.spins)))
            for m in episode.machines
        ]
        yield episode._replace(machines=tuple(machines))


def distance(world, episodes, sweeps):
    mechanism = true_mechanism(world)
    return fmean(
        dist(ours, bayes) ** 2
        for episode in episodes
        for ours, bayes in zip(
            forecast(episode, mechanism), reference.forecast(episode, world, sweeps), strict=True
        )
    )


def test_stable_machines_share_a_hot_state_and_follow_their_peers():
    world = small_world(
        4, 32, rules=unsized(1, 2), strength=1.2, ramp=0, change_lead=(12, 12),
        hot_effect=0.6, switch_rate=0.03, peer_effect=1.5, offset_spread=0.2,
    )  # fmt: skip
    assert distance(world, played(world, "stable", 4), sweeps=80) < 1e-3


def test_an_offset_is_taken_at_its_mean_where_rare_wins_skew_it():
    world = small_world(4, 40, **NO_RULE, payout_weights=only("jackpot"), offset_spread=0.6)
    assert distance(world, played(world, "stable", 6), EXACT) < 8e-6


def test_each_machine_drifts_at_its_own_time():
    world = small_world(3, 48, rules=pairs((1, 2), (1, 3)), ramp=8, flip_range=(0.55, 0.7))
    assert distance(world, played(world, "drift", 4), sweeps=15) < 3e-4


def test_a_ramp_may_still_be_falling_at_the_cutoff():
    world = small_world(3, 40, rules=unsized(1, 2), ramp=24, flip_range=(0.75, 0.9))
    assert distance(world, played(world, "drift", 5), sweeps=30) < 4e-3


def test_machines_pool_their_evidence_of_a_late_shared_change():
    world = small_world(4, 40, rules=pairs((1, 2), (1, 3)), ramp=4, flip_range=(0.8, 0.92))
    assert distance(world, played(world, "shared_change", 4), sweeps=20) < 3e-4


def test_a_change_is_found_among_gaps():
    world = small_world(3, 48, rules=pairs((1, 2), (1, 3)), ramp=4, flip_range=(0.6, 0.8))
    episodes = played(world, "shared_change", 4, unseen={14, 27, 33, 34, 41})
    assert distance(world, episodes, sweeps=15) < 1e-3


def test_a_short_history_with_every_term():
    world = small_world(
        3, 80, rules=pairs((1, 2)), hot_effect=0.35, peer_effect=0.6, offset_spread=0.2
    )
    assert distance(world, played(world, "short_history", 2), sweeps=25) < 1e-4


def test_gaps_are_summed_out_exactly_where_the_rule_is_in_doubt():
    world = small_world(4, 80, rules=pairs((1, 2), (1, 3), (2, 3)))
    assert distance(world, played(world, "short_history", 20), EXACT) < 3e-5


def test_spins_between_gaps_do_not_overstate_an_offset():
    world = small_world(
        4, 160, rules=unsized(1), strength=1.2, payout_weights=only("balanced"),
        signal_effect=0.0, offset_spread=0.1,
    )  # fmt: skip
    assert distance(world, played(world, "stable", 20, unseen=range(0, 136, 2)), EXACT) < 6e-6


def test_the_lags_of_the_next_spin_may_be_unseen():
    world = small_world(4, 80, rules=pairs((1, 2), (1, 3), (2, 3)))
    assert distance(world, played(world, "short_history", 8, unseen={78, 79}), EXACT) < 1e-3
