"""A mechanism's numbers as one list, worked out from the declarations in `win_rule.py`."""

from typing import Any, NamedTuple

from ..findings import Estimate
from ..mechanism import Changes, Effect, Mechanism
from ..params import Params
from ..support.numerics import normalised
from ..win_rule import CONSTANTS, TERMS
from .chain import named_conditions
from .text import capitalised, number

IN_LOG_ODDS = ("strength", "size_tilt", "hot_effect", "offset_spread")  # as every effect is
PRIORS = {
    "changes": "Episodes with a full history",
    "short_changes": "Episodes with a short history",
}


class ShownConstant(NamedTuple):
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
        if isinstance(value, dict):
            return ", ".join(f"{p:.0%} {name.replace('_', ' ')}" for name, p in value.items() if p)
        if isinstance(value, tuple):
            return " to ".join(map(number, value))
        if value is None or (self.is_log_odds and not value):
            return "absent"
        spec = ".2f" if self.is_log_odds else ".3g" if abs(value) < 100 else ",.0f"
        return number(value, spec) + " or beyond" * (self.at_bound and bool(value))


def fitted_values(params: Params) -> list[ShownConstant]:
    """Those of the joint model, but for any that describe something absent."""
    mechanism: Mechanism = params.state
    joint = params.findings and params.findings.joint
    estimates = {each.name: each for each in (joint.estimates if joint else ())}

    def fitted(name: str, words: str, symbol: str, value: Any) -> ShownConstant:
        _, _, error, _, at_bound = estimates.get(name, Estimate(name, value))
        error = 0.0 if at_bound else error or 0.0
        return ShownConstant(name, capitalised(words), symbol, value, error, at_bound)

    strength, *constants = (
        fitted(name, each.words, each.symbol, getattr(mechanism, name))
        for name, each in CONSTANTS.items()
    )
    effects = [
        fitted(each.name, each.words, each.declaration.symbol, each.size)._replace(effect=each)
        for each in ordered_effects(mechanism)
    ]
    for name, words in PRIORS.items():
        prior = Changes(*normalised(getattr(mechanism, name)))
        constants.append(fitted(name, words, "", named_conditions(mechanism, prior)))
    when = fitted(
        "flip_range", "a change's time, as a share of the cutoff", "", mechanism.flip_range
    )
    idle = _idle(mechanism)
    return [each for each in (strength, *effects, *constants, when) if each.name not in idle]


def ordered_effects(mechanism: Mechanism) -> list[Effect]:
    """As declared, but first those that belong with the rule."""
    names = [*TERMS]
    return sorted(
        mechanism.effects, key=lambda e: (not e.declaration.scales_rule, names.index(e.term))
    )


def _idle(mechanism: Mechanism) -> set[str]:
    may_change = any(mechanism.changes[1:] + mechanism.short_changes[1:])
    flips = mechanism.strength and may_change and not mechanism.chain
    matters = {
        "switch_rate": mechanism.hot_effect,
        "offset_memory": mechanism.offset_spread,
        "strength_spread": mechanism.strength and not mechanism.chain,
        **dict.fromkeys(PRIORS, mechanism.strength),
        **dict.fromkeys(("level_after", "ramp", "flip_range"), flips),
    }
    return {name for name, present in matters.items() if not present}
