"""A first mechanism, from the discovered rules and plain counts, for EM to improve."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import exp, fsum, log

from ..episode import PAYOUTS, Episode
from ..mechanism import STRENGTHS, Changes, Mechanism, RuleShare, payout_weights
from ..rule import Rule
from ..support.numerics import normalised
from .discover import NO_RULE, Discovery, with_size_lags
from .logistic import Rates
from .maximise import tidied
from .rough import Record, Split, win_verdict

ANY_TYPE = "any"  # the type of a fit that saw no machine
EVEN = Changes(1 / 3, 1 / 3, 1 / 3)
TYPE_PRIOR_SPINS = 2.0  # how many spins' worth of all types' rates each type starts with
CLEAR_RULES = 20.0  # nats a machine, beyond which no lack of a rule could look like one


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


def starts(rates: Rates, records: Sequence[Record], discovery: Discovery) -> list[Mechanism]:
    """A start with the discovered rules and, if they are faint, one without them.

    Wandering rates or a hot state make streaks too, and only the full model can tell.
    """
    rules = discovery.likeliest()
    found = [
        _first_mechanism(rates, discovery.rules.shares, list(zip(records, rules, strict=True)))
    ]
    evidence = fsum(own[rule] for own, rule in zip(discovery.evidence, rules, strict=True))
    if 0 < evidence < CLEAR_RULES * len(rules):
        sizes_only = with_size_lags(records, discovery.evidence, [NO_RULE])
        found.append(_first_mechanism(rates, sizes_only.shares, []))
    return [tidied(mechanism) for mechanism in found]


def _first_mechanism(
    rates: Rates,
    shares: dict[Rule, float],
    machines: Sequence[tuple[Record, Rule]],
) -> Mechanism:
    """`machines` pairs some records with their likeliest rules."""
    splits: dict[str, list[Split]] = defaultdict(list)
    for record, rule in machines:
        if rule.lags:
            splits[record.kind].append(_likelier_first(win_verdict(record, rule).split))
    weights, gaps, sizes = {}, [], []
    for kind, (loss, *wins) in rates.items():
        if kind in splits:  # the two groups' logits are intercept ± K
            pooled = Split(*map(sum, zip(*splits[kind], strict=True)))
            up, down = (log(rate / (1 - rate)) for rate in pooled.rates())
            loss = fsum(wins) * exp(-(up + down) / 2)
            gaps.append(pooled.spins * (up - down) / 2)
            sizes.append(pooled.spins)
        weights[kind] = payout_weights(loss, *wins)
    return Mechanism(
        weights,
        tuple(RuleShare(*each) for each in shares.items()),
        strength=min(max(fsum(gaps) / max(sum(sizes), 1), 0.1), STRENGTHS.high),
        # Where the search for each term begins: small, round, and saying nothing of any world
        size_tilt=0.5,
        hot_effect=0.25,
        switch_rate=0.05,
        offset_spread=0.25,
        ramp=10,
        changes=EVEN,
        short_changes=EVEN,
    )


def _likelier_first(split: Split) -> Split:
    first, second = split.rates()
    spins, hits, first_spins, first_hits = split
    return split if first >= second else Split(spins, hits, spins - first_spins, hits - first_hits)
