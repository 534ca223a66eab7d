"""The whole of inference: against brute force, and on simulated truth."""

from itertools import cycle
from math import dist, fsum, log, sqrt
from random import Random

import pytest
from brute_force import FORMULAS, brute_force

from bench.truth import true_mechanism
from model.episode import MAX_LAG, PAYOUTS, UNSEEN, Episode, Machine
from model.fitting.changes import FIRST_CHAIN
from model.inference.posterior import forecast, posterior
from model.inference.settings import ODD_PSEUDO_COUNT, ODD_SHARE, Pruning
from model.inference.timeline import Timeline
from model.mechanism import Changes, Effect, Mechanism, RuleShare
from model.rule import Rule
from model.simulate.constants import ExtraTerm
from model.simulate.play import simulate_episode
from model.simulate.worlds import WORLDS

MAIN = WORLDS["main"]
TRUE = true_mechanism(MAIN)
UNCHANGING = TRUE._replace(changes=Changes(1, 0, 0))
LENIENT = Pruning(40, 40, 40, 1e-9, 1e-9, 1e-12, 40, 1e-9, 1e-9, 0)
TINY_MACHINES = tuple(
    Machine(kind, kind, kind, signal, bytes(map(int, spins)))
    for kind, signal, spins in [
        ("balanced", 1, "0120040013400"),
        ("steady", -1, "1102101120011"),
        ("jackpot", 1, "0000300000302"),
    ]
)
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


@pytest.mark.parametrize("number", STABLE_EPISODES[:4])
def test_a_tiny_episode_comes_close_to_brute_force(number):
    episode = simulate(number, MAIN._replace(machines=3, cutoffs=(14, 14))).episode
    exact = brute_force(UNCHANGING, episode)

    found = posterior(episode, UNCHANGING)

    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.1)
    assert found.machines[0].forecast == pytest.approx(exact.forecast, abs=0.004)
    assert forecast(episode, UNCHANGING) == [machine.forecast for machine in found.machines]


@pytest.mark.parametrize("term", FORMULAS)
def test_with_each_term_too(term):
    without = UNCHANGING._replace(rules=TRUE.rules[:2], effects=())
    effect = Effect.absent(term, FORMULAS[term].setting)
    size = 0.6 if effect.declaration.is_hidden_choice else -1.5
    coefficients = (size, 0.7)[: len(effect.coefficients)]
    mechanism = without._replace(effects=(effect._replace(coefficients=coefficients),))
    episode = Episode("e", 13, TINY_MACHINES)
    exact = brute_force(mechanism, episode)

    def error(mechanism):
        found = posterior(episode, mechanism)
        in_forecast = dist(found.machines[0].forecast, exact.forecast)
        return in_forecast + abs(found.log_evidence - exact.log_evidence) / 10

    # A partner is chosen along one path alone, which five spins leave in much doubt.
    limit = 0.04 if effect.declaration.is_hidden_choice else 0.004
    assert error(mechanism) < limit < error(without) / 2


@pytest.mark.parametrize(
    ("effect", "cutoff", "spread"), [(0.4, 60, 0), (0.9, 50, 0.25), (-1.5, 120, 0)]
)
def test_hidden_partners_come_close_to_enumeration(effect, cutoff, spread):
    plain = {"rules": MAIN.mechanism.rules[:1], "hot_effect": 0.0, "offset_spread": spread}
    world = MAIN._replace(machines=4, cutoffs=(cutoff, cutoff))
    mechanism = UNCHANGING._replace(
        **plain, effects=(*TRUE.effects, Effect("partner", 2, (effect,)))
    )
    ours, exact, truths, gaps = [], [], [], []
    for number in STABLE_EPISODES[:5]:
        simulated = simulate(number, world, **plain, terms=(ExtraTerm("partner", effect, 2),))
        found = posterior(simulated.episode, mechanism)
        enumerated = brute_force(mechanism, simulated.episode)
        ours.append(found.machines[0].forecast)
        exact.append(enumerated.forecast)
        truths.append(simulated.forecasts[0])
        gaps.append(found.log_evidence - enumerated.log_evidence)
    assert mean_error(ours, exact) < 0.1 * mean_error(exact, truths) + 5e-5
    assert max(map(abs, gaps)) < 0.2


