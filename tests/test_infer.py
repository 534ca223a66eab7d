"""The whole of inference: against brute force, against itself unpruned, and on simulated truth."""

from itertools import pairwise, product
from math import dist, exp, fsum, log, pi, prod, sqrt
from random import Random

import pytest
from model.inference.pruning import UNPRUNED

from bench.truth import true_mechanism
from model.episode import MAX_LAG, UNSEEN, Episode
from model.inference.flips import STABLE
from model.inference.infer import forecast, infer
from model.mechanism import Changes
from model.simulate.play import simulate_episode
from model.simulate.worlds import WORLDS

MAIN = WORLDS["main"]
TRUE = true_mechanism(MAIN)
STABLE_EPISODES, SHORT_EPISODES, DRIFT_EPISODES, SHARED_EPISODES = (
    range(n, 400, 4) for n in range(4)
)


def simulate(number, world=MAIN, **constants):
    world = world._replace(mechanism=world.mechanism._replace(**constants))
    return simulate_episode(world, "test", 5, number)


def edited(episode, edit):
    machines = (m._replace(spins=bytes(edit(m.spins))) for m in episode.machines)
    return episode._replace(machines=tuple(machines))


def mean_error(forecasts, truths):
    return fsum(dist(f, t) ** 2 for f, t in zip(forecasts, truths, strict=True)) / len(truths)


def payout_chances(mechanism, episode, machine, tick, rule, signs, hot, offset):
    """The win rule, written out as plainly as can be."""
    spins, (sign, size_sign) = machine.spins, signs
    x = rule.value(sum((spins[tick - lag] > 0) << k for k, lag in enumerate(rule.lags)))
    others = [m.spins[tick - mechanism.peer_lag] > 0 for m in episode.machines if m is not machine]
    z = mechanism.strength * sign * x + mechanism.signal_effect * machine.signal + offset
    z += mechanism.hot_effect * hot + mechanism.peer_effect * (sum(others) / len(others) - 0.5)
    tilt = mechanism.size_tilt * size_sign * (1 if spins[tick - rule.size_lag] >= 2 else -1)
    b0, b1, *bigs = mechanism.payout_weights[machine.kind]
    weights = [b0, b1 * exp(z), *(b * exp(z + tilt) for b in bigs)]
    return [weight / fsum(weights) for weight in weights]


def brute_force(mechanism, episode):
    """The evidence and first machine's forecast, over every hot path, rule, sign and offset."""
    ticks = range(MAX_LAG, episode.cutoff)
    nodes = [(n * mechanism.offset_spread, exp(-(n**2) / 2) / sqrt(2 * pi)) for n in range(-4, 5)]
    stories = list(product(mechanism.rules, product((1, -1), repeat=2), nodes))
    tables = [
        [
            {
                (t, hot): payout_chances(mechanism, episode, machine, t, rule, signs, hot, u)
                for t in (*ticks, episode.cutoff)
                for hot in (1, -1)
            }
            for (rule, _), signs, (u, _) in stories
        ]
        for machine in episode.machines
    ]
    evidence, payouts = 0.0, [0.0] * 5
    for path in product((1, -1), repeat=len(ticks) + 1):
        switches = sum(a != b for a, b in pairwise(path))
        rate = mechanism.switch_rate
        own, *others = (
            [
                share
                / 4
                * density
                * prod(table[t, h][m.spins[t]] for t, h in zip(ticks, path, strict=False))
                for ((_, share), _, (_, density)), table in zip(stories, by_story, strict=True)
            ]
            for m, by_story in zip(episode.machines, tables, strict=True)
        )
        rest = rate**switches * (1 - rate) ** (len(ticks) - switches) / 2 * prod(map(fsum, others))
        evidence += rest * fsum(own)
        for weight, table in zip(own, tables[0], strict=True):
            for n, p in enumerate(table[episode.cutoff, path[-1]]):
                payouts[n] += rest * weight * p
    return log(evidence), [p / evidence for p in payouts]


@pytest.mark.parametrize("number", STABLE_EPISODES[:4])
def test_a_tiny_episode_comes_close_to_brute_force(number):
    mechanism = TRUE._replace(changes=Changes(1, 0, 0))
    episode = simulate(number, MAIN._replace(machines=3, cutoffs=(14, 14))).episode
    log_evidence, first = brute_force(mechanism, episode)

    posterior = infer(episode, mechanism, UNPRUNED)

    assert posterior.log_evidence == pytest.approx(log_evidence, abs=0.1)
    assert posterior.forecasts()[0] == pytest.approx(first, abs=0.004)


@pytest.mark.parametrize("name", ["main", "majority", "weak", "late-flips", "strong-peers"])
def test_pruning_hardly_changes_a_forecast(name):
    mechanism = true_mechanism(WORLDS[name])._replace(short_changes=Changes(0.96, 0.02, 0.02))
    simulated = [simulate(number, WORLDS[name]) for number in range(8)]
    pruned = [f for s in simulated for f in forecast(s.episode, mechanism)]
    whole = [f for s in simulated for f in infer(s.episode, mechanism, UNPRUNED).forecasts()]
    truths = [f for s in simulated for f in s.forecasts]
    assert mean_error(pruned, whole) < 0.05 * mean_error(whole, truths)


