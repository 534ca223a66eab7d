"""With little or odd evidence, forecasts stay valid and fall back on the priors."""

from functools import cache
from itertools import cycle, islice
from math import dist, fsum
from random import Random

import pytest

from model import api
from model.episode import UNSEEN, Episode, Machine
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts

WORLD = WORLDS["main"]._replace(episodes=EpisodeCounts(24, 0, 24))
TRAIN = [simulated.episode for simulated in simulate_split(WORLD, "train", 31)]
TEST = simulate_split(WORLD, "test", 31)
HIDDEN = bytes([UNSEEN])


def spins(edit):
    def apply(episode):
        machines = (m._replace(spins=bytes(edit(m.spins)), label=None) for m in episode.machines)
        return episode._replace(machines=tuple(machines))

    return apply


def holes(share):
    return spins(lambda s: [UNSEEN if r.random() < share else x for r in [Random(s)] for x in s])


def machines(edit):
    return lambda episode: episode._replace(machines=tuple(edit(episode.machines)))


HISTORIES = {
    "none": spins(lambda s: HIDDEN * len(s)),
    "three ticks": spins(lambda s: HIDDEN * (len(s) - 3) + s[-3:]),
    "every other tick": spins(lambda s: [UNSEEN if t % 2 else x for t, x in enumerate(s)]),
    "half at random": holes(0.5),
    "nine tenths at random": holes(0.9),
    "the latest missing": spins(lambda s: s[:-20] + HIDDEN * 20),
    "a machine without rows": machines(
        lambda m: [m[0]._replace(spins=HIDDEN * len(m[0].spins)), *m[1:]]
    ),
    "one machine": machines(lambda m: m[:1]),
    "an unknown type": machines(lambda m: [each._replace(kind="new") for each in m]),
}
ONLY_LOSSES = spins(lambda s: bytes(len(s)))
TRAIN_SPLITS = {  # each from four episodes, of which the second is short
    "one episode": lambda train: train[:1],
    "one short episode": lambda train: train[1:2],
    "one machine": lambda train: [machines(lambda m: m[:1])(train[0])],
    "three ticks": lambda train: [episode.before(3) for episode in train],
    "no ticks": lambda train: [episode.before(0) for episode in train],
    "empty": lambda train: [],
    "only losses": lambda train: list(map(ONLY_LOSSES, train[:1])),
    "only top payouts": lambda train: [spins(lambda s: b"\4" * len(s))(train[0])],
    "no top payout": lambda train: [spins(lambda s: s.replace(b"\4", b"\3"))(train[0])],
}


@cache
def fitted(method):
    return api.fit(TRAIN, method)


def assert_valid(forecasts):
    for forecast in forecasts.values():
        assert min(forecast) > 0
        assert fsum(forecast) == pytest.approx(1, abs=1e-9)


def loss(episodes, params):
    """Against the true probabilities, after checking that every forecast is valid."""
    truths = {
        m.query_id: t for s in TEST for m, t in zip(s.episode.machines, s.forecasts, strict=True)
    }
    forecasts = api.forecast(episodes, params)
    assert len(forecasts) == sum(len(episode.machines) for episode in episodes)
    assert_valid(forecasts)
    return fsum(dist(forecast, truths[query]) ** 2 for query, forecast in forecasts.items())


@pytest.mark.parametrize("name", HISTORIES)
def test_thin_histories_do_no_worse_than_the_context_baseline(name):
    episodes = [HISTORIES[name](simulated.episode) for simulated in TEST]
    assert loss(episodes, fitted(None)) < 1.03 * loss(episodes, fitted("context"))


def test_only_losses_foretell_a_loss():
    episodes = [ONLY_LOSSES(simulated.episode) for simulated in TEST[:4]]
    assert min(forecast[0] for forecast in api.forecast(episodes, fitted(None)).values()) > 0.7


@pytest.mark.parametrize("name", TRAIN_SPLITS)
def test_thin_train_splits_do_no_worse_than_the_context_baseline(name):
    episodes = [simulated.episode for simulated in TEST[:8]]
    draws = [TRAIN_SPLITS[name](TRAIN[n : n + 4]) for n in (0, 4, 8)]
    ours, context = (fsum(loss(episodes, api.fit(d, m)) for d in draws) for m in (None, "context"))
    assert ours < 1.03 * context


def odd_episode(random):
    """Any shape, with spins that repeat a short random motif, or follow no pattern at all."""
    cutoff = random.choice((0, 1, 3, 8, 9, 10, 17, 40, 90))

    def machine(number):
        alphabet = random.choices(range(UNSEEN + 1), k=random.randint(1, 6))
        motif = random.choices(alphabet, k=random.choice((1, 2, 3, 7, 90)))
        spins = bytes(islice(cycle(motif), cutoff))
        return Machine(
            f"{random.random()}", f"{number}", random.choice("abc"), random.randint(-1, 1), spins
        )

    return Episode("e", cutoff, tuple(map(machine, range(random.choice((1, 2, 8))))))


@pytest.mark.parametrize("seed", range(25))
def test_any_fit_gives_valid_forecasts_for_any_episode(seed):
    random = Random(seed)
    train, others = ([odd_episode(random) for _ in range(random.randint(1, 6))] for _ in range(2))
    for params in (api.fit(train), api.fit(train, "joint"), fitted(None)):
        assert_valid(api.forecast(train + others, params))
