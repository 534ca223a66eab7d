"""The benchmarks' informed forecast, against enumeration."""

from itertools import pairwise, product
from math import exp, fsum, prod

import pytest

from bench.informed import informed_forecasts
from model.episode import UNSEEN
from model.simulate.play import simulate_episode
from model.simulate.worlds import WORLDS


def chances(played, machine, truth, tick, hidden):
    b0, b1, *bigs = played.payout_weights[machine.kind]
    z = truth.drives[tick] + hidden
    weights = [b0, b1 * exp(z), *(b * exp(z + truth.tilts[tick]) for b in bigs)]
    return [weight / fsum(weights) for weight in weights]


def enumerated(played, simulated):
    """The first machine's forecast, over every hot path and a grid of each offset."""
    pairs = list(zip(simulated.episode.machines, simulated.truths, strict=True))
    offsets = {n * played.offset_spread: exp(-n * n / 2) for n in range(-3, 4)}
    totals, rate = [0.0] * 5, played.switch_rate

    def joint(machine, truth, path):
        seen = [(t, k, played.hot_effect * path[t]) for t, k in enumerate(machine.spins)]
        return {
            u: prior
            * prod(chances(played, machine, truth, t, h + u)[k] for t, k, h in seen if k != UNSEEN)
            for u, prior in offsets.items()
        }

    for path in product((1, -1), repeat=simulated.episode.cutoff + 1):
        own, *others = (joint(machine, truth, path) for machine, truth in pairs)
        rest = prod(rate if a != b else 1 - rate for a, b in pairwise(path))
        rest *= prod(fsum(other.values()) for other in others)
        for u, weight in own.items():
            for k, p in enumerate(chances(played, *pairs[0], -1, played.hot_effect * path[-1] + u)):
                totals[k] += rest * weight * p
    return [total / fsum(totals) for total in totals]


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize(
    ("constants", "tolerance"),
    [
        ({"hot_effect": 1.0, "switch_rate": 0.1, "offset_spread": 0.0}, 1e-12),
        ({"hot_effect": 0.0, "offset_spread": 0.4}, 0.003),
        ({}, 0.001),
    ],
)
def test_it_is_the_posterior_mean_given_the_visible_spins(constants, tolerance, number):
    played = WORLDS["seasons"].mechanism._replace(strength=0.5, **constants)
    world = WORLDS["seasons"]._replace(mechanism=played, machines=2, cutoffs=(6, 6))
    simulated = simulate_episode(world, "test", 1, number)
    first, second = simulated.episode.machines
    first = first._replace(spins=bytes([*first.spins[:3], UNSEEN, *first.spins[4:]]))
    simulated = simulated._replace(episode=simulated.episode._replace(machines=(first, second)))
    found = informed_forecasts(played, simulated)[first.query_id]
    assert found == pytest.approx(enumerated(played, simulated), abs=tolerance)
