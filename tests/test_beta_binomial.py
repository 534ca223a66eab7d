"""The Beta-Binomial mixture, against enumeration with Pólya's urn."""

from collections import Counter
from itertools import product
from math import dist, exp, fsum, prod
from random import Random

import pytest

from model.episode import UNSEEN, Episode, Machine
from model.fast.bits import Tally
from model.mechanism import RuleShare
from model.methods import baselines, beta_binomial
from model.methods.beta_binomial import evidence, mixture
from model.methods.beta_binomial.beta import Beta
from model.methods.beta_binomial.mixture import infer
from model.methods.beta_binomial.state import BetaBinomialState, CellPriors, PeerNudge, TypePriors
from model.rule import Rule, parity
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts

WINS = CellPriors(Beta(0.8, 9), Beta(0.1, 5), Beta(0.55, 7), Beta(0.3, 4), Beta(0.4, 3))
SIZES = CellPriors(Beta(0.7, 6), Beta(0.2, 8), Beta(0.35, 5), Beta(0.6, 9), Beta(0.5, 2))
STATE = BetaBinomialState(
    rules=(
        RuleShare(parity(1, 2, size_lag=1), 0.4),
        RuleShare(Rule((1, 3), "+++-"), 0.3),
        RuleShare(Rule(size_lag=2), 0.1),
        RuleShare(Rule(), 0.2),
    ),
    changes=(0.5, 0.2, 0.3),
    short_changes=(0.7, 0.2, 0.1),
    flip_shares=tuple(range(1, 21)),
    peers=PeerNudge(),
    types={},
    other_types=TypePriors((WINS,) * 3, SIZES, 0.0),
    payouts=baselines.fit([]),
)


def urn(draws):
    """P(a sequence of (prior, success) draws), each given the earlier ones from the same prior."""
    probability, seen = 1.0, Counter()
    for prior, success in draws:
        weight = prior.strength * (prior.mean if success else 1 - prior.mean)
        so_far = seen[prior, True] + seen[prior, False]
        probability *= (weight + seen[prior, success]) / (prior.strength + so_far)
        seen[prior, success] += 1
    return probability


def draws(spins, rule, first_hot, big_high, flip):
    for tick, outcome in enumerate(spins):
        back = {lag: spins[tick - lag] if lag <= tick else UNSEEN for lag in (1, 2, 3)}
        if outcome == UNSEEN:
            continue
        if not rule.lags:
            yield WINS.plain, outcome > 0
        elif UNSEEN in [back[lag] for lag in rule.lags]:
            yield WINS.first_high if first_hot else WINS.second_high, outcome > 0
        else:
            cell = sum((back[lag] > 0) << k for k, lag in enumerate(rule.lags))
            flipped = flip is not None and tick >= flip
            yield (
                WINS.high if ((rule.table[cell] == "+") == first_hot) != flipped else WINS.low,
                outcome > 0,
            )
        if outcome and not rule.size_lag:
            yield SIZES.plain, outcome > 1
        elif outcome and back[rule.size_lag] == UNSEEN:
            yield SIZES.first_high if big_high else SIZES.second_high, outcome > 1
        elif outcome:
            yield SIZES.high if (back[rule.size_lag] > 1) == big_high else SIZES.low, outcome > 1


def likelihood(spins, flip):
    return fsum(
        share / 4 * urn(draws(spins, rule, first_hot, big_high, flip))
        for (rule, share), first_hot, big_high in product(STATE.rules, (True, False), (True, False))
    )


