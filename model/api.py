"""Fitting and forecasting, as the commands do them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .contest.submission import Forecasts
from .episode import Episode, split_digest
from .errors import HouseEdgeError
from .methods.registry import Request
from .params import Params, as_stored, from_document
from .support.workers import SERIAL, Workers, sharing

if TYPE_CHECKING:
    from .diagnosis import Diagnosis


def fit(
    episodes: Iterable[Episode],
    method: Request | None = None,
    workers: Workers | int = SERIAL,
    *,
    compare: bool = True,
) -> Params:
    """Fit `method`, or the best one. A user's own is also compared with the joint model."""
    from .methods import choice  # most forecasts need no learning code

    episodes = as_episodes(episodes)
    with sharing(workers) as pool:
        (name, state, file), findings = choice.fit(episodes, method, pool, compare)
    return as_stored(Params(name, state, split_digest(episodes), findings, file=file))


def forecast(
    episodes: Iterable[Episode], params: Params, workers: Workers | int = SERIAL
) -> Forecasts:
    """The probabilities of the payouts 0, 1, 2, 5 and 20 on each machine's next spin."""
    episodes, fitted = as_episodes(episodes), as_params(params).fitted
    with sharing(workers) as pool:
        return Forecasts.of(episodes, pool.map(fitted.forecast, episodes))


def diagnose(
    episodes: Iterable[Episode], params: Params, workers: Workers | int = SERIAL
) -> "Diagnosis":
    """Whether the parameters explain these histories, and what they miss. It needs no answers."""
    from .diagnosis import diagnosis

    with sharing(workers) as pool:
        return diagnosis(as_episodes(episodes), as_params(params).fitted, pool)


def explain(
    episodes: Iterable[Episode],
    params: Params,
    workers: Workers | int = SERIAL,
    *,
    by: str = "machine",
) -> list[dict[str, Any]]:
    """What was inferred, as flat rows: one for each machine or, `by="tick"`, each of its ticks."""
    from .explanation import rows

    with sharing(workers) as pool:
        return rows(as_episodes(episodes), as_params(params).fitted, by, pool)


def as_episodes(given: Any) -> list[Episode]:
    """A caller's episodes, or single episode, as a list."""
    is_many = isinstance(given, Iterable) and not isinstance(given, Episode)
    items = list(given) if is_many else [given]
    if not all(isinstance(item, Episode) for item in items):
        raise HouseEdgeError(
            f"found a {type(given).__name__} that does not hold episodes; get those from "
            "`read_tables(history, queries)` or `read_kit(path).episodes(split)`"
        )
    return items


def as_params(given: object) -> Params:
    """A caller's parameters, checked. They may be JSON data, as in the state of a user's method."""
    if isinstance(given, dict) and "format_version" in given:
        return from_document(given, "the parameters")
    if not isinstance(given, Params):
        raise HouseEdgeError(
            f"found a {type(given).__name__} for the parameters; "
            "get those from `fit(episodes)` or `read_params(path)`"
        )
    return given