@pytest.mark.parametrize("wins", [0, 1, 5, 10, 15, 19, 20])
def test_an_offset_far_from_0_is_found(wins):
    """For a type that seldom wins, one Newton step from 0 lands far beyond such an offset."""
    rules = (RuleShare(Rule(size_lag=1)),)
    mechanism = Mechanism(TRUE.payout_weights, rules, offset_spread=2.0)
    sizes = Random(0).choices(range(1, UNSEEN), TRUE.payout_weights["jackpot"][1:], k=68)
    spins = bytes(size * (tick * 7 % 20 < wins) for tick, size in enumerate(sizes))
    episode = Episode("e", len(spins), (Machine("q", "m", "jackpot", 0, spins),))
    exact = brute_force(mechanism, episode)

    found = posterior(episode, mechanism)

    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.4)
    assert found.machines[0].forecast == pytest.approx(exact.forecast, abs=0.01)


@pytest.mark.parametrize("name", ["main", "majority", "weak", "late-flips", "strong-peers"])
def test_pruning_hardly_changes_a_forecast(name, monkeypatch):
    """This guards the thresholds alone; test_reference.py guards the other shortcuts."""
    mechanism = true_mechanism(WORLDS[name])._replace(short_changes=Changes(0.96, 0.02, 0.02))
    simulated = [simulate(number, WORLDS[name]) for number in range(4)]
    pruned = [f for s in simulated for f in forecast(s.episode, mechanism)]
    monkeypatch.setattr("model.inference.posterior.FINE", LENIENT)
    whole = [f for s in simulated for f in forecast(s.episode, mechanism)]
    truths = [f for s in simulated for f in s.forecasts]
    assert 0 < mean_error(pruned, whole) < 0.05 * mean_error(whole, truths)


def test_the_posterior_is_calibrated():
    """Claims of probability p must come true about a share p of the time."""
    claims = {"rule": [], "hot": [], "condition": []}
    world = WORLDS["faint"]._replace(cutoffs=(60, 60), machines=3)  # leaves plenty of doubt
    for number in (n for n in range(120) if n not in SHORT_EPISODES):
        simulated = simulate(number, world)
        found = posterior(simulated.episode, true_mechanism(world))
        claims["hot"].append((found.hot[-1], simulated.hot[-2] > 0))
        claims["condition"].append((found.conditions.stable, simulated.condition == "stable"))
        for own, truth in zip(found.machines, simulated.truths, strict=True):
            for rule, _ in true_mechanism(world).rules:
                weight = fsum(p for (each, _), p in own.rules.items() if each == rule)
                claims["rule"].append((weight, rule == truth.rule))
    for made in claims.values():
        for side in ([c for c in made if c[0] < 0.5], [c for c in made if c[0] >= 0.5]):
            surplus = fsum(was_true - p for p, was_true in side)
            assert len(side) > 10
            assert abs(surplus) < 3 * sqrt(fsum(p * (1 - p) for p, _ in side))


@pytest.mark.parametrize("number", [DRIFT_EPISODES[0], SHARED_EPISODES[0]])
def test_a_flip_far_outside_the_learnt_range_is_caught(number):
    simulated = simulate(number, flip_range=(0.9, 0.9))
    found = posterior(simulated.episode, TRUE)
    assert found.conditions.stable < 1e-6
    assert mean_error([m.forecast for m in found.machines], simulated.forecasts) < 0.02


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
    assert posterior(surprising, TRUE).conditions.stable > 0.99


def test_5000_ticks_do_not_underflow():
    simulated = simulate(DRIFT_EPISODES[0], MAIN._replace(cutoffs=(5000, 5000), machines=3))
    found = posterior(simulated.episode, TRUE)
    assert -20_000 < found.log_evidence < -2000
    assert mean_error([m.forecast for m in found.machines], simulated.forecasts) < 0.01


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
    assert posterior(full, mechanism).conditions == pytest.approx([0, 0, 1], abs=1e-9)
    assert posterior(short, mechanism).conditions == (1, 0, 0)


def test_an_episode_without_ticks_gets_the_prior():
    machine = simulate(0).episode.machines[0]._replace(spins=b"")
    found = posterior(Episode("e", 0, (machine,)), TRUE)
    assert found.conditions == pytest.approx([1 / 3] * 3)
    assert found.log_evidence == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize("spins", [b"\4", b"\4\3\4\4\0"], ids=["always 20", "mostly 20"])
