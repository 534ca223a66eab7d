"""What a fit chooses rather than measures, and the penalty, in nats, that each choice must earn."""

from collections.abc import Collection
from math import comb, fsum, log

from ..episode import MAX_LAG
from ..mechanism import Effect, Mechanism, RuleShare
from ..rule import MAX_REACH, Rule
from ..win_rule import CONSTANTS, TERM_PENALTY, Search, Term

NO_RULE = Rule()
TABLES = (1, 1, 5, 109)  # of each number of lags, that depend on all of them, up to their sign
RULE_PENALTY = 6.0  # besides naming itself: odds of 400 to 1 against any further rule
VARIANT_PENALTY = 0.5  # for one more size lag, where machines evidently draw their own
RANGE_PENALTY = 5.0  # for the two ends of the range of flip times
RETURN_PENALTY = 12.0  # as for a term, at one of a few hundred settings
CHAIN_PENALTY = 60.0  # its 30 constants each gain half a nat by chance, and four times that is safe
SETTINGS = {
    Search.LAGS: MAX_REACH,
    Search.PERIODS: 500,
    Search.TYPES: 3,
}  # about how many are tried
# With fewer machines than this, a hidden term of the contest's size may not earn its whole penalty.
HIDDEN_TERMS, AMPLE_MACHINES = ("hot_effect", "offset_spread"), 400


def rule_penalty(rule: Rule, others: Collection[Rule]) -> float:
    """More where there are more like it to try."""
    if sum(other[:2] == rule[:2] and other.size_lag is not None for other in others) >= 3:
        return VARIANT_PENALTY
    reach, count = MAX_LAG if rule.reach <= MAX_LAG else MAX_REACH, len(rule.lags)
    return RULE_PENALTY + log(comb(reach, count) * TABLES[count] * (reach if rule.size_lag else 1))


def term_penalty(term: Term, others: Collection[Effect] = ()) -> float:
    """A term that is expected, and so comes cheap, is expected only once."""
    is_repeated = any(other.term == term.name for other in others)
    nats = max(term.penalty, TERM_PENALTY) if is_repeated else term.penalty
    settings = term.settings
    return nats + log(SETTINGS[settings] if isinstance(settings, Search) else len(settings))


def constant_penalty(name: str, machines: int) -> float:
    share = min(machines / AMPLE_MACHINES, 1) if name in HIDDEN_TERMS else 1
    return share * (CONSTANTS[name].penalty or 0.0)


def total_penalty(mechanism: Mechanism, machines: int) -> float:
    """What the objective charges a fit on so many machines."""
    rules = [rule for rule, _ in mechanism.rules if rule != NO_RULE]
    nats = [rule_penalty(rule, rules[:n]) for n, rule in enumerate(rules)]
    effects = mechanism.effects
    nats += [term_penalty(effect.declaration, effects[:n]) for n, effect in enumerate(effects)]
    nats += [constant_penalty(name, machines) for name in CONSTANTS if mechanism.has(name)]
    return fsum(
        [
            *nats,
            CHAIN_PENALTY * bool(mechanism.chain),
            RETURN_PENALTY * bool(mechanism.return_after),
            RANGE_PENALTY * (mechanism.flip_range != (0, 1)),
        ]
    )


def structure(mechanism: Mechanism) -> object:
    """Equal for two mechanisms that differ only in what is measured."""
    constants = [name for name, each in CONSTANTS.items() if each.penalty and mechanism.has(name)]
    rules, effects = [rule for rule, _ in mechanism.rules], [e.name for e in mechanism.effects]
    return constants, rules, effects, bool(mechanism.chain)


def tidied(mechanism: Mechanism) -> Mechanism:
    """Without whatever has no effect: rules of no strength, flips of no rule, and so on."""
    shares: dict[Rule, float] = {}
    for rule, share in mechanism.rules:
        rule = rule if mechanism.strength else NO_RULE._replace(size_lag=rule.size_lag)
        rule = rule if mechanism.size_tilt else rule._replace(size_lag=None)
        shares[rule] = shares.get(rule, 0.0) + share
    has_rules = any(rule.lags for rule in shares)
    is_needed = {
        "size_tilt": any(rule.size_lag for rule in shares),
        "switch_rate": mechanism.hot_effect,
        "offset_memory": mechanism.offset_spread,
        **dict.fromkeys(("strength", "changes", "short_changes", "chain"), has_rules),
        **dict.fromkeys(
            ("strength_spread", "level_after", "ramp", "flip_range", "return_after"),
            has_rules and not mechanism.chain,
        ),
    }
    order = sorted(shares, key=lambda rule: (not rule.lags, *rule[:2], rule.size_lag or 0))
    return mechanism._replace(
        rules=tuple(RuleShare(rule, shares[rule]) for rule in order),
        effects=tuple(e for e in mechanism.effects if has_rules or not e.declaration.scales_rule),
        **{
            name: Mechanism._field_defaults[name]
            for name, needed in is_needed.items()
            if not needed
        },
    )
