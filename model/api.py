"""Fitting and forecasting, as the commands do them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from . import methods
from .contest.kit import Kit
from .episode import Episode, Forecast
from .errors import HouseEdgeError
from .params import Params, split_digest
from .workers import SERIAL, Workers


class Prediction(NamedTuple):
    episodes: list[Episode]
    forecasts: dict[str, Forecast]  # by query ID
    params: Params  # as used; predicting again from these refits nothing
    notice: str | None  # one line on what was done, unless the stored parameters simply applied
    fit: Params | None  # set if the parameters were fitted just now
    has_train: bool  # whether the kit has a train split that a fit may use


def fit(
    episodes: Sequence[Episode], method: str | None = None, workers: Workers = SERIAL
) -> Params:
    """Fit `method`, or the one that forecasts held-out spins best."""
    from .learn import choose  # most forecasts need none of the learning code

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


def predict(
    kit: Kit,
    split: str,
    stored: Params | None,
    *,
    method: str | None = None,
    refit: bool = True,
    workers: Workers = SERIAL,
) -> Prediction:
    """Forecast a split, refitting first if the stored parameters are not this kit's."""
    if stored and method not in (None, stored.method):
        if not refit:
            raise HouseEdgeError(
                f"the stored parameters are for {stored.method}, not {method}; "
                f"allow a refit, or give parameters fitted for {method}"
            )
        stored = None
    if not (refit or stored):
        raise HouseEdgeError("there are no stored parameters, so a refit is needed")
    # Forecasting train itself must not see its labels, so it is then treated like any histories.
    reads_train = refit and split != "train" and kit.has("train")
    pending = workers.start(kit.episodes, "train", True) if reads_train else list
    episodes = kit.episodes(split)
    train = pending()
    has_train = any(episode.seen_spins() for episode in train)

    if stored and not (refit and stored.digest != split_digest(train if has_train else episodes)):
        params, fresh, notice = stored, None, None
    else:
        from .learn import stale

        if has_train:
            params, fresh, notice = stale.settle_with_train(
                stored, train, episodes, method, workers
            )
        else:
            params, fresh, notice = stale.settle_without_train(stored, episodes, method, workers)
    return Prediction(
        episodes, forecast(episodes, params, workers), params, notice, fresh, has_train
    )


def _forecast_episode(method: str, state: object, episode: Episode) -> list[Forecast]:
    return methods.method(method).forecast(episode, state)
