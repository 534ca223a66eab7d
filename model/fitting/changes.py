"""The M-step for the change models, from the conditions' posteriors and the drawn paths' events."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from math import fsum, log
from operator import mul
from typing import Any

from ..inference.change_model import STABLE
from ..inference.flips import RANGE_BINS
from ..inference.settings import ANY_TIME
from ..mechanism import AGES, SIZES, WEIGHTS, Chain, Changes, Jumps, Mechanism, payout_weights
from ..support.numerics import dot, normalised, safe_log
from .mixture_weights import PSEUDO_COUNT, Likelihoods
from .structure import RANGE_PENALTY

Counts = Mapping[Any, float]
Posteriors = Sequence[tuple[bool, list[float]]]  # is an episode short; P(its condition | spins)
PRIOR_TICKS = 50  # each rate of jumps starts with half a jump in this many: about one a history
AMPLE_EPISODES = 16  # were a fifth of them to change, all would be stable once in 35 kits
SHORT_CHANGES_PENALTY = 3.0  # nats, for two shares: chance gains as much once in twenty fits
UNEXPECTED = 5e-4  # a prior that inference prunes, unless the spins clearly show a change
BRIEF = 0.06  # of all ticks: a size that holds for fewer is not worth its time in every forecast
PACE_PENALTY = 3.0  # nats, for one more pace
LATEST = 3  # ages that always share one: a late jump hardly shows, so draws only echo their pace
ALIKE = 0.15  # of the durations: jumps at random put about half as many within a tick of any one
FEWEST_ALIKE = 8  # and among few, chance may put several there
APART = 5  # ticks by which a drawn duration may be off
PACES = range(len(AGES) + 1)
_RARE = Jumps(5e-3, 2e-3, 1e-3)
# Most machines are at ±1, so that K finds its own size; small levels are brief, as in a ramp.
FIRST_CHAIN = Chain(
    starts=(0.01, 0.03, 0.04, 0.92, 1e-4),
    arrivals=(0.25, 0.15, 0.08, 0.52, 1e-4),
    jumps=(Jumps(1e-3, 3e-2, 1e-2), Jumps(3e-3, 1e-2, 3e-3), _RARE, _RARE, _RARE),
    pace=(1.0,) * len(PACES),
)


def with_conditions(mechanism: Mechanism, posteriors: Posteriors) -> Mechanism:
    """Refit the priors on the conditions, from posteriors that were worked out under them."""
    for name, short in (("changes", False), ("short_changes", True)):
        prior = {n: p for n, p in enumerate(getattr(mechanism, name)) if p}
        rows = [
            {n: conditions[n] / p for n, p in prior.items()}
            for is_short, conditions in posteriors
            if is_short == short
        ]
        if rows:
            weights = Likelihoods(rows, prior).fit(prior, 10, PSEUDO_COUNT)
            changes: dict[str, Any] = {name: Changes(*[weights.get(n, 0.0) for n in range(3)])}
            mechanism = mechanism._replace(**changes)
    return mechanism


def with_short_conditions(mechanism: Mechanism, posteriors: Posteriors) -> Mechanism:
    """The same from short histories alone. If enough of them show no change, few are expected."""
    fitted, prior, gains = with_conditions(mechanism, posteriors), mechanism.short_changes, []
    for _, posterior in posteriors:
        likelihoods = [p and p / share for p, share in zip(posterior, prior, strict=True)]
        gains.append(log(dot(likelihoods, fitted.short_changes)) - safe_log(likelihoods[STABLE]))
    if len(gains) < AMPLE_EPISODES or fsum(gains) > SHORT_CHANGES_PENALTY:
        return fitted
    drift, shared = (UNEXPECTED * bool(share) for share in prior[1:])
    return fitted._replace(short_changes=Changes(1 - drift - shared, drift, shared))


def fitted_flip_range(counts: Counts) -> tuple[float, float]:
    """The likeliest range of the flip times; every tick, unless that earns its penalty."""
    flips = [counts.get(("flip", n), 0.0) for n in range(RANGE_BINS)]
    before = list(accumulate(flips, initial=0.0))

    def gain(ends: tuple[int, int]) -> float:
        low, high = ends
        inside, density = before[high] - before[low], (1 - ANY_TIME) * RANGE_BINS / (high - low)
        return round(inside * log(ANY_TIME + density) + (before[-1] - inside) * log(ANY_TIME), 6)

    used = [n for n, count in enumerate(flips) if count]
    low, high = max(
        [(0, RANGE_BINS), *[(a, b + 1) for a in used for b in used if a <= b]], key=gain
    )
    return (
        (low / RANGE_BINS, high / RANGE_BINS) if gain((low, high)) > RANGE_PENALTY else (0.0, 1.0)
    )


def usual_durations(counts: Counts) -> list[int]:
    """How long the chain's states last, where many last just as long. The commonest comes first."""
    lasted = {key[1]: count for key, count in counts.items() if key[0] == "lasted"}
    near = {n: fsum([lasted.get(n + k, 0.0) for k in (-1, 0, 0, 1)]) for n in sorted(lasted)}
    peaks: list[int] = []
    for ticks in sorted(near, key=lambda n: -near[n]):
        is_apart = all(abs(ticks - other) > APART for other in (0, *peaks))
        if is_apart and near[ticks] > max(ALIKE * fsum(lasted.values()), FEWEST_ALIKE):
            peaks.append(ticks)
    return peaks


