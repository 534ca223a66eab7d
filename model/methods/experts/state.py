"""What the experts learn."""

from typing import Annotated, NamedTuple

from ...rule import Rule
from ...support.schema import Range
from ...words import rule_in_words
from ..baselines import PayoutCounts

SLOPES = Range(0.5, 1.5)  # Hedge is nearly calibrated; a fit that says otherwise has too few spins


class ExpertsState(NamedTuple):
    """The rules, Hedge's constants and the payout counts that experts shrink to."""

    rules: tuple[Rule, ...]
    learning_rate: Annotated[float, Range(0, 100)]  # η: an expert weighs e^(−η·loss)
    discount: Annotated[float, Range(0, 1)]  # the share of a loss that is left one spin later
    slope: Annotated[float, SLOPES]  # calibration: scales the logit's move from the usual rate
    payouts: PayoutCounts


def describe(state: ExpertsState) -> list[str]:
    """What the state holds, in plain lines."""
    rules = [f"Rule experts follow {rule_in_words(rule)}." for rule in state.rules]
    return [
        *(rules or ["No rule was found, so there are no rule experts."]),
        f"Hedge learns at rate {state.learning_rate:g}."
        f" Each spin discounts earlier losses by {state.discount:g}.",
        f"Calibration scales the move from a type's usual win rate by {state.slope:.2f}.",
    ]
