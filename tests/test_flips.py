"""The mixture over hypotheses, conditions and flip times against a sum over all of them."""

from itertools import product
from math import exp, fsum, log, prod
from random import Random

import pytest
from model.inference.flip_times import direction, flip_prior, ramp_ticks
from model.inference.pruning import UNPRUNED

from model.inference import flips
from model.mechanism import Changes
from model.support.numerics import sigmoid

CUTOFF = 6
CHANGES = Changes(0.5, 0.3, 0.2)
RULE_PRIORS = (0.7, 0.3)


def log_likelihood(spin, level):
    """A spin is (bias, push): its result has the logit bias + s·m·push."""
    bias, push = spin
    return log(sigmoid(bias + level * push))


def hypotheses(rules):
    def of(spins, prior):
        def rows(sign, ramp, ticks):
            places = [(direction(t, 0, ramp), direction(t, 0, 0)) for t in ramp_ticks(0, ramp)]
            return [
                [
                    log_likelihood(spins[t], sign * m) - log_likelihood(spins[t], sign * step)
                    for m, step in places
                ]
                for t in ticks
            ]

        plus, minus = ([log_likelihood(spin, sign) for spin in spins] for sign in (1, -1))
        return flips.both_signs(log(prior), plus, minus, rows)

    return [h for spins, prior in zip(rules, RULE_PRIORS, strict=True) for h in of(spins, prior)]


def every_world(machines, prior, ramp):
    """The joint probability of each condition, set of flip times and set of hypotheses."""

    def chance(rules, hypothesis, flip, ramp):
        rule, sign = hypothesis // 2, (1, -1)[hypothesis % 2]
        levels = [sign * (1 if flip is None else direction(t, flip, ramp)) for t in range(CUTOFF)]
        return RULE_PRIORS[rule] / 2 * exp(fsum(map(log_likelihood, rules[rule], levels)))

    count = len(machines)
    courses = [(flips.STABLE, (None,) * count, 1.0)]
    courses += [(flips.DRIFT, f, prod(map(prior.get, f))) for f in product(prior, repeat=count)]
    courses += [(flips.SHARED, (f,) * count, p) for f, p in prior.items()]
    return {
        (condition, times, chosen): CHANGES[condition]
        * weight
        * prod(map(chance, machines, chosen, times, [ramp * (condition == flips.DRIFT)] * count))
        for condition, times, weight in courses
        for chosen in product(range(4), repeat=count)
    }


@pytest.mark.parametrize("ramp", [0, 3, 4])
@pytest.mark.parametrize("true_flip", range(CUTOFF + 1))
def test_the_mixture_equals_enumeration(true_flip, ramp):
    random = Random(true_flip)
    machines = [
        [
            [
                (random.uniform(-1, 1), random.uniform(-1, 3) * direction(t, true_flip, 0))
                for t in range(CUTOFF)
            ]
            for _ in RULE_PRIORS
        ]
        for _ in range(2)
    ]
    prior = flip_prior(CUTOFF, (0.4, 0.7))
    worlds = every_world(machines, prior, ramp)

    mixture = flips.mix(list(map(hypotheses, machines)), CHANGES, prior, ramp, UNPRUNED)

    total = fsum(worlds.values())
    assert mixture.log_evidence == pytest.approx(log(total), abs=1e-12)
    for condition, machine in product(range(3), range(2)):
        assert len(mixture.courses[condition][machine]) == 4
        for hypothesis, weight, flip in mixture.courses[condition][machine]:
            assert set(flip) == (set(prior) if condition else set())
            for time, chance in flip.items() or [(None, 1.0)]:
                key = (condition, time, hypothesis)
                mass = fsum(
                    w for (c, f, h), w in worlds.items() if (c, f[machine], h[machine]) == key
                )
                found = mixture.conditions[condition] * weight * chance
                assert found == pytest.approx(mass / total, abs=1e-12)


@pytest.mark.parametrize(("cutoff", "dense_from"), [(0, 0), (1, 0), (200, 0), (200, 163)])
def test_the_prior_sums_to_one_and_leaves_no_dense_tick_out(cutoff, dense_from):
    prior = flip_prior(cutoff, (0.58, 0.78), dense_from)
    assert fsum(prior.values()) == pytest.approx(1, abs=1e-12)
    assert all(prior[flip] > 0 for flip in range(dense_from, cutoff + 1))
