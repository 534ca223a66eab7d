"""Numbers and names, as the page writes them."""

from ..rule import Rule
from ..words import rule_condition


def number(value: float, spec: str = ".2f") -> str:
    """A number with a true minus sign, and never a negative zero.

    >>> number(-0.5), number(-0.001), number(0.5, "+.1f")
    ('−0.50', '0.00', '+0.5')
    """
    sign = "+" if spec.startswith("+") else ""
    return format(value, f"{sign}z{spec.removeprefix('+')}").replace("-", "−")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def condition_name(condition: str) -> str:
    return capitalised(condition.replace("_", " "))


def rule_name(rule: Rule) -> str:
    """A short label.

    >>> rule_name(Rule((1, 3), "+--+")), rule_name(Rule((2,), "+-")), rule_name(Rule())
    ('Lags 1 and 3', 'Lag 2', 'No rule')
    """
    return f"Lag{'s' * (len(rule.lags) > 1)} {_listed(rule.lags)}" if rule.lags else "No rule"


def rule_sentences(rule: Rule) -> str:
    """The rule, for a reader who has not met the model.

    >>> rule_sentences(Rule((1, 3), "+--+"))
    'Look 1 and 3 ticks back: the odds of a win swing on whether both won or both lost.'
    >>> rule_sentences(Rule((1, 3), "-+--"))
    'Look 1 and 3 ticks back: the odds of a win swing on whether they went won-lost.'
    """
    wins = "Earlier wins do not matter."
    if rule.lags:
        test = rule_condition(rule)
        test = f"they went {test}" if "-" in test else test
        wins = f"Look {_ago(*rule.lags)}: the odds of a win swing on whether {test}."
    sizes = f" A win's size follows the payout {_ago(rule.size_lag)}." if rule.size_lag else ""
    return wins + sizes


def rule_patterns(rule: Rule) -> dict[str, int]:
    """The rule's value after each pattern of Wins and Losses, in the order of its lags.

    >>> rule_patterns(Rule((1, 3), "-+--"))
    {'WW': -1, 'LW': -1, 'WL': 1, 'LL': -1}
    """
    return {
        "".join("LW"[cell >> k & 1] for k in range(len(rule.lags))): rule.value(cell)
        for cell in reversed(range(len(rule.table)))
    }


def _ago(*lags: int) -> str:
    return f"{_listed(lags)} tick{'s' * (lags != (1,))} back"


def _listed(lags: tuple[int, ...]) -> str:
    *first, last = map(str, lags)
    return f"{', '.join(first)} and {last}" if first else last
