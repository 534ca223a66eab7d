"""Forecast a kit's split: which parameters to use, and what is doubtful about the result."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from .api import as_params, fit, forecast
from .contest.kit import Kit
from .contest.submission import Forecasts
from .episode import MAX_LAG, UNKNOWN_TYPE, UNSEEN, Episode, total_spins
from .errors import HouseEdgeError, Notice
from .methods.registry import BASELINES, JOINT, Request
from .params import Origin, Params
from .support.workers import SERIAL, Workers, sharing

if TYPE_CHECKING:
    from .inference.posterior import Posterior

FEWEST_WINS = 300  # about half an episode of the contest
FAR_RICHER = 10  # histories with this many times the wins of a thin train split teach far more
MOST_GAPS = 1 / 3  # scattered gaps are legal, but a shuffled file that is cut in half has more


class Prediction(NamedTuple):
    episodes: list[Episode]
    forecasts: Forecasts
    params: Params  # as used; predicting again from these refits nothing
    notice: str | None  # one line on what was done, unless the stored parameters simply applied
    fit: Params | None  # set if the parameters were fitted just now
    doubts: list[str]  # why the forecasts may be bad, a line each; any of them stops `pack`
    posteriors: Sequence["Posterior"] = ()  # by episode; only if asked for, and of the joint model


def predict(
    kit: Kit,
    split: str,
    stored: Params | None,
    *,
    method: Request | None = None,
    refit: bool = True,
    workers: Workers | int = SERIAL,
    posteriors: bool = False,
) -> Prediction:
    """Forecast a split, fitting first unless the stored parameters come from the train split."""
    if not isinstance(kit, Kit):
        raise HouseEdgeError(f"found a {type(kit).__name__} for the kit; use `read_kit(path)`")
    stored = None if stored is None else as_params(stored)
    with sharing(workers) as pool:
        return _predict(kit, split, stored, method, refit, pool, posteriors)


def _predict(
    kit: Kit,
    split: str,
    stored: Params | None,
    method: Request | None,
    refit: bool,
    workers: Workers,
    posteriors: bool,
) -> Prediction:
    try:
        stored = stored.for_method(method) if stored and method else stored
    except HouseEdgeError:
        if not refit:
            raise
        stored = None
    if not (refit or stored):
        raise HouseEdgeError("there are no stored parameters, so a refit is needed")
    # Forecasting train itself must not see its labels, so it is then treated like any histories.
    reads_train = refit and split != "train" and kit.has("train")
    pending = workers.start(kit.episodes, "train", True) if reads_train else list
    episodes = kit.episodes(split)
    train = pending()

    if stored and (not refit or stored.is_fitted_on(train)):
        params, notice = stored, None
    elif _is_usable(train, episodes, method):
        params = fit_split(kit, "train", train, method, workers)
        notice = _fitted(params, stored, "the train split")
    else:
        params, notice = _without_train(kit, split, episodes, stored, method, workers)
    _note_new_types(episodes, params.origin.types if params.origin else _types(train))
    forecasts, found = _infer(episodes, params, workers, posteriors)
    fresh = None if params is stored else params
    return Prediction(
        episodes, forecasts, params, notice, fresh, _cut_short(episodes, split), found
    )


def _infer(
    episodes: list[Episode], params: Params, workers: Workers, posteriors: bool
) -> tuple[Forecasts, list["Posterior"]]:
    """A posterior holds the forecasts, so that no episode is inferred twice."""
    if not posteriors or params.method != JOINT:
        return forecast(episodes, params, workers), []
    from .inference.posterior import posterior

    found = workers.map(partial(posterior, mechanism=params.state), episodes)
    query_ids = [machine.query_id for episode in episodes for machine in episode.machines]
    forecasts = [machine.forecast for each in found for machine in each.machines]
    return Forecasts(zip(query_ids, forecasts, strict=True)), found


def fit_split(
    kit: Kit,
    split: str,
    episodes: Sequence[Episode],
    method: Request | None,
    workers: Workers,
    compare: bool = False,
) -> Params:
    """Fit on the episodes of a kit's split, and record that as the origin."""
    params = fit(episodes, method, workers, compare=compare)
    return params._replace(origin=_origin(kit, split, episodes))


def _origin(kit: Kit, split: str, episodes: Sequence[Episode]) -> Origin:
    size = len(episodes), total_spins(episodes), _types(episodes)
    try:
        metadata = kit.metadata()
    except HouseEdgeError:  # a fit needs only the tables
        return Origin(None, None, "log" if kit.is_log else split, *size, simulated=False)
    return Origin(metadata.round, metadata.season_id, split, *size, metadata.simulated)


def _without_train(
    kit: Kit,
    split: str,
    episodes: list[Episode],
    stored: Params | None,
    method: Request | None,
    workers: Workers,
) -> tuple[Params, str | None]:
    """Fit on the histories, unless they are too thin or the stored fit is of this very kit."""
    if stored:
        ours, theirs = _origin(kit, split, episodes), stored.origin
        same_kit = ours.round and theirs and theirs[:2] == ours[:2]  # the round and the season
        if same_kit or stored.is_fitted_on(episodes):
            return stored, None
        if _wins(episodes) < FEWEST_WINS:
            return stored, "using the stored parameters, as this kit has too few wins to fit on"
    params = fit_split(kit, split, episodes, method, workers)
    source = "the histories to forecast (there is no usable train split)"
    return params, _fitted(params, stored, source)


def _fitted(params: Params, stored: Params | None, source: str) -> str:
    action = "the stored parameters are from another kit; refitted" if stored else "fitted"
    return f"{action} {params.method} in memory, on {source}"


def _is_usable(train: list[Episode], targets: list[Episode], method: Request | None) -> bool:
    """A train split with hardly a win teaches less than far richer histories do."""
    if method in BASELINES:  # the organizers define these by train, whatever it holds
        return any(episode.seen_spins() for episode in train)
    wins = _wins(train)
    return wins >= FEWEST_WINS or wins * FAR_RICHER > _wins(targets)


def _wins(episodes: list[Episode]) -> int:
    return sum(episode.wins() for episode in episodes)


def _types(episodes: Sequence[Episode]) -> tuple[str, ...]:
    return tuple(sorted({machine.kind for episode in episodes for machine in episode.machines}))


def _note_new_types(episodes: list[Episode], known: tuple[str, ...]) -> None:
    if known and (new := [kind for kind in _types(episodes) if kind not in (*known, UNKNOWN_TYPE)]):
        count = sum(machine.kind in new for episode in episodes for machine in episode.machines)
        notice = (
            f"machines of a type that the fit never saw: {count:,} "
            f"({', '.join(map(repr, new)):.200}); it saw {', '.join(map(repr, known)):.200}"
        )
        warnings.warn(notice, Notice, stacklevel=3)


def _cut_short(episodes: list[Episode], split: str) -> list[str]:
    """A doubt if the histories stop before the cutoffs, which the contest's never do."""
    latest = [machine.spins[-MAX_LAG:] for episode in episodes for machine in episode.machines]
    early = [spins for spins in latest if spins and spins[-1] == UNSEEN]
    blank = sum(spins.count(UNSEEN) == len(spins) for spins in early)
    if not blank and len(early) <= MOST_GAPS * len(latest):
        return []
    return [
        f"the {split} history looks cut short: {len(early):,} of {len(latest):,} machines lack "
        f"the spin just before the cutoff, and {blank:,} have none in the last {MAX_LAG} ticks"
    ]
