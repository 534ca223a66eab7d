"""Finding the rules that machines follow, by Bayes factors that need no constant of the world."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import exp, fsum, log
from typing import NamedTuple

from ..episode import MAX_LAG, Machine
from ..fast.bayes_factors import agreements, match, size_evidence
from ..fast.bits import SpinSets
from ..rule import Rule
from ..support.workers import Workers
from .grow import grown, parities
from .mixture_weights import Selection, select
from .structure import NO_RULE, rule_penalty

MARGIN = 12.0  # nats behind a machine's best rule: what no mixture weight could make up for
TIE = 3.0  # nats: about what one spin can decide
STAND_IN_SHARE = 0.1  # of a rule's machines: well under those that the contest leaves stable
FAINT_SIZES = 8.0  # nats for a size lag; with fewer, only the fitted tilt can tell it from none
TRIED_SHARES = (0.03, 0.3, 0.9)  # a rule is rare, one of a few, or nearly the only one
GROWTH_ROUNDS = 3  # each may add a lag, and a rule has three at most
GROWERS = 32  # machines that propose rules of their own: a few for each rule of a usual kit
MOST_PROPOSALS = 16  # of theirs in a round, which costs a sixth of scoring the parities

Evidence = dict[Rule, float]  # one machine's, for each rule against none


class Discovery(NamedTuple):
    machines: Sequence[Machine]
    spins: Sequence[SpinSets]
    evidence: list[Evidence]  # by machine, for every rule that was tried; without size lags
    rules: Selection[Rule]

    def likeliest(self) -> list[Rule]:
        """Each machine's rule, without its size lag."""
        found = dict.fromkeys(rule._replace(size_lag=None) for rule in self.rules.weights)
        return [_best(own, list(found)) for own in self.evidence]

    def alone(self, rule: Rule) -> float:
        """The evidence that some machines follow this rule, against none following any."""
        own = [machine[rule] for machine in self.evidence]
        # log(share·e^x + 1 − share), written so that a large x cannot overflow
        return max(
            fsum([max(x, 0) + log(s * exp(min(x, 0)) + (1 - s) * exp(-max(x, 0))) for x in own])
            for s in TRIED_SHARES
        )


def discover(
    machines: Sequence[Machine],
    workers: Workers,
    reach: int = MAX_LAG,
    thinned: Sequence[SpinSets] = (),
) -> Discovery:
    """Select among the parities, grow rules from those, select again, and add the size lags."""
    whole = [SpinSets.of(machine.spins) for machine in machines]
    spins = thinned or whole
    evidence = [{NO_RULE: 0.0} for _ in spins]
    proposals, chosen = parities(reach)[1:], [NO_RULE]
    for _ in range(GROWTH_ROUNDS + 1):
        scored = workers.map(partial(_win_evidence, proposals), spins)
        for own, new in zip(evidence, scored, strict=True):
            own.update(zip(proposals, new, strict=True))
        before, chosen = chosen, list(_select(evidence, [*chosen, *proposals]).weights)
        if chosen == before or not (proposals := _proposals(spins, evidence, chosen, reach)):
            break
    simpler = _simpler(evidence, chosen)
    selection = _with_size_lags(whole, evidence, chosen, reach)
    variants = Counter(rule[:2] for rule in selection.weights)
    for rule, share in list(selection.weights.items()):
        if other := simpler.get(rule._replace(size_lag=None)):
            selection.weights.setdefault(other._replace(size_lag=rule.size_lag), share)
        if rule.lags and rule.size_lag and variants[rule[:2]] == 1:
            plain = rule._replace(size_lag=None)
            pairs = zip(whole, evidence, strict=True)
            members = [sets for sets, own in pairs if _best(own, chosen) == plain]
            if fsum([size_evidence(sets, rule.size_lag) for sets in members]) < FAINT_SIZES:
                selection.weights.setdefault(plain, share)
    return Discovery(machines, spins, evidence, selection)


def _simpler(evidence: list[Evidence], chosen: list[Rule]) -> dict[Rule, Rule]:
    """For a chosen rule, one of fewer lags that does as well on many of its machines.

    A nearly certain parity implies longer ones that no flip disturbs. Only the full model, which
    places flips exactly, can tell that the short one is at work.
    """
    ties: dict[Rule, Counter[Rule]] = {rule: Counter() for rule in chosen}
    for own in evidence:
        if own[best := _best(own, chosen)] > MARGIN:
            shorter = (rule for rule in own if len(rule.lags) < len(best.lags))
            ties[best].update([best, *(r for r in shorter if own[r] > own[best] - TIE)])
    runners_up = {rule: votes.most_common(2)[1:] for rule, votes in ties.items()}
    return {
        rule: other
        for rule, found in runners_up.items()
        for other, count in found
        if count > max(STAND_IN_SHARE * ties[rule][rule], 1)
    }


def _with_size_lags(
    spins: Sequence[SpinSets], evidence: list[Evidence], rules: list[Rule], reach: int
) -> Selection[Rule]:
    """Select among every pairing of a rule and a size lag. Their evidence simply adds."""
    lags = range(1, reach + 1)
    pairings = {rule: [rule._replace(size_lag=lag) for lag in (None, *lags)] for rule in rules}
    paired = []
    for sets, own in zip(spins, evidence, strict=True):
        sizes = [0.0, *[size_evidence(sets, lag) for lag in lags]]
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


def _win_evidence(rules: list[Rule], sets: SpinSets) -> list[float]:
    return [match(sets, rule).evidence for rule in rules]


def _select(evidence: list[Evidence], rules: list[Rule]) -> Selection[Rule]:
    even = dict.fromkeys(rules, 1 / len(rules))
    rows = []
    for own in evidence:
        logs = {rule: nats for rule, nats in own.items() if rule in even}
        top = max(logs.values())
        row = {rule: exp(nats - top) for rule, nats in logs.items() if nats > top - MARGIN}
        rows.append(row | {NO_RULE: exp(max(logs[NO_RULE] - top, -600))})
    return select(rows, even, rule_penalty, NO_RULE)


def _best(evidence: Evidence, rules: list[Rule]) -> Rule:
    return max(rules, key=lambda rule: round(evidence[rule], 6))


def _proposals(
    spins: Sequence[SpinSets], evidence: list[Evidence], chosen: list[Rule], reach: int
) -> list[Rule]:
    """Untried rules, grown for each chosen rule's machines together, and for some on their own."""
    groups: dict[Rule, list[list[float]]] = {rule: [] for rule in chosen if rule.lags}
    for sets, own in zip(spins, evidence, strict=True):
        rule = _best(own, chosen)
        if rule.lags and len(groups[rule]) < GROWERS:
            groups[rule].append(agreements(sets, match(sets, rule), parities(reach)))
    grow = partial(grown, parities(reach))
    together = [rule for group in groups.values() if group for rule in grow(group)]
    growers = [m for group in groups.values() for m in group[: max(GROWERS // len(groups), 3)]]
    votes = Counter(
        rule for scores in growers for rule in grow([scores]) if rule not in evidence[0]
    )
    alone = [rule for rule, count in votes.most_common(MOST_PROPOSALS) if count > 1]
    return [rule for rule in dict.fromkeys(together + alone) if rule not in evidence[0]]