def test_an_odd_machine_follows_its_own_spins_and_misleads_no_other(number, spins):
    simulated = simulate(number)
    episode = simulated.episode
    first, *others = episode.machines
    own_spins = zip(first.spins, cycle(spins), strict=False)
    first = first._replace(spins=bytes(UNSEEN if old == UNSEEN else new for old, new in own_spins))
    # The others were played beside the real machine, so its effect as a peer is left out.
    mechanism = TRUE._replace(effects=TRUE.effects[:1])

    found = posterior(episode._replace(machines=(first, *others)), mechanism)

    (odd, *rest), top = found.machines, PAYOUTS.index(20)
    assert odd.odd > 0.999
    assert odd.forecast[top] == pytest.approx(
        spins.count(top) / len(spins), abs=0.06 if episode.is_short() else 0.015
    )
    assert max(machine.odd for machine in rest) < 0.05
    alone = posterior(episode._replace(machines=tuple(others)), mechanism)
    assert mean_error(*[[m.forecast for m in each] for each in (rest, alone.machines)]) < 1e-5
    # Its spins are as likely as draws from an urn that gains a ball of each colour drawn.
    urn, own = [ODD_PSEUDO_COUNT] * len(PAYOUTS), log(ODD_SHARE)
    for spin in [spin for spin in first.spins[MAX_LAG:] if spin != UNSEEN]:
        own += log(urn[spin] / sum(urn))
        urn[spin] += 1
    assert found.log_evidence == pytest.approx(alone.log_evidence + own, abs=0.05)


def test_a_type_that_the_fit_never_saw_is_recognised_among_the_known():
    episode = simulate(STABLE_EPISODES[0]).episode
    renamed = episode._replace(machines=tuple(m._replace(kind="new") for m in episode.machines))
    assert mean_error(forecast(renamed, TRUE), forecast(episode, TRUE)) < 1e-4


@pytest.mark.parametrize("other_size_lags", [(), (5, 6, 7)])
def test_the_chain_follows_a_machine_to_its_new_rule(other_size_lags):
    world, even = WORLDS["new-rule"], Changes(0.5, 0.5, 0)
    mechanism = true_mechanism(world)._replace(chain=FIRST_CHAIN, changes=even)
    rare = [
        RuleShare(rule._replace(size_lag=lag), 0.01)
        for rule, _ in mechanism.rules
        for lag in other_size_lags
    ]
    mechanism = mechanism._replace(rules=(*mechanism.rules, *rare))
    chances = []
    for number in (DRIFT_EPISODES[0], SHARED_EPISODES[0]):
        simulated = simulate(number, world)
        found = posterior(simulated.episode, mechanism).machines
        for own, truth in zip(found, simulated.truths, strict=True):
            chances.append(own.rules.get((truth.later_rule, -truth.later_sign), 0))
    assert sorted(chances)[len(chances) // 8] > 0.8


@pytest.mark.parametrize(
    ("seen", "dense_from"),
    [
        (range(200), 0),
        (range(0), 0),
        ([*range(0, 150, 7), *range(157, 200)], 157),
        ([*range(0, 150, 3), *range(157, 200)], 0),
        (range(20, 200), 0),
    ],
    ids=["full", "empty", "sparse at first", "too much to skip", "too little to skip"],
)
def test_only_a_long_sparse_beginning_is_taken_in_long_steps(seen, dense_from):
    episode = simulate(STABLE_EPISODES[0]).episode.before(0)._replace(cutoff=200)
    episode = edited(episode, lambda _: [0 if tick in seen else UNSEEN for tick in range(200)])
    assert Timeline.of(episode).dense_from == dense_from


def test_long_steps_hardly_change_a_forecast(monkeypatch):
    simulated = [simulate(number) for number in SHORT_EPISODES[:4]]
    quick = [f for each in simulated for f in forecast(each.episode, TRUE)]
    monkeypatch.setattr(Timeline, "of", lambda episode: Timeline(episode.cutoff))
    slow = [f for each in simulated for f in forecast(each.episode, TRUE)]
    truths = [f for each in simulated for f in each.forecasts]
    assert 0 < mean_error(quick, slow) < 0.03 * mean_error(slow, truths)


def test_seeing_more_does_not_hurt():
    """With regular gaps, an unbroken run at the end must not cost the earlier spins their say."""
    world = WORLDS["patternless"]
    world = world._replace(mechanism=world.mechanism._replace(offset_spread=1.0))
    whole, errors = [simulate(number, world).episode for number in STABLE_EPISODES[:8]], {}
    best = [f for episode in whole for f in forecast(episode, true_mechanism(world))]
    for revealed in (0, 8):

        def with_gaps(spins, revealed=revealed):
            hidden = range(0, len(spins) - revealed, 6)
            return [UNSEEN if tick in hidden else spin for tick, spin in enumerate(spins)]

        episodes = [edited(episode, with_gaps) for episode in whole]
        forecasts = [f for episode in episodes for f in forecast(episode, true_mechanism(world))]
        errors[revealed] = mean_error(forecasts, best)
    assert errors[8] < errors[0]