def test_the_posterior_is_calibrated():
    """Claims of probability p must come true about a share p of the time."""
    claims = {"rule": [], "hot": [], "condition": []}
    world = WORLDS["faint"]._replace(cutoffs=(60, 60), machines=4)  # leaves plenty of doubt
    for number in (n for n in range(240) if n not in SHORT_EPISODES):
        simulated = simulate(number, world)
        posterior = infer(simulated.episode, true_mechanism(world))
        claims["hot"].append((posterior.hot[-1], simulated.hot[-2] > 0))
        claims["condition"].append((posterior.conditions[STABLE], simulated.condition == "stable"))
        for own, truth in zip(posterior.machines, simulated.truths, strict=True):
            for rule, _ in true_mechanism(world).rules:
                weight = fsum(e.weight for e in own if e.story.candidate.suspect.rule == rule)
                claims["rule"].append((weight, rule == truth.rule))
    for made in claims.values():
        for side in ([c for c in made if c[0] < 0.5], [c for c in made if c[0] >= 0.5]):
            surplus = fsum(was_true - p for p, was_true in side)
            assert len(side) > 20
            assert abs(surplus) < 3 * sqrt(fsum(p * (1 - p) for p, _ in side))


@pytest.mark.parametrize("number", [DRIFT_EPISODES[0], SHARED_EPISODES[0]])
def test_a_flip_far_outside_the_learnt_range_is_caught(number):
    simulated = simulate(number, flip_range=(0.9, 0.9))
    posterior = infer(simulated.episode, TRUE)
    assert posterior.conditions[STABLE] < 1e-6
    assert mean_error(posterior.forecasts(), simulated.forecasts) < 0.02


@pytest.mark.parametrize("number", STABLE_EPISODES[:5])
def test_a_few_late_surprises_on_one_machine_are_no_flip(number):
    episode = simulate(number).episode
    first, *others = episode.machines
    spins = first.spins
    for tick in range(episode.cutoff - 3, episode.cutoff):
        so_far = episode._replace(machines=(first._replace(spins=spins), *others)).before(tick)
        unlikely = 1 if forecast(so_far, TRUE)[0][0] > 0.5 else 0
        spins = spins[:tick] + bytes([unlikely]) + spins[tick + 1 :]
    surprising = episode._replace(machines=(first._replace(spins=spins), *others))
    assert infer(surprising, TRUE).conditions[STABLE] > 0.99


def test_5000_ticks_do_not_underflow():
    simulated = simulate(DRIFT_EPISODES[0], MAIN._replace(cutoffs=(5000, 5000), machines=3))
    posterior = infer(simulated.episode, TRUE)
    assert -20_000 < posterior.log_evidence < -2000
    assert mean_error(posterior.forecasts(), simulated.forecasts) < 0.01


def test_a_missing_tick_is_not_a_loss():
    simulated = simulate(STABLE_EPISODES[0])
    errors = {}
    for filler in (UNSEEN, 0):
        random = Random(1)

        def with_holes(spins, filler=filler, random=random):
            return [filler if random.random() < 0.4 else spin for spin in spins[:-8]] + [
                *spins[-8:]
            ]

        forecasts = forecast(edited(simulated.episode, with_holes), TRUE)
        errors[filler] = mean_error(forecasts, simulated.forecasts)
    assert errors[UNSEEN] < errors[0] / 8


def test_unseen_last_ticks_are_summed_out():
    """Hiding a spin must give the average of the forecasts for each way that it may have gone."""
    mechanism = TRUE._replace(hot_effect=0.0, offset_spread=0.0)
    for number in STABLE_EPISODES[:6]:
        episode = simulate(number, MAIN._replace(machines=1)).episode
        (odds,) = forecast(episode.before(episode.cutoff - 1), mechanism)
        seen = [
            forecast(edited(episode, lambda s, n=n: [*s[:-1], n]), mechanism)[0] for n in range(6)
        ]
        average = [fsum(p * f[k] for p, f in zip(odds, seen, strict=False)) for k in range(5)]
        assert seen[UNSEEN] == pytest.approx(average, abs=0.06)


def test_shortness_is_read_from_the_log_and_has_its_own_prior():
    mechanism = TRUE._replace(changes=Changes(0, 0, 1), short_changes=Changes(1, 0, 0))
    full, short = (simulate(numbers[0]).episode for numbers in (STABLE_EPISODES, SHORT_EPISODES))
    assert infer(full, mechanism).conditions == [0, 0, 1]
    assert infer(short, mechanism).conditions == [1, 0, 0]


def test_an_episode_without_ticks_gets_the_prior():
    machine = simulate(0).episode.machines[0]._replace(spins=b"")
    posterior = infer(Episode("e", 0, (machine,)), TRUE)
    assert posterior.conditions == pytest.approx([1 / 3] * 3)
    assert posterior.log_evidence == pytest.approx(0, abs=1e-9)
