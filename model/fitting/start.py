"""A first mechanism, from the discovered rules and plain counts, for EM to improve."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import exp, fsum, log
from typing import Any

from ..episode import PAYOUTS, Episode
from ..fast.bayes_factors import Split, match
from ..mechanism import Changes, Effect, Mechanism, RuleShare, payout_weights
from ..support.numerics import normalised
from ..support.schema import Range
from ..win_rule import CONSTANTS, TERMS
from .discovery import Discovery
from .structure import tidied

Rates = dict[str, list[float]]  # by type, how often each payout came
ANY_TYPE = "any"  # the type of a fit that saw no machine
TYPE_PRIOR_SPINS = 2.0  # of all types' rates, for each type: enough to keep any payout possible
STRENGTHS = Range(0.1, CONSTANTS["strength"].bounds.high)  # at 0, EM could never move it
EVEN = Changes(1 / 3, 1 / 3, 1 / 3)
# Where the search for each constant begins: small, round, and saying nothing of any world
FIRST_FLIPS: dict[str, Any] = {
    "ramp": 12.0,
    "flip_range": (0.0, 1.0),
    "changes": EVEN,
    "short_changes": EVEN,
}
FIRST_TERMS: dict[str, Any] = {
    "size_tilt": 0.5,
    "hot_effect": 0.25,
    "switch_rate": 0.03,
    "offset_spread": 0.25,
}


def payout_rates(episodes: Sequence[Episode]) -> Rates:
    """How often each type gave each payout, pulled a little towards all types together."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for machine in (machine for episode in episodes for machine in episode.machines):
        counts[machine.kind].update({n: machine.spins.count(n) for n in range(len(PAYOUTS))})
    overall = normalised([sum(c[n] for c in counts.values()) + 0.5 for n in range(len(PAYOUTS))])
    return {
        kind: normalised([counts[kind][n] + TYPE_PRIOR_SPINS * p for n, p in enumerate(overall)])
        for kind in sorted(counts) or [ANY_TYPE]
    }


def first_mechanism(rates: Rates, discovery: Discovery) -> Mechanism:
    """With the hidden terms, and those declared terms that have no setting to search for."""
    splits: dict[str, list[Split]] = defaultdict(list)
    machines = zip(discovery.machines, discovery.spins, discovery.likeliest(), strict=True)
    for machine, spins, rule in machines:
        if rule.lags:
            splits[machine.kind].append(_likelier_first(match(spins, rule).split))
    weights, gaps, sizes = {}, [], []
    for kind, (loss, *wins) in rates.items():
        if kind in splits:  # the two groups' logits are intercept ± K
            pooled = Split(*map(sum, zip(*splits[kind], strict=True)))
            up, down = (log(rate / (1 - rate)) for rate in pooled.rates())
            loss = fsum(wins) * exp(-(up + down) / 2)
            gaps.append(pooled.spins * (up - down) / 2)
            sizes.append(pooled.spins)
        weights[kind] = payout_weights(loss, *wins)
    mechanism = Mechanism(
        weights,
        tuple(RuleShare(*each) for each in discovery.rules.weights.items()),
        strength=STRENGTHS.clamp(fsum(gaps) / max(sum(sizes), 1)),
        effects=tuple(Effect.absent(t.name, None) for t in TERMS.values() if t.settings == (None,)),
        **FIRST_TERMS,
        **FIRST_FLIPS,
    )
    return tidied(mechanism)


def _likelier_first(split: Split) -> Split:
    first, second = split.rates()
    spins, hits, first_spins, first_hits = split
    return split if first >= second else Split(spins, hits, spins - first_spins, hits - first_hits)
