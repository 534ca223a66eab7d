"""The chain over rules and levels against a sum over every path."""

from collections import Counter
from itertools import pairwise, product
from math import exp, fsum, log, prod, sqrt
from random import Random

import pytest
from brute_force import payout_chances
from emissions import KEEP_ALL, Emissions, by_step

from model.episode import MAX_LAG, Episode, Machine
from model.inference import chain
from model.inference.chain import LEVELS
from model.inference.change_model import DRIFT, STABLE
from model.inference.posterior import posterior
from model.inference.timeline import Timeline
from model.mechanism import AGES, SIZES, Chain, Changes, Jumps, Mechanism, RuleShare
from model.rule import parity
from model.support.numerics import blend, drawn

CHAIN = Chain(
    starts=(0.1, 0.1, 0.2, 0.5, 0.1),
    arrivals=(0.3, 0.05, 0.15, 0.2, 0.3),
    jumps=tuple(Jumps(0.02 * (n + 1), 0.05 / (n + 1), 0.03) for n in range(len(SIZES))),
    pace=(3.0, 2.0, 0.2, *[0.1] * (len(AGES) - 2)),
    keeps_size_lag=0.7,
    keeps_size_sign=0.9,
)
TIMELINE = Timeline(cutoff=41, dense_from=40)
BLOCKS = [(32, 2), (8, 0), (1, 0)]  # each step's ticks, and the pace that holds at its end
PRIORS = (0.7, 0.3)
STATES = list(product(range(len(PRIORS)), LEVELS))
DRAWS = 4000
RULES = {parity(1, 3, size_lag=1): 0.6, parity(2, 5, size_lag=2): 0.4}


def share(by_size, level):
    return by_size[SIZES.index(abs(level))] / (2 if level else 1)


def made_up_succession(old, new):
    return (PRIORS[new] + (old == new)) / 2


def moves(block, source, target, succession=made_up_succession):
    """The probability of each way from one state to another."""
    (ticks, age), (rule, level), (new_rule, new_level) = block, source, target
    rates = CHAIN.jumps[SIZES.index(abs(level))]
    stay = exp(-sum(rates) * CHAIN.pace[age] * ticks)
    jump, arrival = (1 - stay) / sum(rates), share(CHAIN.arrivals, new_level)
    return {
        "stay": stay * (source == target),
        "reversal": jump * rates.reversal * (target == (rule, -level)),
        "new_level": jump * rates.new_level * (rule == new_rule) * arrival,
        "new_rule": jump * rates.new_rule * succession(rule, new_rule) * arrival,
    }


def every_path(hypotheses):
    """P(the state at each step and at the cutoff, spins)."""
    paths = {((n, level),): PRIORS[n] * share(CHAIN.starts, level) for n, level in STATES}
    for step in range(len(BLOCKS)):
        onward = {
            (a, b): hypotheses[a[0]].likelihood(step, a[1])
            * fsum(moves(BLOCKS[step], a, b).values())
            for a, b in product(STATES, repeat=2)
        }
        paths = {(*path, b): p * onward[path[-1], b] for path, p in paths.items() for b in STATES}
    return paths


def expected_events(pairs):
    events = Counter()
    for (step, source, target), p in pairs.items():
        (ticks, age), size, ways = BLOCKS[step], abs(source[1]), moves(BLOCKS[step], source, target)
        events["start", size] += p * (step == 0)
        events["ticks", age, size] += p * ticks
        for move in Jumps._fields:
            events[move, age, size] += (part := p * ways[move] / fsum(ways.values()))
            events["arrival", abs(target[1])] += part * (move != "reversal")
            events["is the same", source[0] == target[0]] += part * (move == "new_rule")
    return events


def mix(machines, changes, timeline=TIMELINE, markov=CHAIN):
    return chain.mix(machines, Mechanism({}, chain=markov), changes, timeline, KEEP_ALL)


@pytest.fixture(scope="module")
def machine():
    random = Random(2)
    hypotheses = [Emissions(random, TIMELINE.steps, prior) for prior in PRIORS]
    paths = every_path(hypotheses)
    evidence, pairs = fsum(paths.values()), Counter()
    for path, p in paths.items():
        for step, pair in enumerate(pairwise(path)):
            pairs[step, *pair] += p / evidence
    return hypotheses, evidence, pairs


def test_the_evidence_equals_enumeration(machine):
    hypotheses, changing, _ = machine
    stable = fsum(
        PRIORS[n]
        * share(CHAIN.starts, level)
        * prod(hypotheses[n].likelihood(step, level) for step in range(TIMELINE.steps))
        for n, level in STATES
    )
    joint = [0.4 * stable**2, 0.6 * changing**2, 0]

    mixture = mix([hypotheses] * 2, Changes(0.4, 0.6, 0))

    assert mixture.log_evidence == pytest.approx(log(sum(joint)), abs=1e-12)
    assert mixture.conditions == pytest.approx([p / sum(joint) for p in joint], abs=1e-12)


