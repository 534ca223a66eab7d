"""The registry of forecasters. Each is imported only when asked for, to keep start-up short."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from ..episode import Episode, Forecast
from ..errors import HouseEdgeError

JOINT = "joint"
REFERENCE = "pooled"
RIVALS = ("beta_binomial", "experts")
BASELINES = ("global", "context", "empirical", "recent", REFERENCE, "pooled_recent")
METHOD_NAMES = (JOINT, *RIVALS, *BASELINES)


class Method(NamedTuple):
    """A forecaster: two pure functions, and the record that passes between them."""

    fit: Callable[[Sequence[Episode]], Any]
    forecast: Callable[[Episode, Any], list[Forecast]]
    state_type: type
    describe: Callable[[Any], list[str]]  # the state, in a few plain lines


def method(name: str) -> Method:
    """The forecaster called `name`."""
    if name == JOINT:
        from ..inference.posterior import forecast
        from ..mechanism import Mechanism

        return Method(_fit_joint, forecast, Mechanism, _describe_joint)
    if name in RIVALS:
        rival = import_module(f".{name}", __package__)
        return Method(rival.fit, rival.forecast, rival.State, rival.describe)
    if name in BASELINES:
        from . import baselines

        return Method(
            baselines.fit, baselines.FORECASTERS[name], baselines.State, baselines.describe
        )
    raise HouseEdgeError(f"found the method {name!r}, expected one of {', '.join(METHOD_NAMES)}")


def _fit_joint(episodes: Sequence[Episode]) -> Any:
    from ..fitting.search import fit_joint

    return fit_joint(episodes).mechanism


def _describe_joint(mechanism: Any) -> list[str]:
    from ..words import rule_in_words

    return [rule_in_words(rule) for rule, _ in mechanism.rules]
