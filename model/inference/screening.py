"""Which rule hypotheses are worth working out for a machine, by rough likelihoods."""

from collections.abc import Iterator
from itertools import islice
from math import fsum, log
from operator import sub

from ..fast.screen import rule_gains
from ..rule import Rule
from ..support.numerics import safe_log
from .history import History
from .hypothesis import RuleHypothesis
from .model import Traits
from .settings import CHAIN_FLIPS, COMMONER, FEW_RULES, MOST_RULES, RARE, SCREEN_PART, SCREEN_PARTS

NEVER = -50.0  # the log prior of a hypothesis that a machine can only come to by a change


def hypotheses(history: History, change_chance: float, margin: float) -> list[RuleHypothesis]:
    """For each type that the machine may be, those whose rough scores are near the best."""
    kinds, usual = history.model.kinds(history.view.machine.kind), history.usual_logit()
    found = []
    for kind in kinds:
        rules = _likely_rules(history, kind, usual, change_chance, margin)
        # If the size sign may change with the rule, the whole history cannot rule one out.
        may_change = history.model.has_new_sizes and len(rules) > 1
        for rule, log_share in rules:
            signs = (1, -1) if rule.size_lag else (0,)
            options = [Traits(kind, rule, sign, history.strength, usual) for sign in signs]
            sizes = [*map(history.size_log_likelihood, options)]
            log_prior = log_share - log(len(kinds) * len(signs))
            found += [
                RuleHypothesis(history, rule, traits, log_prior)
                for traits, log_likelihood in zip(options, sizes, strict=True)
                if log_likelihood >= max(sizes) - margin or may_change
            ]
    if history.model.has_new_rules:
        found += list(islice(_with_kept_sizes(found, margin), 2 * FEW_RULES))
        if not history.model.has_new_sizes:  # so one size regime must suit the whole history
            least = max([each.size_log_likelihood for each in found]) - margin
            found = [h for h in found if h.size_log_likelihood >= least or not h.has_rule]
    return found


def _likely_rules(
    history: History, kind: str, usual: float, change_chance: float, margin: float
) -> list[tuple[Rule, float]]:
    """Each part of a history may take the sign that suits it, or none, at the cost of a change."""
    model, start, strength = history.model, history.timeline.dense_from, history.strength
    logit, change_cost = model.profiles[kind, 0].intercept + usual, safe_log(change_chance)
    parts = min(SCREEN_PARTS, 1 + (history.sets.cutoff - start) // SCREEN_PART)
    scores, by_part = [], []
    for rule, log_share in model.rules:
        if rule.lags:
            gains = rule_gains(history.sets, rule, logit, strength, start, parts)
            own = [max(plus, minus, 0.0) for plus, minus in gains]
            log_share += max(*map(fsum, zip(*gains, strict=True)), fsum(own) + change_cost)
        by_part.append(own if rule.lags else [0.0] * parts)
        scores.append(log_share)
    best = scores.index(max(scores))
    spoilt = CHAIN_FLIPS if model.mechanism.chain else 1  # each flip spoils a part
    least = scores[best] - margin - change_chance * spoilt * max(by_part[best])
    least -= history.explained_by_terms(logit)  # which the rough scores may credit to a wrong rule

    def has_its_time(own: list[float]) -> bool:
        """In the chain, a rule may hold for only a part of the history. The last matters most."""
        leads = list(map(sub, own, by_part[best]))
        return fsum([max(each, 0.0) for each in leads]) > margin / 2 or leads[-1] > -margin / 2

    common = model.rules[best][1] + log(COMMONER)
    kept = [
        n
        for n, (rule, log_share) in enumerate(model.rules)
        if scores[n] >= least
        or log_share > common
        or (model.has_new_rules and rule.lags and has_its_time(by_part[n]))
    ]
    kept.sort(key=lambda n: -scores[n])
    if model.mechanism.chain or model.mechanism.strength_spread:
        # One rule with several size lags must not crowd out the others.
        leading = [*dict.fromkeys(model.rules[n][0][:2] for n in kept)][:FEW_RULES]
        kept = [n for n in kept if model.rules[n][0][:2] in leading]
    return [model.rules[n] for n in sorted(kept[:MOST_RULES])]


def _with_kept_sizes(found: list[RuleHypothesis], margin: float) -> Iterator[RuleHypothesis]:
    """Each rule with another's size regime, which a machine may keep when its rule changes."""
    chain = found[0].history.model.mechanism.chain
    if not chain or chain.keeps_size_lag < RARE:
        return
    least = max([each.size_log_likelihood for each in found]) - margin / 2
    known = {each.traits for each in found}
    likely = [each for each in found if each.size_log_likelihood >= least]
    for before in sorted(likely, key=lambda each: -each.size_log_likelihood):
        for after in found:
            rule = after.rule._replace(size_lag=before.rule.size_lag)
            traits = before.traits._replace(rule=rule)
            if rule.lags and after.traits.kind == traits.kind and traits not in known:
                known.add(traits)
                yield RuleHypothesis(before.history, after.rule, traits, NEVER)