def test_leaving_out_the_dropped_levels_changes_nothing(machine):
    def evidence(rare):
        sizes = (rare, rare, 0.3, 0.7, rare)
        markov = CHAIN._replace(starts=sizes, arrivals=sizes)
        return mix([machine[0]], Changes(0.4, 0.6, 0), markov=markov).log_evidence

    assert evidence(1e-12) == pytest.approx(evidence(1e-7), abs=1e-5)


def test_the_next_level_equals_enumeration(machine):
    hypotheses, _, pairs = machine
    found = Counter()
    for each in mix([hypotheses], Changes(0, 1, 0)).components[0]:
        for level, p in each.next_levels.items():
            state = each.path.segments[-1].hypothesis, level
            found[state] += each.weight * p * (each.condition == DRIFT)
    for state in STATES:
        expected = fsum(pairs[len(BLOCKS) - 1, source, state] for source in STATES)
        assert found[state] == pytest.approx(expected, abs=1e-12)


def test_drawn_paths_and_their_events_follow_the_posterior(machine):
    hypotheses, _, pairs = machine
    (components,) = mix([hypotheses], Changes(0, 1, 0)).components
    weighted = [(each, each.weight) for each in components if each.condition != STABLE]
    uniform, seen_pairs, seen_events = Random(0).random, Counter(), Counter()
    for _ in range(DRAWS):
        path = drawn(weighted, uniform()).draw(uniform)
        last = path.segments[-1]
        states = (*by_step(path), (last.hypothesis, last.level))
        seen_pairs.update((step, *pair) for step, pair in enumerate(pairwise(states)))
        for event, count in path.events:
            seen_events[event] += count

    for key, p in pairs.items():
        assert seen_pairs[key] == pytest.approx(DRAWS * p, abs=4 * sqrt(DRAWS * p) + 2), key
    events = expected_events(pairs)
    assert {key for key in seen_events if key[0] != "lasted"} <= set(events)
    for key, mean in events.items():
        unit = max(t for t, age in BLOCKS if age == key[1]) if key[0] == "ticks" else 1
        noise = sqrt(DRAWS * mean * unit)
        assert seen_events[key] == pytest.approx(DRAWS * mean, abs=4 * noise + 2), key


@pytest.mark.parametrize("flip", [30, 31, 32, 95])
def test_a_jump_is_placed_within_a_tick_and_a_late_one_exactly(flip):
    hypothesis = Emissions(Random(0), 100, 1.0)
    hypothesis.pushes = [12.0 if tick < flip else -12.0 for tick in range(100)]
    rare = CHAIN._replace(jumps=(Jumps(1e-3, 1e-9, 1e-9),) * len(SIZES))

    (components,) = mix([[hypothesis]], Changes(0, 1, 0), Timeline(100), rare).components

    best = max((c for c in components if c.condition == DRIFT), key=lambda each: each.weight)
    changes = best.latest_change()
    assert max(best.next_levels) < 0
    assert abs(max(changes, key=changes.get) - flip) <= (flip < 90)
    assert sum(n for (name, *_), n in best.path.events if name == "ticks") == 100


def succession(old, new):
    """Of real hypotheses: a rule with its own size lag, the size lag in use, and the size sign."""
    (_, old_lag, old_sign), (rule, lag, sign) = old, new
    by_lag = Counter({old_lag: CHAIN.keeps_size_lag})
    by_lag[rule.size_lag] += 1 - CHAIN.keeps_size_lag
    by_sign = CHAIN.keeps_size_sign if sign == old_sign else 1 - CHAIN.keeps_size_sign
    return RULES[rule] * by_lag[lag] * by_sign


def test_all_of_inference_with_a_chain_equals_a_plain_filter():
    mechanism = Mechanism(
        {"a": (0.5, 0.2, 0.15, 0.1, 0.05)},
        tuple(map(RuleShare, RULES, RULES.values())),
        strength=1.5,
        size_tilt=0.3,
        changes=Changes(0, 1, 0),
        chain=CHAIN,
    )
    spins = bytes(map(int, "01200400130420"))
    machine, lags = Machine("q", "m", "a", 0, spins), [rule.size_lag for rule in RULES]
    belief = {
        ((rule, lag, sign), level): RULES[rule]
        * (lag == rule.size_lag)
        / 2
        * share(CHAIN.starts, level)
        for rule, lag, sign, level in product(RULES, lags, (1, -1), LEVELS)
    }

    def chances(state, tick):
        (rule, lag, sign), level = state
        hidden = rule._replace(size_lag=lag), level, sign, None, 0
        return payout_chances(mechanism, machine, [], tick, hidden, 0)

    for tick, spin in enumerate(spins):
        if tick >= MAX_LAG:
            belief = {state: p * chances(state, tick)[spin] for state, p in belief.items()}
        block = 1, sum(age < len(spins) - tick - 1 for age in AGES)
        belief = {
            b: fsum(p * sum(moves(block, a, b, succession).values()) for a, p in belief.items())
            for b in belief
        }
    evidence = fsum(belief.values())
    expected = blend(
        [p / evidence for p in belief.values()], [chances(s, len(spins)) for s in belief]
    )

    found = posterior(Episode("e", len(spins), (machine,)), mechanism)

    assert found.log_evidence == pytest.approx(log(evidence), abs=0.01)
    assert found.machines[0].forecast == pytest.approx(expected, abs=0.002)