def fitted_chain(chain: Chain, counts: Counts) -> Chain:
    """A rate is its jumps over its ticks at risk. The pace scales those, so the two alternate."""

    def count(event: str, sizes: Sequence[float], ages: Sequence[int]) -> float:
        return fsum([counts.get((event, age, size), 0.0) for age in ages for size in sizes])

    def shares(event: str, outcomes: Sequence[object]) -> list[float]:
        return normalised([counts.get((event, each), 0.0) + PSEUDO_COUNT for each in outcomes])

    def rates(size: float, pace: Sequence[float]) -> Jumps:
        at_risk = dot(pace, [count("ticks", [size], [age]) for age in PACES]) + PRIOR_TICKS
        reversal, level, rule = (count(kind, [size], PACES) for kind in Jumps._fields)
        if sum(is_used) == 1:  # a new level is then the opposite one, or the same
            reversal, level = reversal + level / 2, 0.0
        return Jumps(
            *[WEIGHTS.clamp((n + PSEUDO_COUNT / 3) / at_risk) for n in (reversal, level, rule)]
        )

    def seen_and_expected(ages: Sequence[int], jumps: Sequence[Jumps]) -> tuple[float, float]:
        seen = fsum([count(kind, SIZES, ages) for kind in Jumps._fields])
        return seen, dot(map(fsum, jumps), [count("ticks", [size], ages) for size in SIZES])

    spent = [count("ticks", [size], PACES) for size in SIZES]
    is_used = [ticks >= BRIEF * fsum(spent) for ticks in spent]
    pace = chain.pace
    for _ in range(3):  # EM goes on from there
        a, b, c, d, e = jumps = [rates(size, pace) for size in SIZES]
        groups = [PACES[:LATEST], *[[age] for age in PACES[LATEST:]]]
        latest, *older = _paces([seen_and_expected(ages, jumps) for ages in groups])
        pace = (*[latest] * LATEST, *older)
    starts, arrivals = (
        payout_weights(*map(mul, is_used, shares(event, SIZES))) for event in ("start", "arrival")
    )
    kept = [shares(event, (True, False))[0] for event in ("keeps_size_lag", "keeps_size_sign")]
    return Chain(starts, arrivals, (a, b, c, d, e), pace, *kept)


def _paces(by_age: Sequence[tuple[float, float]]) -> tuple[float, ...]:
    """Jumps seen over those expected. Ages share one pace, unless a split earns its penalty."""

    def pooled(ages: Sequence[tuple[float, float]]) -> tuple[float, float]:
        """The pace, and Poisson's log-likelihood."""
        seen, expected = map(fsum, zip(*ages, strict=True))
        pace = WEIGHTS.clamp((seen + PSEUDO_COUNT) / (expected + PSEUDO_COUNT))
        return pace, seen * log(pace) - expected * pace

    pace, nats = pooled(by_age)
    splits = {n: pooled(by_age[:n])[1] + pooled(by_age[n:])[1] for n in range(1, len(by_age))}
    split = max(splits, key=lambda n: round(splits[n], 6), default=0)
    if split and splits[split] > nats + PACE_PENALTY:
        return _paces(by_age[:split]) + _paces(by_age[split:])
    return (pace,) * len(by_age)
