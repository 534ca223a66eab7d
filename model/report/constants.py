"""A mechanism's numbers as one list, worked out from the declarations in `win_rule.py`."""

from typing import Any, NamedTuple

from ..findings import Estimate
from ..mechanism import Changes, Effect, Mechanism
from ..params import Params
from ..win_rule import CONSTANTS
from ..words import conditions_in_words
from .text import capitalised, number

IN_LOG_ODDS = ("strength", "size_tilt", "hot_effect", "offset_spread")  # as every effect is
SHARES = {
    "changes": "Full histories",
    "short_changes": "Short histories",
    "flip_range": "Changes come at this share of the cutoff",
}


class Fitted(NamedTuple):
    """A constant, the size of an effect, or some shares."""

    name: str  # as `Estimate` has it
    words: str
    symbol: str
    value: Any
    error: float = 0.0  # 0 if there is none
    at_bound: bool = False
    effect: Effect | None = None

    @property
    def is_log_odds(self) -> bool:
        return bool(self.effect) or self.name in IN_LOG_ODDS

    @property
    def text(self) -> str:
        value = self.value
        if isinstance(value, Changes):
            return conditions_in_words(value)
        if isinstance(value, tuple):
            return " to ".join(map(number, value))
        if value is None or (self.is_log_odds and not value):
            return "absent"
        spec = ".2f" if self.is_log_odds else ".3g" if abs(value) < 100 else ",.0f"
        return number(value, spec) + " or beyond" * (self.at_bound and bool(value))


def fitted_values(params: Params) -> list[Fitted]:
    """Those of the joint model, but for any that describe something absent."""
    mechanism: Mechanism = params.state
    joint = params.findings and params.findings.joint
    estimates = {each.name: each for each in (joint.estimates if joint else ())}

    def fitted(name: str, words: str, symbol: str, value: Any) -> Fitted:
        _, _, error, _, at_bound = estimates.get(name, Estimate(name, value))
        error = 0.0 if at_bound else error or 0.0
        return Fitted(name, capitalised(words), symbol, value, error, at_bound)

    strength, *constants = (
        fitted(name, each.words, each.symbol, getattr(mechanism, name))
        for name, each in CONSTANTS.items()
    )
    effects = [
        fitted(each.name, each.words, each.declaration.symbol, each.size)._replace(effect=each)
        for each in mechanism.effects
    ]
    shares = [Fitted(name, words, "", getattr(mechanism, name)) for name, words in SHARES.items()]
    idle = _idle(mechanism)
    return [each for each in (strength, *effects, *constants, *shares) if each.name not in idle]


def _idle(mechanism: Mechanism) -> set[str]:
    may_change = any(mechanism.changes[1:] + mechanism.short_changes[1:])
    flips = mechanism.strength and may_change and not mechanism.chain
    matters = {
        "switch_rate": mechanism.hot_effect,
        "offset_memory": mechanism.offset_spread,
        **dict.fromkeys(("changes", "short_changes"), mechanism.strength),
        **dict.fromkeys(("level_after", "ramp", "flip_range"), flips),
    }
    return {name for name, present in matters.items() if not present}
