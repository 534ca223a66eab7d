"""With little or odd evidence, forecasts stay valid and fall back on the priors."""

from functools import cache
from itertools import cycle, islice
from math import dist, fsum, isfinite
from random import Random

import pytest

from model import api
from model.episode import UNSEEN, Episode, Machine
from model.fitting.e_step import e_step
from model.inference.posterior import posterior
from model.mechanism import (
    AGES,
    PERIODS,
    SIZES,
    WEIGHTS,
    Chain,
    Changes,
    Effect,
    Jumps,
    Mechanism,
    RuleShare,
)
from model.rule import MAX_REACH, Rule
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.schema import from_data, to_data
from model.support.workers import SERIAL
from model.win_rule import CONSTANTS, TERMS, Search

WORLD = WORLDS["main"]._replace(episodes=EpisodeCounts(24, 0, 8), cutoffs=(110, 130))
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
    episodes = [simulated.episode for simulated in TEST[:4]]
    draws = [TRAIN_SPLITS[name](TRAIN[n : n + 4]) for n in (0, 4)]
    ours, context = (fsum(loss(episodes, api.fit(d, m)) for d in draws) for m in (None, "context"))
    assert ours < 1.03 * context


def odd_episode(random):
    """Any shape, with spins that repeat a short random motif, or follow no pattern at all."""
    cutoff = random.choice((0, 1, 3, 8, 9, 10, 17, 40, 90))
    sparse = random.choice((0, 0, 35, 70))  # before this tick, little was seen

    def machine(number):
        alphabet = random.choices(range(UNSEEN + 1), k=random.randint(1, 6))
        motif = random.choices(alphabet, k=random.choice((1, 2, 3, 7, 90)))
        spins = bytes(islice(cycle(motif), cutoff))
        spins = bytes(
            UNSEEN if t < sparse and random.random() < 0.9 else s for t, s in enumerate(spins)
        )
        return Machine(
            f"{random.random()}", f"{number}", random.choice("abc"), random.randint(-1, 1), spins
        )

    return Episode("e", cutoff, tuple(map(machine, range(random.choice((1, 2, 4))))))


@pytest.mark.parametrize("seed", range(12))
def test_any_fit_gives_valid_forecasts_for_any_episode(seed):
    random = Random(seed)
    train, others = ([odd_episode(random) for _ in range(random.randint(1, 3))] for _ in range(2))
    for params in (api.fit(train), api.fit(train, "joint"), fitted(None)):
        assert_valid(api.forecast(train + others, params))


def any_mechanism(random):
    """Anything that a parameter file may hold; each number is often at one of its bounds."""

    def within(low, high):
        near_one = min(max(random.uniform(-1, 2), low), high)
        return random.choice((low, high, near_one, near_one))

    def weights(count):
        is_wild = random.random() < 0.3
        return tuple(within(*WEIGHTS) if is_wild else random.uniform(0.01, 1) for _ in range(count))

    def rule():
        reach = random.choice((3, 3, 8, MAX_REACH))
        lags = sorted(random.sample(range(1, reach + 1), random.randint(0, 3)))
        table = "".join(random.choices("+-", k=1 << len(lags))) if lags else "0"
        return Rule(tuple(lags), table, random.choice((None, random.randint(1, reach))))

    def effect(term):
        searched = {
            Search.LAGS: (1, MAX_REACH),
            Search.PERIODS: (*PERIODS, 7.3),
            Search.TYPES: "az",
        }
        absent = Effect.absent(term.name, random.choice(searched.get(term.settings, term.settings)))
        return absent._replace(
            coefficients=tuple(within(*term.bounds) for _ in absent.coefficients)
        )

    def changes():
        return Changes(*random.sample([1.0, *random.choices((0.0, 1e-300, 0.5), k=2)], 3))

    jumps, keeps = tuple(Jumps(*weights(3)) for _ in SIZES), (within(0, 1), within(0, 1))
    return Mechanism(
        {kind: weights(5) for kind in random.sample("abc", random.randint(1, 3))},
        tuple(RuleShare(rule(), *weights(1)) for _ in range(random.randint(1, 3))),
        effects=tuple(map(effect, random.sample([*TERMS.values()], random.choice((0, 1, 4))))),
        changes=changes(),
        short_changes=changes(),
        flip_range=tuple(sorted((within(0, 1), within(0, 1)))),
        chain=random.choice(
            (None, Chain(weights(5), weights(5), jumps, weights(len(AGES) + 1), *keeps))
        ),
        **{name: within(*each.bounds) for name, each in CONSTANTS.items() if random.random() < 0.8},
    )


@pytest.mark.parametrize("seed", range(60))
def test_any_mechanism_gives_probabilities_for_any_episode(seed):
    random = Random(seed)
    mechanism = from_data(Mechanism, to_data(any_mechanism(random)), "which checks it")
    episode = odd_episode(random)

    found = posterior(episode, mechanism)

    assert isfinite(found.log_evidence)
    assert len(found.hot) == episode.cutoff
    chances, wholes = [*found.hot, found.hot_next], [found.conditions]
    for machine in found.machines:
        chances += [machine.odd, fsum(machine.latest_change.values())]
        wholes += [machine.forecast, machine.rules.values()]
        assert all(map(isfinite, machine.terms.values()))
    for whole in wholes:
        chances += whole
        assert min(whole) >= 0
        assert fsum(whole) == pytest.approx(1, abs=1e-9)
    assert all(-1e-9 <= chance <= 1 + 1e-9 for chance in chances)
    statistics = e_step(mechanism, [episode], SERIAL)
    assert all(map(isfinite, statistics.derivatives.score.values()))
