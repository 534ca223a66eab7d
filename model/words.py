"""A mechanism in plain words, for the fit's summary and the report."""

from collections.abc import Iterator
from math import fsum

from .mechanism import SIZES, Changes, Mechanism
from .rule import Rule, parity
from .support.numerics import normalised
from .win_rule import CONSTANTS, TERMS

MENTIONED = 0.1  # a share of the jumps, or of the machines, that is worth a remark


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def mechanism_in_words(mechanism: Mechanism) -> list[str]:
    """What was found, a short phrase each: the rules, the terms, and the changes."""
    found = [rule_in_words(rule) for rule, _ in mechanism.rules if rule.inputs]
    found += [effect.words for effect in mechanism.effects]
    if mechanism.offset_memory:
        found.append(f"win rates that wander over about {mechanism.offset_memory:,.0f} ticks")
    return [*found, *changes_in_words(mechanism)]


def estimate_in_words(name: str) -> str:
    """
    >>> estimate_in_words("cycle 17"), estimate_in_words("strength")
    ('a cycle of 17 ticks', 'rule strength')
    """
    term, _, setting = name.partition(" ")
    return CONSTANTS[name].words if name in CONSTANTS else TERMS[term].words.format(setting or "?")


def changes_in_words(mechanism: Mechanism) -> Iterator[str]:
    """What a change does to a machine's rule; nothing, if there are none."""
    if chain := mechanism.chain:
        shares, rates = normalised(chain.starts), chain.mean_jumps()
        ways = ("reverse", "change their strength", "give way to another")
        likely = [
            way for way, rate in zip(ways, rates, strict=True) if rate > MENTIONED * fsum(rates)
        ]
        yield f"rules may {' or '.join(likely)}, more than once"
        if (sizes := [size for size, p in zip(SIZES, shares, strict=True) if p > MENTIONED])[2:]:
            low, high = (mechanism.strength * size for size in (sizes[0], sizes[-1]))
            yield f"machines differ in their rules' strength, from about {low:.1f} to {high:.1f}"
    elif mechanism.strength and mechanism.changes.stable < (1 - MENTIONED) * fsum(
        mechanism.changes
    ):
        until = f", for {mechanism.return_after} ticks" if mechanism.return_after else ""
        yield f"rules {level_in_words(mechanism.level_after)}{until}"
    if mechanism.strength_spread:
        yield f"machines differ in their rules' strength, by about {mechanism.strength_spread:.0%}"


def level_in_words(level: float) -> str:
    """What rules do when a change takes m to this level.

    >>> [level_in_words(level) for level in (-1, -0.3, 0.02, 1.5)]
    ['reverse', 'weaken to 30% and reverse', 'fade out', 'strengthen to 150%']
    """
    size = round(abs(level) * 20) / 20  # no fit knows it better than to 5%
    if not size:
        return "fade out"
    steps = [f"{'weaken' if size < 1 else 'strengthen'} to {size:.0%}"] * (size != 1)
    return " and ".join(steps + ["reverse"] * (level < 0)) or "stay as they are"


def conditions_in_words(changes: Changes) -> str:
    """
    >>> conditions_in_words(Changes(0.5, 0.5, 0))
    '50% stable, 50% drift'
    """
    shares = zip(Changes._fields, normalised(changes), strict=True)
    return ", ".join(f"{p:.0%} {name.replace('_', ' ')}" for name, p in shares if p)


def rule_in_words(rule: Rule) -> str:
    """What X follows, whichever sign a machine gives it, and what the size regime follows.

    >>> rule_in_words(parity(1, 3, size_lag=1))
    'lags (1,3): both won or both lost; size lag 1'
    >>> rule_in_words(Rule((2, 4, 7), "+++-+---"))
    'lags (2,4,7): most of them won; no size lag'
    """
    sizes = f"size lag {rule.size_lag}" if rule.size_lag else "no size lag"
    if not rule.lags:
        return f"no rule; {sizes}"
    noun = "lag" if len(rule.lags) == 1 else "lags"
    return f"{noun} ({','.join(map(str, rule.lags))}): {rule_condition(rule)}; {sizes}"


def rule_condition(rule: Rule) -> str:
    """The patterns of wins that the rule sets apart from the others."""
    table, count = rule.table, len(rule.lags)
    sides = [[cell for cell, mark in enumerate(table) if mark == sign] for sign in "+-"]
    if rule.canonical().table == parity(*rule.lags).table:
        return ("it won", "both won or both lost", "an even number won")[count - 1]
    if [0b011, 0b101, 0b110, 0b111] in sides:
        return "most of them won"
    cells = min(sides, key=len)
    if cells in ([0], [len(table) - 1]):
        return f"{'both' if count == 2 else 'all three'} {'won' if cells[0] else 'lost'}"
    return " or ".join(
        "-".join("won" if cell >> k & 1 else "lost" for k in range(count)) for cell in cells
    )
