"""The M-step's derivatives against differences of a plain log-likelihood.

The rules are strong, so a drawn path is all but certain, and the plain likelihood is given it. The
constants are away from the truth, so no score is near 0.
"""

from functools import cache
from math import exp, fsum, log, sqrt, tau

import pytest
from brute_force import payout_chances

from bench.truth import true_mechanism
from model.episode import MAX_LAG, UNSEEN
from model.fitting.e_step import e_step
from model.inference.draw import draw
from model.inference.posterior import posterior
from model.mechanism import Changes, Effect
from model.rule import parity
from model.simulate.constants import DrawnRule
from model.simulate.play import simulate_episode
from model.simulate.worlds import WORLDS
from model.support.workers import SERIAL
from model.win_rule import CONSTANTS

STEP = 1e-3
LOGARITHMIC = ("hot_effect", "switch_rate", "offset_spread", "offset_memory", "ramp")
STABLE, SHORT, DRIFT, SHARED = range(4)  # an episode's number sets its condition
MAIN = WORLDS["main"]


def played(condition, count, machines, cutoff, **constants):
    """The true mechanism, and some episodes. There is no hot state or offset unless it is given."""
    plain = {
        "rules": (DrawnRule(parity(1, 3, size_lag=1)),),
        "payout_weights": {"balanced": MAIN.mechanism.payout_weights["balanced"]},
        "hot_effect": 0.0,
        "offset_spread": 0.0,
    }
    played = MAIN.mechanism._replace(**plain | constants)
    world = MAIN._replace(mechanism=played, machines=machines, cutoffs=(cutoff, cutoff))
    changes = Changes(condition < DRIFT, condition == DRIFT, condition == SHARED)
    simulated = [simulate_episode(world, "train", 1, 4 * n + condition) for n in range(count)]
    return true_mechanism(world)._replace(changes=changes), simulated


def moved(mechanism, name, amount):
    """Along one of the M-step's unknowns."""
    match name:
        case "win", kind:
            b0, *wins = mechanism.payout_weights[kind]
            return mechanism._replace(payout_weights={kind: (b0 * exp(-amount), *wins)})
        case "size", kind:
            b0, b1, *bigs = mechanism.payout_weights[kind]
            bigs, wins = [big * exp(amount) for big in bigs], b1 + sum(bigs)
            return mechanism._replace(
                payout_weights={kind: (b0 * (b1 + sum(bigs)) / wins, b1, *bigs)}
            )
        case effect, number:
            effects = [
                each._replace(
                    coefficients=[
                        c + amount * ((each.name, n) == (effect, number))
                        for n, c in enumerate(each.coefficients)
                    ]
                )
                for each in mechanism.effects
            ]
            return mechanism._replace(effects=effects)
    value = getattr(mechanism, name)
    return mechanism._replace(
        **{name: value * exp(amount) if name in LOGARITHMIC else value + amount}
    )


def log_likelihood(mechanism, simulated, offset=0.0):
    """Given the true rules, signs and flips, with the hot state summed out."""
    episode, rate = simulated.episode, mechanism.switch_rate
    ramp = mechanism.ramp if simulated.condition == "drift" else 1
    belief, total = {1: 0.5, -1: 0.5} if mechanism.hot_effect else {0: 1.0}, 0.0
    for tick in range(MAX_LAG, episode.cutoff):
        for machine, truth in zip(episode.machines, simulated.truths, strict=True):
            done = min(max(0.5 + (tick - truth.flip + 0.5) / ramp, 0), 1) if truth.flip else 0
            level = truth.sign * (1 + (mechanism.level_after - 1) * done)
            hidden = truth.rule, level, truth.size_sign, None, offset
            peers = [each for each in episode.machines if each is not machine]
            for hot in belief:
                chances = payout_chances(mechanism, machine, peers, tick, hidden, hot)
                belief[hot] *= chances[machine.spins[tick]]
        total += log(evidence := fsum(belief.values()))
        belief = {h: (p * (1 - rate) + belief[-h] * rate) / evidence for h, p in belief.items()}
    return total


