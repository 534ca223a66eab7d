"""What the experts learn."""

from typing import Annotated, NamedTuple

from ...support.schema import Range
from .. import baselines
from ..mining import Pattern

SLOPES = Range(0.5, 1.5)


class State(NamedTuple):
    """The mined patterns, Hedge's constants and the payout counts that experts shrink to."""

    patterns: tuple[Pattern, ...]
    learning_rate: Annotated[float, Range(0, 100)]  # η: an expert weighs e^(−η·loss)
    discount: Annotated[float, Range(0, 1)]  # the share of a loss that is left one spin later
    slope: Annotated[float, SLOPES]  # calibration: scales the logit's move from the usual rate
    payouts: baselines.State


def describe(state: State) -> list[str]:
    """What the state holds, in plain lines."""
    mined = [f"Pattern experts follow {pattern.words()}." for pattern in state.patterns]
    return [
        *(mined or ["No lag pattern was found, so there are no pattern experts."]),
        f"Hedge learns at rate {state.learning_rate:g}."
        f" Each spin discounts earlier losses by {state.discount:g}.",
        f"Calibration scales the move from a type's usual win rate by {state.slope:.2f}.",
    ]
