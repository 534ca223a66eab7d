"""The M-step for the change models, from the conditions' posteriors and the drawn paths' events."""

from collections.abc import Mapping
from itertools import accumulate, combinations
from math import fsum, log
from typing import Any

from ..inference.change_model import STABLE
from ..inference.flips import RANGE_BINS
from ..inference.settings import ANY_TIME
from ..mechanism import AGES, SIZES, WEIGHTS, Chain, Changes, Jumps, Mechanism, payout_weights
from ..support.numerics import dot, normalised, safe_log
from .e_step import Statistics
from .mixture_weights import PSEUDO_COUNT, Likelihoods
from .structure import RANGE_PENALTY

Counts = Mapping[Any, float]
PRIOR_TICKS = 50  # each rate of jumps starts with half a jump in this many: about one a history
AMPLE_EPISODES = 16  # were a fifth of them to change, all would be stable once in 35 kits
SHORT_CHANGES_PENALTY = 3.0  # nats, for two shares: chance gains as much once in twenty fits
PACES = range(len(AGES) + 1)
_RARE = Jumps(5e-3, 2e-3, 1e-3)
# Most machines are at ±1, so that K finds its own size; small levels are brief, as in a ramp.
FIRST_CHAIN = Chain(
    starts=(0.01, 0.03, 0.04, 0.92, 1e-4),
    arrivals=(0.25, 0.15, 0.08, 0.52, 1e-4),
    jumps=(Jumps(1e-3, 3e-2, 1e-2), Jumps(3e-3, 1e-2, 3e-3), _RARE, _RARE, _RARE),
    pace=(1.0,) * len(PACES),
)


def with_conditions(mechanism: Mechanism, statistics: Statistics) -> Mechanism:
    """Refit the priors on the conditions, from statistics that were gathered under them."""
    for name, short in (("changes", False), ("short_changes", True)):
        prior = {n: p for n, p in enumerate(getattr(mechanism, name)) if p}
        rows = [
            {n: conditions[n] / p for n, p in prior.items()}
            for is_short, conditions in statistics.conditions
            if is_short == short
        ]
        if rows:
            weights = Likelihoods(rows, prior).fit(prior, 10, PSEUDO_COUNT)
            changes: dict[str, Any] = {name: Changes(*[weights.get(n, 0.0) for n in range(3)])}
            mechanism = mechanism._replace(**changes)
    return mechanism


def with_short_conditions(mechanism: Mechanism, statistics: Statistics) -> Mechanism:
    """The same from short histories alone. If enough of them show no change, none is looked for."""
    fitted, gains = with_conditions(mechanism, statistics), []
    for _, posterior in statistics.conditions:
        likelihoods = [
            p / prior if prior else 0.0
            for p, prior in zip(posterior, mechanism.short_changes, strict=True)
        ]
        gains.append(log(dot(likelihoods, fitted.short_changes)) - safe_log(likelihoods[STABLE]))
    if len(gains) >= AMPLE_EPISODES and fsum(gains) < SHORT_CHANGES_PENALTY:
        return fitted._replace(short_changes=Changes(1.0, 0.0, 0.0))
    return fitted


def fitted_flip_range(counts: Counts) -> tuple[float, float]:
    """The likeliest range of the flip times; every tick, unless that earns its penalty."""
    flips = [counts.get(("flip", n), 0.0) for n in range(RANGE_BINS)]
    before = list(accumulate(flips, initial=0.0))

    def gain(ends: tuple[int, int]) -> float:
        first, last = ends
        inside, density = before[last + 1] - before[first], RANGE_BINS / (last + 1 - first)
        return round(
            inside * log(ANY_TIME + (1 - ANY_TIME) * density)
            + (before[-1] - inside) * log(ANY_TIME),
            6,
        )

    used = [n for n, count in enumerate(flips) if count]
    first, last = max(
        [(0, RANGE_BINS - 1), *zip(used, used, strict=True), *combinations(used, 2)], key=gain
    )
    return (
        (first / RANGE_BINS, (last + 1) / RANGE_BINS)
        if gain((first, last)) > RANGE_PENALTY
        else (0.0, 1.0)
    )


def fitted_chain(chain: Chain, counts: Counts) -> Chain:
    """A rate is its jumps over its ticks at risk. The pace scales those, so the two alternate."""

    def table(event: str) -> list[list[float]]:
        return [[counts.get((event, age, size), 0.0) for age in PACES] for size in SIZES]

    def by_size(event: str) -> tuple[float, float, float, float, float]:
        return payout_weights(*[counts.get((event, size), 0.0) + PSEUDO_COUNT for size in SIZES])

    ticks, jumps = table("ticks"), [table(kind) for kind in Jumps._fields]
    pace = list(chain.pace)
    for _ in range(3):
        rates = [
            Jumps(
                *[
                    WEIGHTS.clamp(
                        (fsum(kind[n]) + PSEUDO_COUNT / 3) / (dot(at_risk, pace) + PRIOR_TICKS)
                    )
                    for kind in jumps
                ]
            )
            for n, at_risk in enumerate(ticks)
        ]
        seen = [fsum([row[age] for kind in jumps for row in kind]) for age in PACES]
        expected = [dot(map(fsum, rates), [row[age] for row in ticks]) for age in PACES]
        pace = [
            (a + PSEUDO_COUNT) / (b + PSEUDO_COUNT) for a, b in zip(seen, expected, strict=True)
        ]
    a, b, c, d, e = rates
    kept = [
        normalised([counts.get((name, is_kept), 0.0) + PSEUDO_COUNT for is_kept in (True, False)])[
            0
        ]
        for name in ("keeps_size_lag", "keeps_size_sign")
    ]
    paces = tuple(map(WEIGHTS.clamp, pace))
    return Chain(by_size("start"), by_size("arrival"), (a, b, c, d, e), paces, *kept)
