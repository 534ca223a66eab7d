"""The mixture over hypotheses, conditions and flip times against a sum over all of them."""

from collections import Counter
from itertools import product
from math import comb, floor, fsum, log, prod
from random import Random
from typing import NamedTuple

import pytest
from emissions import KEEP_ALL, Emissions, by_step

from model.inference import flips
from model.inference.change_model import DRIFT, SHARED, STABLE
from model.inference.settings import FINE, SITS_OUT, STAIRS
from model.inference.timeline import Timeline
from model.mechanism import Changes, Mechanism
from model.win_rule import CONSTANTS

CHANGES = Changes(0.5, 0.3, 0.2)
PRIORS = (0.6, 0.3, 0.1)  # the last hypothesis has no rule
DENSE, SPARSE = Timeline(6), Timeline(cutoff=44, dense_from=40)
QUANTILES = [(n + 0.5) / 100 for n in range(100)]


class Way(NamedTuple):
    """One way that a machine may have gone."""

    probability: float  # with its spins, given the flip time
    path: tuple
    next_level: float
    changed_at: int | None


def ways(hypotheses, flip, level_after, ramp, spread, undone, timeline):
    """For each hypothesis and start. The past climbs stairs, and the next spin is on the ramp."""

    def is_undone(since_flip):
        return undone and since_flip >= max(undone - round(ramp / 2), 1)

    def progress(since_flip):
        if is_undone(since_flip):
            return 0
        return min(max((since_flip + 0.5) / max(ramp, 1) + 0.5, 0), 1)

    def stair(step):
        if flip is None or ramp < STAIRS or flip < timeline.sparse_steps:
            last = timeline.tick(step + 1) - 1
            return flip is not None and step >= flip and not is_undone(last - when)
        done = progress(step - flip)
        return (floor(done * STAIRS) + 0.5) / STAIRS if 0 < done < 1 else done

    when = None if flip is None else timeline.tick(flip)
    done = [*map(stair, range(timeline.steps))]
    done.append(0 if flip is None else progress(timeline.cutoff - when))
    sizes = {1 + spread * (n - 2): comb(4, n) / 16 for n in range(5)} if spread else {1: 1}
    for (number, each), sign, size in product(enumerate(hypotheses), (1, -1), sizes):
        *levels, last = [each.has_rule * sign * size * (1 + (level_after - 1) * d) for d in done]
        chance = prod(map(each.likelihood, range(timeline.steps), levels))
        path = tuple((number, level) for level in levels)
        yield Way(
            PRIORS[number] / 2 * sizes[size] * chance, path, last, when if each.has_rule else None
        )


def every_world(machines, mechanism, timeline):
    """Each condition and way for two machines to go, with its joint probability."""
    prior = flips.flip_prior(timeline, mechanism.flip_range)
    cases = [(STABLE, None, None, 1.0)]
    own = {None: SITS_OUT} | {f: (1 - SITS_OUT) * p for f, p in prior.items()}
    cases += [(DRIFT, f, g, own[f] * own[g]) for f, g in product(own, repeat=2)]
    cases += [(SHARED, f, f, p) for f, p in prior.items()]
    for condition, *times, weight in cases:
        shape = (
            mechanism.level_after,
            mechanism.ramp * (condition == DRIFT),
            mechanism.strength_spread,
            mechanism.return_after,
        )
        options = [ways(own, f, *shape, timeline) for own, f in zip(machines, times, strict=True)]
        for pair in product(*options):
            yield condition, pair, CHANGES[condition] * weight * prod(w.probability for w in pair)


def assert_same(found, expected, tolerance):
    for key in {*found, *expected}:
        assert found[key] == pytest.approx(expected[key], abs=tolerance), key


SHAPES = [(-1, 0), (-1, 3), (-1, 4), (-0.25, 8), (0, 4), (1.5, 12)]  # the level after, and the ramp


