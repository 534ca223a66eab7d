"""The registry of forecasters. Each is imported only when asked for, to keep start-up short."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from os import PathLike
from typing import Any, NamedTuple

from ..episode import Episode, Forecast
from ..errors import HouseEdgeError
from ..findings import JointFindings
from ..support.workers import Workers
from . import own
from .own import OwnMethod

JOINT = "joint"
REFERENCE = "pooled"
RIVALS = ("beta_binomial", "experts")
BASELINES = ("global", "context", "empirical", "recent", REFERENCE, "pooled_recent")

Request = str | PathLike[str]  # as users give a method: a name, or the path of their own file
Fit = Callable[[Sequence[Episode], Workers], tuple[Any, JointFindings | None]]


class Method(NamedTuple):
    """A forecaster: two pure functions, and the record that passes between them."""

    fit: Fit  # gives the state, and any findings
    forecast: Callable[[Episode, Any], list[Forecast]]
    state_type: Any
    describe: Callable[[Any], list[str]]  # the state, in a few plain lines


class Fitted(NamedTuple):
    """A method with its state: all that a worker needs to forecast."""

    method: str
    state: Any
    file: OwnMethod | None = None

    def forecast(self, episode: Episode) -> list[Forecast]:
        return method(self.method, self.file).forecast(episode, self.state)


def _plain(fit: Callable[[Sequence[Episode]], Any]) -> Fit:
    """For a fit that works in one process, and has nothing to tell but its state."""
    return lambda episodes, _: (fit(episodes), None)


def _joint() -> Method:
    from . import joint

    return Method(joint.fit, joint.forecast, joint.Mechanism, joint.describe)


def _rival(name: str) -> Method:
    rival = import_module(f".{name}", __package__)
    return Method(_plain(rival.fit), rival.forecast, rival.STATE_TYPE, rival.describe)


def _baseline(name: str) -> Method:
    from .baselines import FORECASTERS, PayoutCounts, describe, fit

    return Method(_plain(fit), FORECASTERS[name], PayoutCounts, describe)


LOADERS: dict[str, Callable[[], Method]] = {
    JOINT: _joint,
    **{name: partial(_rival, name) for name in RIVALS},
    **{name: partial(_baseline, name) for name in BASELINES},
}
METHOD_NAMES = tuple(LOADERS)


def method(name: str, file: OwnMethod | None = None) -> Method:
    """The forecaster called `name`. A user's own can run only with the `file` that they named."""
    if name in LOADERS:
        return LOADERS[name]()
    file = file or OwnMethod(name)
    return Method(_plain(file.fit), file.forecast, Any, own.describe)


def fitted(
    name: str, file: OwnMethod | None, episodes: Sequence[Episode], workers: Workers
) -> tuple[Fitted, JointFindings | None]:
    state, findings = method(name, file).fit(episodes, workers)
    return Fitted(name, state, file), findings


def check_name(name: str, error: type[Exception] = HouseEdgeError) -> str:
    """The name, if a method can have it."""
    if name not in LOADERS and not name.lower().endswith(own.SUFFIX):
        raise error(
            f"found the method {name!r}, expected one of {', '.join(METHOD_NAMES)}, "
            f"or the path of your own {own.SUFFIX} file"
        )
    return name


def requested(request: Request) -> tuple[str, OwnMethod | None]:
    """The name of the method that a user asks for and, if it is their own, its file."""
    name = check_name(str(request))
    file = None if name in LOADERS else OwnMethod.read(name)
    return file.name if file else name, file
