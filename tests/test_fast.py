"""Each packed routine against a plain twin."""

from collections import defaultdict
from itertools import product
from math import fsum, log, prod
from random import Random

import pytest

from model.episode import LOSS, MAX_LAG, UNSEEN
from model.fast import bayes_factors, bits, columns, correlations, screen
from model.fast.bits import SpinSets
from model.fast.columns import UNIT, column, values
from model.fast.tables import Spins, SpinTables
from model.fast.window import CELLS, Observation, Window
from model.rule import MAX_REACH, Rule, parity
from model.support.numerics import dot, sigmoid

LENGTHS = [0, 1, 2, 9, 64, 257, 5000]
RULES = [
    parity(2),
    parity(1, 3, size_lag=1),
    Rule((1, 2), "---+", size_lag=5),
    Rule((2, 5, 8), "-+-++++-", size_lag=3),
    Rule(size_lag=2),
]
FAR = parity(3, MAX_REACH, size_lag=11)
ROUNDING = 0.5 / UNIT + 1e-9  # of a column
any_length = pytest.mark.parametrize("length", LENGTHS)


def random_spins(length, seed=0):
    return bytes(Random(seed + length).choices(range(UNSEEN + 1), (8, 3, 2, 1, 1, 2), k=length))


def random_column(random, length, low=-1, high=1):
    return column(random.choice((low, high, random.uniform(low, high))) for _ in range(length))


def as_set(ticks):
    return sum(1 << tick for tick in ticks)


def won(spins, tick):
    return tick >= 0 and LOSS < spins[tick] < UNSEEN


def big(spins, tick):
    return won(spins, tick) and spins[tick] > 1


def x(rule, spins, tick):
    return rule.value(sum(won(spins, tick - lag) << k for k, lag in enumerate(rule.lags)))


def complete(spins, lags, start=0):
    ticks = range(max(start, MAX_LAG, *lags), len(spins))
    return [t for t in ticks if all(spins[t - lag] != UNSEEN for lag in (0, *lags))]


# bits


@any_length
def test_sets_of_spins(length):
    spins, ticks = random_spins(length), range(length)
    sets = SpinSets.of(spins)
    assert list(bits.members(sets.seen)) == [t for t in ticks if spins[t] != UNSEEN]
    assert list(bits.flags(sets.won, length)) == [won(spins, t) for t in ticks]
    assert list(bits.flags(~sets.big, length)) == [not big(spins, t) for t in ticks]
    assert bits.between(2, length) == as_set(range(2, length))
    for rule, start in product([*RULES, FAR], (0, 40)):
        counted = complete(spins, rule.inputs, start)
        assert sets.complete(rule.inputs, start) == as_set(counted)
        assert sets.lone(as_set(counted)) == sorted({*complete(spins, ())} - {*counted})
        assert sets.holds(rule) == as_set(t for t in range(length + 1) if x(rule, spins, t) > 0)
        sizes = {1: [0, 0], -1: [0, 0]}
        for t in counted:
            side = 1 if rule.size_lag and big(spins, t - rule.size_lag) else -1
            sizes[side][big(spins, t)] += won(spins, t)
        assert sets.size_counts(as_set(counted), rule.size_lag) == {
            side: tuple(counts) for side, counts in sizes.items()
        }


def test_every_truth_table_of_three_lags():
    spins = random_spins(64)
    for table in product("+-", repeat=8):
        rule = Rule((1, 2, 4), "".join(table))
        assert SpinSets.of(spins).holds(rule) == as_set(
            t for t in range(65) if x(rule, spins, t) > 0
        )


# columns


@any_length
def test_columns(length):
    random, spins = Random(length), random_spins(length)
    numbers = [random.choice((-1, 1, random.uniform(-1, 1))) for _ in range(length + 1)]
    stored = list(values(column(numbers)))
    assert stored == pytest.approx(numbers, abs=ROUNDING)
    assert columns.mean(column(numbers)) == pytest.approx(fsum(stored) / len(stored))
    assert list(values(columns.constant(-0.5, length))) == [-0.5] * (length + 1)
    assert list(values(columns.delayed(column(numbers), 3))) == ([0] * 3 + stored)[: length + 1]
    positive = as_set(t for t, number in enumerate(numbers) if number > 0)
    assert list(values(columns.signs(positive, length))) == [1 if n > 0 else -1 for n in numbers]

    assert columns.signed(2.5, column([1, 0, -1])) == (2.5, 0, -2.5)

    worth = [-1, 0.5, 0, 1, 1]
    expected = []
    for tick, spin in enumerate((*spins, UNSEEN)):
        update = max(t for t in (0, 32, 128, 512, 2048) if t <= tick) if UNSEEN in spins else 0
        seen = [worth[each] for each in spins[:update] if each != UNSEEN]
        expected.append([*worth, fsum(seen) / (len(seen) + 1)][spin])
    assert list(values(columns.by_outcome(spins, worth))) == pytest.approx(expected, abs=ROUNDING)