@pytest.mark.parametrize(
    ("timeline", "shape", "spread"),
    [
        *product([DENSE, SPARSE, Timeline(1)], SHAPES, [0]),
        *product([DENSE], [(-1, 0, 2), (-0.5, 4, 5), (-1, 4, 3), (-1, 3, 4), (-1, 0, 9)], [0]),
        *product([SPARSE], [(-1, 0, 10), (-0.5, 0, 42), (-1, 3, 36)], [0]),
        *product([Timeline(2)], [(-0.5, 4)], [0.25, CONSTANTS["strength_spread"].bounds.high]),
    ],
)
def test_the_mixture_equals_enumeration(timeline, shape, spread):
    level_after, ramp, undone = (*shape, None)[:3]
    random = Random(ramp)
    machines = [[Emissions(random, timeline.steps, p, p > 0.1) for p in PRIORS] for _ in range(2)]
    mechanism = Mechanism(
        {},
        level_after=level_after,
        ramp=ramp,
        flip_range=(0.5, 0.95),
        strength_spread=spread,
        return_after=undone,
    )
    worlds = list(every_world(machines, mechanism, timeline))
    total = fsum(p for *_, p in worlds)

    mixture = flips.mix(machines, mechanism, CHANGES, timeline, KEEP_ALL)

    assert mixture.log_evidence == pytest.approx(log(total), abs=1e-12)
    for n, components in enumerate(mixture.components):
        levels, changes, paths = ([Counter(), Counter()] for _ in range(3))
        for condition, pair, p in worlds:
            levels[0][condition, pair[n].next_level] += p / total
            changes[0][condition, pair[n].changed_at] += p / total
            paths[0][condition, pair[n].path] += p / total
        for each in components:
            condition, weight = each.condition, mixture.conditions[each.condition] * each.weight
            for level, p in each.next_levels.items():
                levels[1][condition, level] += weight * p
            times = each.latest_change()
            for tick, p in (times | {None: 1 - fsum(times.values())}).items():
                changes[1][condition, tick] += weight * p
            for quantile in QUANTILES:
                path = each.draw(lambda quantile=quantile: quantile)
                paths[1][condition, by_step(path)] += weight / len(QUANTILES)
        assert_same(*levels, tolerance=1e-12)
        assert_same(*changes, tolerance=1e-12)
        assert_same(*paths, tolerance=0.5 / len(QUANTILES))


@pytest.mark.parametrize("times", [(200, 200), (40, 70), (55, 55), (97, 97)])
def test_pruning_hardly_changes_the_mixture(times):
    random, timeline = Random(1), Timeline(100)
    machines = [[Emissions(random, 100, p) for p in PRIORS] for _ in times]
    for (true, *_), flip in zip(machines, times, strict=True):
        true.pushes = [random.uniform(-1, 3) * (1 if t < flip else -1) for t in range(100)]
    mechanism = Mechanism({}, ramp=12.0, flip_range=(0.3, 0.8))

    pruned, whole = (flips.mix(machines, mechanism, CHANGES, timeline, p) for p in (FINE, KEEP_ALL))

    assert pruned.log_evidence == pytest.approx(whole.log_evidence, abs=0.02)
    assert pruned.conditions == pytest.approx(whole.conditions, abs=0.01)
    assert sum(map(len, pruned.components)) < sum(map(len, whole.components)) / 2


@pytest.mark.parametrize(("cutoff", "dense_from"), [(0, 0), (1, 0), (200, 0), (200, 163)])
def test_the_prior_sums_to_one_and_leaves_no_step_out(cutoff, dense_from):
    timeline = Timeline(cutoff, dense_from)
    prior = flips.flip_prior(timeline, (0.58, 0.78))
    assert fsum(prior.values()) == pytest.approx(1, abs=1e-12)
    assert all(prior[flip] > 0 for flip in range(timeline.steps + 1))


def test_the_prior_lies_within_its_range():
    prior = flips.flip_prior(Timeline(200), (0.58, 0.78))
    assert fsum(prior[tick] for tick in range(116, 157)) > 0.98
    assert prior[116] == prior[156] > 100 * max(prior[115], prior[157])