def with_one_offset(mechanism, simulated):
    """The same for a single machine, with its offset summed out too."""
    nodes = [n / 2 for n in range(-7, 8)]
    logs = [log_likelihood(mechanism, simulated, n * mechanism.offset_spread) for n in nodes]
    return log(fsum(exp(x - n**2 / 2) / sqrt(tau) / 2 for n, x in zip(nodes, logs, strict=True)))


def inferred_evidence(mechanism, simulated):
    return posterior(simulated.episode, mechanism).log_evidence


def numerical(mechanism, simulated, name, function=log_likelihood, step=STEP):
    """The score and the information."""
    low, here, high = (
        fsum(function(moved(mechanism, name, amount), each) for each in simulated)
        for amount in (-step, 0, step)
    )
    return (high - low) / (2 * step), (2 * here - low - high) / step**2


def analytic(mechanism, simulated):
    return e_step(mechanism, [each.episode for each in simulated], SERIAL).derivatives


EFFECTS = (
    Effect("signal", None, (-0.2,)),
    Effect("peers", 3, (-0.4,)),
    Effect("loss_run", 4, (0.5,)),
    Effect("cycle", 11, (0.4, -0.4)),
    Effect("signal_strength", 1, (-0.5,)),
)
UNKNOWNS = ["strength", "size_tilt", ("win", "balanced"), ("size", "balanced")]
UNKNOWNS += [(each.name, n) for each in EFFECTS for n in range(len(each.coefficients))]


@cache
def regression():
    true, simulated = played(STABLE, 1, 4, 200, size_tilt=1.2)
    weights = {"balanced": (0.6, 0.25, 0.1, 0.04, 0.01)}
    mechanism = true._replace(strength=1.8, size_tilt=0.6, effects=EFFECTS, payout_weights=weights)
    return mechanism, simulated, analytic(mechanism, simulated)


@pytest.mark.parametrize("name", UNKNOWNS, ids=str)
def test_the_constants_of_the_logits(name):
    mechanism, simulated, found = regression()
    score, information = numerical(mechanism, simulated, name)
    assert found.score[name] == pytest.approx(score, rel=0.02)
    assert found.information[name][name] == pytest.approx(
        information, rel=0.2 if name == "size_tilt" else 0.06
    )


def test_the_information_that_two_constants_share():
    mechanism, simulated, found = regression()
    first, second = ("win", "balanced"), ("loss_run 4", 0)
    low, high = (numerical(moved(mechanism, first, a), simulated, second)[0] for a in (-0.01, 0.01))
    assert found.information[first][second] == found.information[second][first]
    assert found.information[first][second] == pytest.approx((low - high) / 0.02, rel=0.15)


@pytest.mark.parametrize(
    ("condition", "name", "value"),
    [
        (SHARED, "level_after", -0.2),
        (DRIFT, "level_after", -0.2),
        (DRIFT, "ramp", 24.0),
        (DRIFT, "ramp", 64.0),
    ],
)
def test_the_constants_of_a_flip(condition, name, value, monkeypatch):
    monkeypatch.setattr("model.inference.flips.ANY_TIME", 1e-300)  # so the flip time is known
    true, simulated = played(
        condition, 3, 8, 101, changed_level=-0.7, ramp=40, flip_range=(0.55, 0.55), size_tilt=1.5
    )
    mechanism = true._replace(**{name: value})
    found = analytic(mechanism, simulated)
    score, _ = numerical(mechanism, simulated, name)
    # The ramp is taken in stairs.
    assert found.score[name] == pytest.approx(score, rel=0.15 if name == "ramp" else 0.02)


@pytest.mark.parametrize(
    ("name", "value"), [("hot_effect", 1.6), ("hot_effect", 0.5), ("switch_rate", 0.1)]
)
def test_the_constants_of_the_hot_state(name, value):
    true, simulated = played(STABLE, 1, 4, 200, hot_effect=1.0, switch_rate=0.03, size_tilt=1.5)
    mechanism = true._replace(**{name: value})
    found = analytic(mechanism, simulated)
    score, _ = numerical(mechanism, simulated, name)
    assert found.score[name] == pytest.approx(score, rel=0.01)