def scenarios(episode):
    """Every way for the machines to flip, as (kind of change, flips, prior)."""
    ticks, count = range(episode.cutoff + 1), len(episode.machines)
    shares = [STATE.flip_shares[20 * tick // len(ticks)] for tick in ticks]
    prior = [share / sum(shares) for share in shares]
    stable, drift, shared = STATE.short_changes if episode.is_short() else STATE.changes
    yield 0, [None] * count, stable
    for flips in product(ticks, repeat=count):
        yield 1, flips, drift * prod(prior[tick] for tick in flips)
    for tick in ticks:
        yield 2, [tick] * count, shared * prior[tick]


def joint(episode, histories):
    """P(kind of change, flips, these histories), for every scenario."""
    flips = [*range(episode.cutoff + 1), None]
    tables = [{flip: likelihood(spins, flip) for flip in flips} for spins in histories]
    return [
        (kind, flips, prior * prod(map(dict.get, tables, flips)))
        for kind, flips, prior in scenarios(episode)
    ]


@pytest.fixture
def unpruned(monkeypatch):
    def switch_off():
        monkeypatch.setattr(evidence, "RULE_MARGIN", 1e9)
        monkeypatch.setattr(evidence, "FLIP_MARGIN", 1e9)
        monkeypatch.setattr(mixture, "NEGLIGIBLE", 1e-15)

    return switch_off


def tiny_episode(seed, outcomes):
    rng = Random(seed)
    histories = [bytes(rng.choices(outcomes, k=9)) for _ in range(3)]
    return Episode("e", 9, tuple(Machine("q", "m", "a", 0, spins) for spins in histories))


@pytest.mark.parametrize("gaps", [0, 1, 8])
@pytest.mark.parametrize("seed", range(4))
def test_the_posterior_equals_enumeration(seed, gaps, unpruned):
    unpruned()
    episode = tiny_episode(seed, [0, 0, 0, 1, 1, 2, 4, *[UNSEEN] * gaps])
    cases = joint(episode, [machine.spins for machine in episode.machines])
    total = fsum(p for _, _, p in cases)
    posterior = infer(episode, STATE)
    changes = [fsum(p for kind, _, p in cases if kind == n) / total for n in range(3)]
    assert posterior.conditions == pytest.approx(changes, abs=1e-12)
    for index, machine in enumerate(posterior.machines):
        expected = [
            fsum(p for _, flips, p in cases if flips[index] == flip) / total
            for flip in [*range(10), None]
        ]
        found = [0.0] * 11
        for weight, _, is_flipped, flips in machine.components:
            for flip, p in flips.items():
                found[flip if is_flipped else 10] += weight * p
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_without_nudges_the_forecast_is_the_posterior_predictive(seed, unpruned):
    unpruned()
    episode = tiny_episode(seed, [0, 0, 1, 2])
    own, *others = (machine.spins for machine in episode.machines)
    weights = [fsum(p for *_, p in joint(episode, [own + bytes([k]), *others])) for k in range(3)]
    loss, small, *big = beta_binomial.forecast(episode, STATE)[0]
    assert [loss, small, fsum(big)] == pytest.approx(
        [w / fsum(weights) for w in weights], abs=1e-12
    )


@pytest.mark.parametrize("first_hot", [False, True])
@pytest.mark.parametrize("flip", [60, 120])  # the second is no flip
def test_where_a_gap_hides_the_next_cell_the_prior_is_that_of_the_present_sign(first_hot, flip):
    rng, spins = Random(3), [UNSEEN, 0, 0]
    for tick in range(120):
        is_hot = ((spins[-1] == spins[-2]) == first_hot) != (tick >= flip)
        spins.append(int(rng.random() < (0.8 if is_hot else 0.1)))
    wins = WINS._replace(first_high=Beta(0.7, 500), second_high=Beta(0.3, 500))
    state = STATE._replace(other_types=TypePriors((wins,) * 3, SIZES, 0.0))
    machine = Machine("q", "m", "a", 0, bytes([*spins, UNSEEN]))
    ((loss, *_),) = beta_binomial.forecast(Episode("e", len(spins) + 1, (machine,)), state)
    assert 1 - loss == pytest.approx(0.7 if first_hot != (flip < 120) else 0.3, abs=0.1)


def test_the_marginal_likelihood_is_the_urns():
    prior = Beta(0.3, 7)
    expected = urn((prior, success) for success in (True, False, False, True, False))
    assert exp(prior.log_marginal(2, 5)) == pytest.approx(expected, rel=1e-12)


def test_empirical_bayes_recovers_a_beta():
    rng = Random(1)
    rates = [rng.betavariate(6, 14) for _ in range(1500)]
    tallies = [Tally(sum(rng.random() < rate for _ in range(60)), 60) for rate in rates]
    found = Beta(0.5, 2).refined(tallies)
    assert found.mean == pytest.approx(0.3, abs=0.01)
    assert found.strength == pytest.approx(20, rel=0.15)
    assert Beta(0.4, 9).refined([Tally(0, 0)]) == pytest.approx((0.4, 9))


def test_pruning_barely_moves_a_forecast(small_splits, unpruned):
    state = beta_binomial.fit([simulated.episode for simulated in small_splits["train"]])

    def forecasts():
        episodes = [simulated.episode for simulated in small_splits["validation"]]
        return [row for episode in episodes for row in beta_binomial.forecast(episode, state)]

    pruned = forecasts()
    unpruned()
    assert 0 < max(map(dist, pruned, forecasts())) < 1e-3


@pytest.mark.parametrize("name", ["strong-peers", "negative-peers", "no-peers"])
def test_the_fit_learns_the_peers_and_the_flip_range(name):
    world = WORLDS[name]._replace(episodes=EpisodeCounts(32, 0, 0))
    state = beta_binomial.fit([s.episode for s in simulate_split(world, "train", 5)])
    assert state.peers.effect == pytest.approx(world.mechanism.peer_effect, rel=0.3)
    assert name == "no-peers" or state.peers.lag == world.mechanism.peer_lag
    assert fsum(state.flip_shares[11:16]) > 0.8
    assert state.short_changes[0] > 0.5 > state.changes[0]
    assert all(priors.size_shift > 0.3 for priors in state.types.values())
