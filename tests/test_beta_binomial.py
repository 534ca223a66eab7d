"""The Beta-Binomial mixture, against enumeration with Pólya's urn."""

from collections import Counter
from itertools import product
from math import dist, exp, fsum, prod
from random import Random

import pytest

from model.episode import UNSEEN, Episode, Machine
from model.methods import baselines, beta_binomial
from model.methods.beta_binomial import evidence, predict
from model.methods.beta_binomial.beta import Beta, Tally
from model.methods.beta_binomial.mixture import infer
from model.methods.beta_binomial.state import Cells, PatternShare, Peers, Priors, State
from model.methods.mining import Pattern
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts

WINS = Cells(Beta(0.8, 9), Beta(0.1, 5), Beta(0.55, 7), Beta(0.3, 4), Beta(0.4, 3))
SIZES = Cells(Beta(0.7, 6), Beta(0.2, 8), Beta(0.35, 5), Beta(0.6, 9), Beta(0.5, 2))
STATE = State(
    patterns=(PatternShare(Pattern((1, 2), 1), 0.5), PatternShare(Pattern((1, 3), None), 0.3)),
    no_pattern=0.2,
    changes=(0.5, 0.2, 0.3),
    short_changes=(0.7, 0.2, 0.1),
    flip_shares=tuple(range(1, 21)),
    peers=Peers(),
    types={},
    other_types=Priors((WINS,) * 3, SIZES, 0.0),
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


def draws(spins, pattern, even_hot, big_high, flip):
    for tick, outcome in enumerate(spins):
        back = {lag: spins[tick - lag] if lag <= tick else UNSEEN for lag in (1, 2, 3)}
        if outcome == UNSEEN:
            continue
        if not pattern.lags:
            yield WINS.plain, outcome > 0
        elif UNSEEN in [back[lag] for lag in pattern.lags]:
            yield WINS.first_high if even_hot else WINS.second_high, outcome > 0
        else:
            even = sum(back[lag] > 0 for lag in pattern.lags) % 2 == 0
            flipped = flip is not None and tick >= flip
            yield WINS.high if (even == even_hot) != flipped else WINS.low, outcome > 0
        if outcome and not pattern.size_lag:
            yield SIZES.plain, outcome > 1
        elif outcome and back[pattern.size_lag] == UNSEEN:
            yield SIZES.first_high if big_high else SIZES.second_high, outcome > 1
        elif outcome:
            yield SIZES.high if (back[pattern.size_lag] > 1) == big_high else SIZES.low, outcome > 1


def likelihood(spins, flip):
    patterns = [*STATE.patterns, (Pattern(), STATE.no_pattern)]
    return fsum(
        share / 4 * urn(draws(spins, pattern, even_hot, big_high, flip))
        for (pattern, share), even_hot, big_high in product(patterns, (True, False), (True, False))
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


def tiny_episode(seed, outcomes):
    rng = Random(seed)
    histories = [bytes(rng.choices(outcomes, k=9)) for _ in range(3)]
    return Episode("e", 9, tuple(Machine("q", "m", "a", 0, spins) for spins in histories))


@pytest.mark.parametrize("gaps", [0, 1, 8])
@pytest.mark.parametrize("seed", range(4))
def test_the_posterior_equals_enumeration(seed, gaps):
    episode = tiny_episode(seed, [0, 0, 0, 1, 1, 2, 4, *[UNSEEN] * gaps])
    cases = joint(episode, [machine.spins for machine in episode.machines])
    total = fsum(p for _, _, p in cases)
    posterior = infer(episode, STATE)
    changes = [fsum(p for kind, _, p in cases if kind == n) / total for n in range(3)]
    assert posterior.changes == pytest.approx(changes, abs=1e-12)
    for index, machine in enumerate(posterior.machines):
        expected = [
            fsum(p for _, flips, p in cases if flips[index] == flip) / total
            for flip in [*range(10), None]
        ]
        found = [fsum(row[flip] for _, row in machine.weights) for flip in range(11)]
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_without_nudges_the_forecast_is_the_posterior_predictive(seed, monkeypatch):
    monkeypatch.setattr(predict, "NEGLIGIBLE", 1e-15)
    episode = tiny_episode(seed, [0, 0, 1, 2])
    own, *others = (machine.spins for machine in episode.machines)
    weights = [fsum(p for *_, p in joint(episode, [own + bytes([k]), *others])) for k in range(3)]
    loss, small, *big = beta_binomial.forecast(episode, STATE)[0]
    assert [loss, small, fsum(big)] == pytest.approx(
        [w / fsum(weights) for w in weights], abs=1e-12
    )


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


def test_pruning_barely_moves_a_forecast(small_splits, monkeypatch):
    state = beta_binomial.fit([simulated.episode for simulated in small_splits["train"]])

    def forecasts():
        episodes = [simulated.episode for simulated in small_splits["validation"]]
        return [row for episode in episodes for row in beta_binomial.forecast(episode, state)]

    pruned = forecasts()
    monkeypatch.setattr(evidence, "HOPELESS", 1e9)
    monkeypatch.setattr(evidence, "CHI_SQUARE_SLACK", 1e9)
    monkeypatch.setattr(predict, "NEGLIGIBLE", 1e-15)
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