def single_machines(hot_effect):
    constants = {"switch_rate": 0.01, "size_tilt": 1.5, "strength": 1.5, "peer_effect": 0.0}
    return played(STABLE, 4, 1, 120, hot_effect=hot_effect, offset_spread=0.7, **constants)


@pytest.mark.parametrize("hot_effect", [0.0, 0.4])
def test_the_offsets_spread_which_a_slow_hot_state_blurs(hot_effect):
    true, simulated = single_machines(hot_effect)
    mechanism, name = true._replace(offset_spread=0.25), "offset_spread"
    found = analytic(mechanism, simulated)
    score, information = numerical(mechanism, simulated, name, with_one_offset)
    assert found.score[name] == pytest.approx(score, rel=0.15 if hot_effect else 0.04)
    assert found.information[name][name] == pytest.approx(information, abs=1)


def test_offsets_take_most_of_the_information_about_an_intercept():
    (mechanism, simulated), name = single_machines(0.0), ("win", "balanced")
    found = analytic(mechanism, simulated)
    score, information = numerical(mechanism, simulated, name, with_one_offset)
    assert found.score[name] == pytest.approx(score, abs=0.1 * sqrt(information))
    assert found.information[name][name] == pytest.approx(information, rel=0.1)


@pytest.mark.parametrize("name", ["offset_memory", "offset_spread"])
def test_the_constants_of_a_wandering_offset(name):
    """These are held to the evidence of inference, as a plain sum over such offsets is too long."""
    true, simulated = played(STABLE, 2, 4, 200, offset_spread=0.8, offset_memory=30.0)
    mechanism = true._replace(offset_spread=0.5, offset_memory=200.0)
    score, _ = numerical(mechanism, simulated, name, inferred_evidence, step=0.2)
    assert analytic(mechanism, simulated).score[name] == pytest.approx(score, rel=0.1)


def test_the_spread_of_strengths():
    """Its score is that of drawn strengths, so it equals the evidence's only on average."""
    true, simulated = played(SHARED, 6, 8, 100, strength_spread=1.8)
    mechanism, name = true._replace(strength_spread=0.15), "strength_spread"
    score, _ = numerical(mechanism, simulated, name, inferred_evidence, step=0.03)
    assert analytic(mechanism, simulated).score[name] == pytest.approx(score, rel=0.15)


@pytest.mark.parametrize("name", ["hot_effect", "offset_spread", "offset_memory"])
def test_the_evidence_for_a_hidden_term_is_what_inference_loses_without_it(name):
    wanders = (
        {"offset_memory": 40.0, "offset_spread": 0.7} if name == "offset_memory" else {name: 0.4}
    )
    mechanism, simulated = played(STABLE, 2, 8, 200, **wanders)
    without = mechanism._replace(**{name: CONSTANTS[name].absent})
    lost = fsum(inferred_evidence(mechanism, s) - inferred_evidence(without, s) for s in simulated)
    found = e_step(mechanism, [each.episode for each in simulated], SERIAL).evidence
    assert found[name] == pytest.approx(lost, rel=0.06)


def test_a_draw_counts_the_right_spins_of_a_short_history():
    mechanism, (simulated,) = played(SHORT, 1, 3, 200, size_tilt=2.0)
    drawn = draw(simulated.episode, mechanism)
    for found, machine, truth in zip(
        drawn.machines, simulated.episode.machines, simulated.truths, strict=True
    ):
        spins, sizes = machine.spins, {1: [0, 0], -1: [0, 0]}
        ticks = [t for t in range(160, 200) if UNSEEN not in (spins[t - 1], spins[t - 3])]
        for t in ticks:
            sizes[truth.size_sign * (1 if spins[t - 1] > 1 else -1)][spins[t] > 1] += spins[t] > 0
        assert [step + drawn.shift for step, v in enumerate(found.variances) if v] == ticks
        assert sorted(found.size_counts.values()) == sorted(map(tuple, sizes.values()))
