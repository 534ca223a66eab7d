"""Rules and constants in plain words, for the fit's account and the report."""

from .rule import Rule, parity

CONSTANT_NAMES = {
    "strength": "rule strength",
    "size_tilt": "size tilt",
    "signal_effect": "signal effect",
    "hot_effect": "hot/cold effect",
    "switch_rate": "hot/cold switch rate",
    "peer_effect": "peer effect",
    "peer_lag": "peer lag",
    "offset_spread": "offset spread",
    "offset_memory": "offset memory, ticks",
    "ramp": "ramp, ticks",
    "flip_range": "flip times, as shares of the cutoff",
    "changes": "full histories",
    "short_changes": "short histories",
}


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
