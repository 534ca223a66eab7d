"""The terms that add up to a win's log-odds, whichever a mechanism has."""

from typing import NamedTuple

from ..mechanism import Effect, Mechanism
from .constants import ordered_effects
from .markup import Html, card, facts, tag
from .text import number


class Part(NamedTuple):
    """One term of the sum."""

    label: str
    meaning: str
    size: float | None = None  # its coefficient, if it has one


def parts(mechanism: Mechanism) -> dict[str, Part]:
    """By the names that a posterior gives them."""
    rule = "the ±1 of the machine's own rule, times its sign"
    hot = "+1 or −1: a hot or cold spell, shared by the machines"
    offset = f"the machine's own luck, with spread {mechanism.offset_spread:.2f}"
    offset += ", which wanders" * mechanism.has("offset_memory")
    found = {
        "base": Part("base", "set by the machine's payout profile, below"),
        "rule": mechanism.has("strength") and Part("rule", rule, mechanism.strength),
        **{
            each.name: Part(_label(each), each.words, each.size)
            for each in ordered_effects(mechanism)
        },
        "hot": mechanism.has("hot_effect") and Part("hot", hot, mechanism.hot_effect),
        "offset": mechanism.has("offset_spread") and Part("offset", offset),
    }
    return {name: part for name, part in found.items() if isinstance(part, Part)}


def _label(effect: Effect) -> str:
    """
    >>> _label(Effect("own_win", 2, (1,))), _label(Effect("type_strength", "steady", (1,)))
    ('own win(2)', 'rule')
    """
    if effect.declaration.scales_rule:
        return "rule"
    return effect.term.replace("_", " ") + f"({effect.setting})" * (effect.setting is not None)


def equation_card(mechanism: Mechanism) -> Html:
    def written(place: int, part: Part) -> list[str]:
        sign = "" if not place else "− " if (part.size or 0) < 0 else "+ "
        size = [tag("b", number(abs(part.size))), " "] if part.size is not None else []
        return [sign, *size, part.label]

    terms = [(written(n, part), part.meaning) for n, part in enumerate(parts(mechanism).values())]
    caption = (
        "These terms add up to its log-odds: 0 is an even chance, +2 is 88% and −2 is 12%. "
        "A machine's signal is a label of −1, 0 or +1. Its peers are the rest of its episode, "
        "and their share counts from a half."
    )
    return card("The chance of a win", caption, facts("equation", terms), wide=True)
