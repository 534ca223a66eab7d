"""Which parameters to use for a kit's split. docs/parameters.md has the cases in a table."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

from .api import fit
from .contest.kit import Kit
from .episode import UNKNOWN_TYPE, Episode, total_spins
from .errors import HouseEdgeError, Notice
from .findings import FITS, TOO_LITTLE_DATA, Verdict
from .methods.registry import BASELINES, JOINT, Request
from .params import Origin, Params
from .support.workers import Workers

FEWEST_WINS = 300  # about half an episode of the contest
FAR_RICHER = 10  # histories with this many times the wins of a thin train split teach far more
BADLY = 5.0  # points at stake: more than a fit on a few episodes loses by chance
FAR_WORSE = 3  # times the points at stake: more than two splits of one world differ by
ON_HISTORIES = "on the histories to forecast"
KEPT_BY_VERDICT = {
    FITS: "which fit these histories",
    TOO_LITTLE_DATA: "as these few spins do not contradict them",
}


class Choice(NamedTuple):
    """A kit's split, and the parameters for it."""

    kit: Kit
    split: str
    episodes: list[Episode]  # of the split
    train: list[Episode]  # with its labels; empty, unless a fit may use it
    params: Params
    notice: str | None  # one line on what was done, unless the stored parameters simply apply


def choose(
    kit: Kit,
    split: str,
    stored: Params | None,
    method: Request | None,
    refit: bool,
    workers: Workers,
) -> Choice:
    """Read a split, and fit unless the stored parameters come from the train split."""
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

    action = "the stored parameters are from another kit; refitted" if stored else "fitted"
    if stored and (not refit or stored.is_fitted_on(train)):
        params, notice = stored, None
    elif _is_usable(train, episodes, method):
        params = fit_split(kit, "train", train, method, workers)
        notice = f"{action} {params.method} in memory, on the train split"
    elif stored and _is_from(stored, _origin(kit, split, episodes), episodes):
        params, notice = stored, None
    elif stored and (reason := _reason_to_keep(stored, episodes, workers)):
        params, notice = stored, f"using the stored parameters, {reason}"
    else:
        params = fit_split(kit, split, episodes, method, workers)
        notice = (
            f"{action} {params.method} in memory, {ON_HISTORIES} (there is no usable train split)"
        )
    _note_new_types(episodes, params.origin.types if params.origin else _types(train))
    return Choice(kit, split, episodes, train, params, notice)


def for_mixed_kit(
    choice: Choice, verdict: Verdict, method: Request | None, workers: Workers
) -> Choice | None:
    """A fit on the histories, if the chosen one has this bad verdict only because train differs."""
    kit, split, episodes, train, params, _ = choice
    if verdict.points < BADLY or params.is_fitted_on(episodes):
        return None
    at_home = params.verdict or _examined(params, train, workers)
    if at_home.verdict == TOO_LITTLE_DATA or FAR_WORSE * at_home.points > verdict.points:
        return None
    params = fit_split(kit, split, episodes, method, workers)
    if not params.verdict or FAR_WORSE * params.verdict.points > verdict.points:
        return None
    return choice._replace(
        params=params, notice=f"refitted {params.method} in memory, {ON_HISTORIES}"
    )


def _examined(params: Params, episodes: list[Episode], workers: Workers) -> Verdict:
    from .diagnostics.verdict import examine  # most forecasts need no learning code

    return examine(params.state, episodes, workers)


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


def _is_from(stored: Params, ours: Origin, episodes: list[Episode]) -> bool:
    """Whether a fit is from this round and season, or from these histories."""
    same_kit = ours.round and stored.origin and stored.origin[:2] == ours[:2]
    return bool(same_kit or stored.is_fitted_on(episodes))


def _reason_to_keep(stored: Params, episodes: list[Episode], workers: Workers) -> str | None:
    """Why another kit's parameters are better than a fit on these histories, if they are."""
    if stored.method == JOINT:
        return KEPT_BY_VERDICT.get(_examined(stored, episodes, workers).verdict)
    return "as this kit has too few wins to fit on" if _wins(episodes) < FEWEST_WINS else None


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
