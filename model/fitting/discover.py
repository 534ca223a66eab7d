"""Finding the rules that machines follow, by the evidence of a rough likelihood."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from math import exp, fsum, log
from typing import NamedTuple

from ..rule import LAGS, Rule
from ..support.workers import Workers
from .grow import PARITIES, grown, parity_scores
from .rough import Record, size_evidence, win_verdict
from .shares import Selection, select

NO_RULE = Rule()
RULES_BY_LAG_COUNT = (1, 8, 28 * 5, 56 * 109)  # that depend on every lag, up to their sign
SHARE_PRICE = 6.0  # nats that any extra term must earn, besides naming itself
VARIANT_PRICE = 0.5  # for one more size lag, where machines evidently draw their own
MARGIN = 12.0  # nats behind a machine's best rule, beyond which another counts as impossible
TRIED_SHARES = (0.03, 0.3, 0.9)
GROWTH_ROUNDS = 3
GROWERS = 64  # machines that propose rules of their own
MOST_PROPOSALS = 16

Evidence = dict[Rule, float]  # one machine's, for each rule against none


class Discovery(NamedTuple):
    rules: Selection[Rule]
    evidence: list[Evidence]  # by machine, for every rule that was tried; without size lags

    def likeliest(self) -> list[Rule]:
        """Each machine's rule, without its size lag."""
        found = dict.fromkeys(rule._replace(size_lag=None) for rule in self.rules.shares)
        return [_best(own, list(found)) for own in self.evidence]

    def alone(self, rule: Rule) -> float:
        """The evidence that some machines follow this rule, against none following any."""
        own = [machine[rule] for machine in self.evidence]
        # log(share·e^x + 1 − share), written so that a large x cannot overflow
        return max(
            fsum([max(x, 0) + log(s * exp(min(x, 0)) + (1 - s) * exp(-max(x, 0))) for x in own])
            for s in TRIED_SHARES
        )


def price(rule: Rule, others: Collection[Rule]) -> float:
    """The evidence, in nats, that a rule needs: more where there are more like it to try."""
    if sum(other[:2] == rule[:2] and other.size_lag is not None for other in others) >= 3:
        return VARIANT_PRICE
    sizes = len(LAGS) if rule.size_lag else 1
    return SHARE_PRICE + log(RULES_BY_LAG_COUNT[len(rule.lags)] * sizes)


def discover(records: Sequence[Record], workers: Workers) -> Discovery:
    """Select among the parities, grow rules from those, select again, and add the size lags."""
    evidence = [{NO_RULE: 0.0} for _ in records]
    proposals, chosen = PARITIES, [NO_RULE]
    for _ in range(GROWTH_ROUNDS + 1):
        scored = workers.map(partial(_win_evidence, proposals), records)
        for own, new in zip(evidence, scored, strict=True):
            own.update(zip(proposals, new, strict=True))
        before, chosen = chosen, list(_select(evidence, [*chosen, *proposals]).shares)
        if chosen == before or not (proposals := _proposals(records, evidence, chosen)):
            break
    return Discovery(with_size_lags(records, evidence, chosen), evidence)


def with_size_lags(
    records: Sequence[Record], evidence: list[Evidence], rules: list[Rule]
) -> Selection[Rule]:
    """Select among every pairing of a rule and a size lag. Their evidence simply adds."""
    pairings = {rule: [rule._replace(size_lag=lag) for lag in (None, *LAGS)] for rule in rules}
    paired = []
    for record, own in zip(records, evidence, strict=True):
        sizes = [0.0, *[size_evidence(record, lag) for lag in LAGS]]
        least = max(own[rule] for rule in rules) - MARGIN
        paired.append(
            {
                pairing: own[rule] + size
                for rule in rules
                if own[rule] >= least or rule == NO_RULE
                for pairing, size in zip(pairings[rule], sizes, strict=True)
            }
        )
    return _select(paired, [pairing for each in pairings.values() for pairing in each])


def _win_evidence(rules: list[Rule], record: Record) -> list[float]:
    return [win_verdict(record, rule).evidence for rule in rules]


def _select(evidence: list[Evidence], rules: list[Rule]) -> Selection[Rule]:
    even = dict.fromkeys(rules, 1 / len(rules))
    rows = []
    for own in evidence:
        logs = {rule: nats for rule, nats in own.items() if rule in even}
        top = max(logs.values())
        row = {rule: exp(nats - top) for rule, nats in logs.items() if nats > top - MARGIN}
        rows.append(row | {NO_RULE: exp(max(logs[NO_RULE] - top, -600))})
    return select(rows, even, price, NO_RULE)


def _best(evidence: Evidence, rules: list[Rule]) -> Rule:
    return max(rules, key=lambda rule: round(evidence[rule], 6))


def _proposals(
    records: Sequence[Record], evidence: list[Evidence], chosen: list[Rule]
) -> list[Rule]:
    """Untried rules, grown for each chosen rule's machines together, and for some on their own."""
    groups: dict[Rule, list[list[float]]] = {rule: [] for rule in chosen if rule.lags}
    for record, own in zip(records, evidence, strict=True):
        rule = _best(own, chosen)
        if rule.lags and len(groups[rule]) < GROWERS:
            groups[rule].append(parity_scores(record, win_verdict(record, rule)))
    together = [rule for group in groups.values() if group for rule in grown(group)]
    growers = [m for group in groups.values() for m in group[: max(GROWERS // len(groups), 3)]]
    votes = Counter(
        rule for scores in growers for rule in grown([scores]) if rule not in evidence[0]
    )
    alone = [rule for rule, count in votes.most_common(MOST_PROPOSALS) if count > 1]
    return [rule for rule in dict.fromkeys(together + alone) if rule not in evidence[0]]
