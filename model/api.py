"""Fitting and forecasting, as the commands do them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from .contest.kit import Kit
from .episode import LOSS, Episode, Forecast
from .errors import HouseEdgeError
from .methods import registry as methods
from .params import Params, split_digest
from .support.workers import SERIAL, Workers

FEWEST_WINS = 300  # about half an episode of the contest
FAR_RICHER = 10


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
    has_train = _is_usable(train, episodes, method)
    sources = [train] if has_train else [episodes, train]

    if stored and (not refit or stored.digest in map(split_digest, sources)):
        params, fresh, notice = stored, None, None
    else:
        from .methods import stale

        params, fresh, notice = (
            stale.settle_with_train(stored, train, episodes, method, workers)
            if has_train
            else stale.settle_without_train(stored, episodes, method, workers)
        )
    forecasts = forecast(episodes, params, workers)
    return Prediction(episodes, forecasts, params, notice, fresh, has_train)


def _is_usable(train: list[Episode], targets: list[Episode], method: str | None) -> bool:
    """A train split with hardly a win teaches less than far richer histories do."""
    if method in methods.BASELINES:  # the organizers define these by train, whatever it holds
        return any(episode.seen_spins() for episode in train)
    wins = _wins(train)
    return wins >= FEWEST_WINS or wins * FAR_RICHER > _wins(targets)


def _wins(episodes: list[Episode]) -> int:
    return sum(e.seen_spins() - sum(m.spins.count(LOSS) for m in e.machines) for e in episodes)


def _forecast_episode(method: str, state: object, episode: Episode) -> list[Forecast]:
    return methods.method(method).forecast(episode, state)