@pytest.mark.parametrize(("count", "length"), [(1, 1), (2, 0), (7, 5000), (127, 60), (128, 60)])
def test_weighted_sums_of_columns(count, length):
    random = Random(count)
    ends = [column([1, -1]) + random_column(random, length) for _ in range(count)]
    uneven = [random.uniform(-1, 1) for _ in range(count)]
    for weights in ([1 / count] * count, [w / fsum(map(abs, uneven)) for w in uneven]):
        expected = [dot(weights, row) for row in zip(*map(values, ends), strict=True)]
        found = list(values(columns.weighted_sum(weights, ends)))
        assert found == pytest.approx(expected, abs=ROUNDING + count / 2 / columns.WHOLE)


# tables


def plain_spin(logit, has_won, heat):
    """What each method of `Spins` should give."""
    sign, hot, cold = 1 if has_won else -1, sigmoid(logit + heat), sigmoid(logit - heat)
    if_hot, if_cold = sigmoid(sign * (logit + heat)), sigmoid(sign * (logit - heat))
    variance = (hot * (1 - hot) + cold * (1 - cold)) / 2
    return {
        Spins.log_likelihoods: log((if_hot + if_cold) / 2),
        Spins.hot_log_ratios: log(if_hot / if_cold),
        Spins.cold_residuals: has_won - cold,
        Spins.win_gaps: hot - cold,
        Spins.variances: variance,
        Spins.skews: variance * (1 - hot - cold),
        "cold": log(if_cold),
    }


