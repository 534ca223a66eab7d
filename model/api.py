"""Fitting and forecasting, as the commands do them."""

from collections.abc import Sequence
from functools import partial

from .episode import Episode, Forecast
from .methods import registry as methods
from .params import Params
from .support.workers import SERIAL, Workers


def fit(
    episodes: Sequence[Episode], method: str | None = None, workers: Workers = SERIAL
) -> Params:
    """Fit `method`, or the one that forecasts held-out spins best."""
    from .methods import choice as choose  # most forecasts need none of the learning code

    return choose.fit(episodes, method, workers)


def forecast(
    episodes: Sequence[Episode], params: Params, workers: Workers = SERIAL
) -> dict[str, Forecast]:
    """The probabilities of the payouts 0, 1, 2, 5 and 20 on each machine's next spin."""
    forecasts = workers.map(partial(_forecast_episode, params.method, params.state), episodes)
    return {
        machine.query_id: own
        for episode, found in zip(episodes, forecasts, strict=True)
        for machine, own in zip(episode.machines, found, strict=True)
    }


def _forecast_episode(method: str, state: object, episode: Episode) -> list[Forecast]:
    return methods.method(method).forecast(episode, state)
