"""Fitting and forecasting, as the commands do them."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from .episode import Episode, Forecast, split_digest
from .errors import HouseEdgeError
from .methods import registry as methods
from .params import Params
from .support.workers import SERIAL, Workers, sharing

if TYPE_CHECKING:
    from .diagnostics.diagnosis import Diagnosis


def fit(
    episodes: Iterable[Episode], method: str | None = None, workers: Workers | int = SERIAL
) -> Params:
    """Fit `method`, or the one that forecasts held-out spins best."""
    from .fitting.latent_types import with_latent_types  # most forecasts need no learning code
    from .methods import choice

    given = as_episodes(episodes)
    # Only the joint model can weigh the inferred types for a machine that has none.
    typed = with_latent_types(given) if method in (None, methods.JOINT) else given
    with sharing(workers) as pool:
        params = choice.fit(typed, method, pool)
        if typed == given:
            return params
        if params.method != methods.JOINT:
            # Its forecasts will lack the inferred types, so it must win without them too.
            if (plain := choice.fit(given, None, pool)).method != methods.JOINT:
                return plain
            params = choice.fit(typed, methods.JOINT, pool)
    return params._replace(digest=split_digest(given))


def forecast(
    episodes: Iterable[Episode], params: Params, workers: Workers | int = SERIAL
) -> dict[str, Forecast]:
    """The probabilities of the payouts 0, 1, 2, 5 and 20 on each machine's next spin."""
    episodes, params = as_episodes(episodes), as_params(params)
    query_ids = Counter(machine.query_id for episode in episodes for machine in episode.machines)
    for query_id, count in query_ids.items():
        if count > 1:
            raise HouseEdgeError(
                f"{count} machines share the query ID {query_id!r}, expected one each; "
                "give them IDs of their own, or forecast their episodes in separate calls"
            )
    with sharing(workers) as pool:
        forecasts = pool.map(partial(_forecast_episode, params.method, params.state), episodes)
    return {
        machine.query_id: own
        for episode, found in zip(episodes, forecasts, strict=True)
        for machine, own in zip(episode.machines, found, strict=True)
    }


def diagnose(
    episodes: Iterable[Episode], params: Params, workers: Workers | int = SERIAL
) -> "Diagnosis":
    """Whether the parameters explain these histories, and what they miss. It needs no answers."""
    from .diagnostics.diagnosis import diagnosis

    with sharing(workers) as pool:
        return diagnosis(as_episodes(episodes), as_params(params), pool)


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
    """A caller's parameters, checked."""
    if not isinstance(given, Params):
        raise HouseEdgeError(
            f"found a {type(given).__name__} for the parameters; "
            "get those from `fit(episodes)` or `read_params(path)`"
        )
    return given


def _forecast_episode(method: str, state: object, episode: Episode) -> list[Forecast]:
    return methods.method(method).forecast(episode, state)