@pytest.mark.parametrize("length", [0, 1, 2, 300])
@pytest.mark.parametrize(
    ("intercept", "coefficients", "max_offset", "heat"),
    [(0, [], 0, 0), (-1.2, [2.4, -0.6], 1, 0.35), (9, [8, -8], 15, 3), (-27, [24] * 9, 36, 3)],
    ids=["nothing", "usual", "bounds", "beyond floats"],
)
def test_tables(length, intercept, coefficients, max_offset, heat):
    random, block = Random(length), 8
    tables = SpinTables(abs(intercept) + fsum(map(abs, coefficients)), max_offset, heat)
    features = [random_column(random, length + 1) for _ in coefficients]
    wins, counted = ({t for t in range(length) if random.random() < p} for p in (0.5, 0.8))
    logits = tables.outcomes(intercept, as_set(wins), length)
    logits += sum(map(tables.term, coefficients, features))
    at_zero = Spins(tables, logits, columns.selection(as_set(counted), length), length)
    offsets = [max_offset * random.choice((-1, 1, 0.3)) for _ in range(0, length or 1, block)]
    moved = at_zero.shifted(offsets, block)
    half = length // 2
    spliced = at_zero.part(0, half).then(moved.part(half, length))

    step = 1 / tables.steps
    expected = defaultdict(lambda: [0.0] * length)
    for t in counted:
        logit = intercept + dot(coefficients, [columns.VALUES[each[t]] for each in features])
        logit = min(max(logit + offsets[t // block] * (t >= half), -40), 40)
        for method, number in plain_spin(logit, t in wins, heat).items():
            expected[method][t] = number
    *by_tick, _ = plain_spin(0, True, 0)
    for method in by_tick:
        assert list(method(spliced)) == pytest.approx(expected[method], abs=0.6 * step), method
    summed = Spins.log_likelihoods, "cold", Spins.cold_residuals, Spins.win_gaps
    summed += Spins.variances, Spins.skews
    for start, totals in zip(range(0, length or 1, block), spliced.totals(block), strict=True):
        plain = [fsum(expected[method][start : start + block]) for method in summed]
        assert totals == pytest.approx(plain, abs=3 * step)


# window


def cell(rule, recent):
    size_won = bool(rule.size_lag and recent[-rule.size_lag])
    return CELLS.index((x(rule, recent, len(recent)) > 0, size_won))


def plain_filter(rule, observations):
    """P(each seen spin | earlier spins), and the cells' probabilities after the last."""
    patterns = list(product((0, 1), repeat=rule.reach))
    belief, chances = dict.fromkeys(patterns, 1 / len(patterns)), []
    cells = {recent: cell(rule, recent) for recent in patterns}
    for has_won, by_cell in observations:
        joint = defaultdict(float)
        for recent, p in belief.items():
            chance = by_cell[cells[recent]]
            results = {1: chance, 0: 1 - chance} if has_won is None else {has_won: chance}
            for result, q in results.items():
                joint[*recent[1:], result] += p * q
        total = fsum(joint.values())
        belief = {recent: p / total for recent, p in joint.items()}
        chances += [total] * (has_won is not None)
    return chances, [fsum(p for r, p in belief.items() if cells[r] == n) for n in range(4)]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("length", "unseen"), [(0, 0), (1, 1), (1, 0), (60, 0.8), (2000, 0.3)])
def test_the_window(rule, length, unseen):
    random, first = Random(length), -7
    results = random.choices((None, True, False), (2 * unseen, 1 - unseen, 1 - unseen), k=length)
    rows = [(result, [random.uniform(0.02, 0.98) for _ in CELLS]) for result in results]
    observations = [Observation.of(*row) for row in rows]

    early, halfway = Window.even(rule, first).after(observations[: length // 2])
    late, window = halfway.after(observations[length // 2 :])

    chances, cells = plain_filter(rule, rows)
    ticks = [t for t, result in enumerate(results, first) if result is not None]
    assert early | late == pytest.approx(dict(zip(ticks, chances, strict=True)), abs=1e-3)
    assert window.cells() == pytest.approx(cells, abs=1e-3)


@pytest.mark.parametrize("rule", RULES)
def test_the_window_outlives_long_gaps_and_impossible_spins(rule):
    random = Random(0)
    gap = [Observation.of(None, [0.3, 0.6, 0.9, 0.2])] * 5000
    results = random.choices((None, True, False), k=2000)
    extreme = [Observation.of(result, random.choices((0, 1), k=4)) for result in results]
    chances, window = Window.even(rule, 0).after(gap + extreme)
    assert 0 < min(chances.values()) <= max(chances.values()) <= 1
    assert fsum(window.cells()) == pytest.approx(1)


# screen


@any_length
@pytest.mark.parametrize(("logit", "strength"), [(-0.6, 2.4), (27.0, 0.0), (-60.0, 32.0)])
def test_the_screen(length, logit, strength):
    spins, rule, start, parts = random_spins(length), RULES[3], length // 5, 3
    expected = [[0.0, 0.0] for _ in range(parts)]
    for t in complete(spins, rule.inputs, start):
        part = sum(t >= start + (length - start) * n // parts for n in range(1, parts))
        result = 1 if won(spins, t) else -1
        for n, level in enumerate((1, -1)):
            with_rule = sigmoid(result * (logit + strength * level * x(rule, spins, t)))
            expected[part][n] += log(with_rule / sigmoid(result * logit))
    found = screen.rule_gains(SpinSets.of(spins), rule, logit, strength, start, parts)
    assert found == [pytest.approx(pair, abs=1e-6) for pair in expected]


# bayes_factors


def own_rate(hits):
    """The largest log-likelihood that one rate can give some hits and misses."""
    return fsum(n * log(n / len(hits)) for n in (sum(hits), len(hits) - sum(hits)) if n)


def log_bayes_factor(first, second, penalty=0.0):
    gain = own_rate(first) + own_rate(second) - own_rate(first + second) - penalty
    return gain * 0.9 - log(10) / 2


def flipping_spins(rule, length):
    """They mostly follow the rule, and then its opposite."""
    random, spins = Random(length), bytearray(random_spins(length))
    for t in range(length):
        if random.random() < 0.7:
            spins[t] = random.choice((1, 3)) * ((x(rule, spins, t) > 0) == (t < 0.6 * length))
    return bytes(spins)


@any_length
@pytest.mark.parametrize("rule", [RULES[1], RULES[3], FAR])
def test_bayes_factors(length, rule):
    spins, options = flipping_spins(rule, length), []
    sets, segments = SpinSets.of(spins), bayes_factors.SEGMENTS
    for n in range(segments, 0, -1):
        flip, groups = length * n // segments, ([], [])
        for t in complete(spins, rule.lags):
            groups[(x(rule, spins, t) > 0) != (t < flip)].append(won(spins, t))
        penalty = bayes_factors.FLIP_PENALTY * (n < segments)
        options.append((log_bayes_factor(*groups, penalty) - log(2), flip, groups))
    evidence, flip, (first, second) = max(options, key=lambda option: option[0])

    found = bayes_factors.match(sets, rule)

    assert found.evidence == pytest.approx(evidence)
    assert found.unflipped == as_set(range(flip))
    assert found.split == (len(first + second), sum(first + second), len(first), sum(first))

    up, down = found.split.rates()
    worth = {True: log(up / down), False: log((1 - up) / (1 - down))}
    others = [Rule(), rule, parity(1, 2, 7)]
    agreements = [
        fsum(
            (x(other, spins, t) or 1) * (1 if t < flip else -1) * worth[won(spins, t)]
            for t in complete(spins, other.lags)
        )
        for other in others
    ]
    assert bayes_factors.agreements(sets, found, others) == pytest.approx(agreements, abs=1e-9)

    sizes = ([], [])
    for t in complete(spins, [rule.size_lag]):
        sizes[big(spins, t - rule.size_lag)].extend([big(spins, t)] * won(spins, t))
    expected = log_bayes_factor(*sizes) if all(sizes) else 0
    assert bayes_factors.size_evidence(sets, rule.size_lag) == pytest.approx(expected)


# correlations


@pytest.mark.parametrize("lengths", [[0], [1], [5000], [40, 0, 1, 17], [30] * 128])
@pytest.mark.parametrize("is_rounded", [False, True])
def test_a_sheets_moments(lengths, is_rounded):
    random, lags = Random(len(lengths)), (0, 1, MAX_REACH)
    residuals = [random_column(random, n) for n in lengths]
    variances = [random_column(random, n, 0, 0.25) for n in lengths]
    features = [
        random_column(random, n) if is_rounded else column(random.choices((-1, 0, 0.5), k=n))
        for n in lengths
    ]

    found = correlations.Sheet(residuals, variances).moments(features, lags)

    for lag, moments in zip(lags, found, strict=True):
        delayed = [columns.delayed(each, lag) for each in features]
        r, v, f = (values(b"".join(each)) for each in (residuals, variances, delayed))
        if len({*b"".join(features), columns.ZERO}) > correlations.MOST_VALUES:
            f = [round(7 * each) / 7 for each in f]
        v = [
            (each > 0) * max(round(each * UNIT) // 2 * 2, 2) / UNIT for each in v
        ]  # without their last bit
        assert moments == pytest.approx((dot(r, f), dot(v, f), dot(v, [n * n for n in f])))


@pytest.mark.parametrize("length", [*LENGTHS, 20_000])
def test_lagged_sums(length):
    random = Random(length)
    pairs = [(random_column(random, length), random_column(random, length))]
    pairs += [(column([sign] * length), column([1] * length)) for sign in (1, -1)]
    for residuals, feature in pairs:
        expected = [dot(values(residuals[n:]), values(feature)) for n in range(1, MAX_REACH + 1)]
        assert correlations.lagged_sums(residuals, feature) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("lags", "count"), [((), 1), ((1, 16), 128), ((3,), 0), ((1, 2, 3, 4, 13, 14, 15, 16), 3)]
)
def test_parity_squares(lags, count):
    random, blocks = Random(count), []
    for seed in range(count):
        start, length = random.choice((0, 3, 50)), (64, 1, 30, 0)[seed % 4]
        blocks.append((random_spins(start + length, seed), start, random_column(random, length)))

    def total(subset, spins, start, residuals):
        return fsum(
            residual * prod(-1 if won(spins, t - lag) else 1 for lag in subset)
            for t, residual in enumerate(values(residuals), start)
        )

    subsets = [[lag for k, lag in enumerate(lags) if n >> k & 1] for n in range(1 << len(lags))]
    expected = [fsum(total(subset, *block) ** 2 for block in blocks) for subset in subsets]
    packed = [(SpinSets.of(spins).won, *rest) for spins, *rest in blocks]
    assert correlations.parity_squares(packed, lags) == pytest.approx(expected, abs=1e-9)
