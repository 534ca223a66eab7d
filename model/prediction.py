"""Forecast a kit's split, and say what is doubtful about the result."""

from collections.abc import Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .api import as_params, forecast
from .contest.kit import Kit
from .contest.submission import Forecasts
from .episode import MAX_LAG, UNSEEN, Episode
from .errors import HouseEdgeError
from .findings import Verdict
from .methods.registry import JOINT, Request
from .param_choice import Choice, choose, for_mixed_kit
from .params import Params
from .support.workers import SERIAL, Workers, sharing

if TYPE_CHECKING:
    from .inference.posterior import Posterior

MOST_GAPS = 1 / 3  # scattered gaps are legal, but a shuffled file that is cut in half has more


class Prediction(SimpleNamespace):  # dataclasses are slow to import
    """Iterating gives a row for each query."""

    episodes: list[Episode]
    forecasts: Forecasts
    params: Params  # as used; predicting again from these refits nothing
    notice: str | None  # one line on what was done, unless the stored parameters simply applied
    fit: Params | None  # set if the parameters were fitted just now
    doubts: list[str]  # why the forecasts may be bad, a line each; any of them stops `pack`
    posteriors: Sequence["Posterior"]  # by episode; only if asked for, and of the joint model
    verdict: Verdict | None  # on these histories; only if inference gave cause for doubt

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.forecasts.rows())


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
        choice = choose(kit, split, stored, method, refit, pool)
        doubts = _cut_short(choice.episodes, split)
        forecasts, found, verdict = _infer(choice, pool, posteriors)
        if refit and verdict and (own := for_mixed_kit(kit, split, choice, verdict, method, pool)):
            doubts.append(_mixed(split, verdict))
            choice = own
            forecasts, found, verdict = _infer(choice, pool, posteriors)
    episodes, _, params, notice = choice
    fresh = None if stored and params.findings is stored.findings else params  # a fit has its own
    return Prediction(
        episodes=episodes,
        forecasts=forecasts,
        params=params,
        notice=notice,
        fit=fresh,
        doubts=doubts,
        posteriors=found,
        verdict=verdict,
    )


def _infer(
    choice: Choice, workers: Workers, posteriors: bool
) -> tuple[Forecasts, list["Posterior"], Verdict | None]:
    episodes, _, params, _ = choice
    if params.method != JOINT:
        return forecast(episodes, params, workers), [], None
    from .diagnostics.screen import screened_forecasts

    forecasts, found, verdict = screened_forecasts(params.state, episodes, posteriors, workers)
    query_ids = [machine.query_id for episode in episodes for machine in episode.machines]
    return Forecasts(zip(query_ids, chain(*forecasts), strict=True)), found, verdict


def _mixed(split: str, verdict: Verdict) -> str:
    return (
        f"the train and {split} splits may be from different rounds, whose kits both unpack to "
        f"public/: the fit on train explains train, but would lose about {verdict.points:.0f} of "
        f"60 points on {split}, where {verdict.findings[0].words}"
    )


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
