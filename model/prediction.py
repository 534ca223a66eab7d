"""Forecast a kit's split, and say what is doubtful about the result."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from .api import as_params, forecast
from .contest.kit import Kit
from .contest.submission import Forecasts
from .diagnostics.screen import screened_forecasts
from .episode import MAX_LAG, UNSEEN, Episode
from .errors import HouseEdgeError
from .findings import Verdict
from .inference.posterior import Posterior
from .methods.registry import JOINT, Request
from .param_choice import Choice, choose, for_mixed_kit
from .params import Params
from .support.workers import SERIAL, Workers, sharing

MOST_GAPS = 1 / 3  # scattered gaps are legal, but a shuffled file that is cut in half has more


class Prediction(SimpleNamespace):  # dataclasses are slow to import
    """Iterating gives a row for each query."""

    kit: Kit
    split: str
    episodes: list[Episode]
    train: list[Episode]  # with its labels; empty if it was not read
    forecasts: Forecasts
    params: Params  # as used; predicting again from these refits nothing
    notice: str | None  # one line on what was done, unless the stored parameters simply applied
    stored: Params | None  # as given
    fit: Params | None  # set if the parameters were fitted just now
    doubts: list[str]  # why the forecasts may be bad, a line each; any of them stops `pack`
    posteriors: Sequence[Posterior]  # by episode; only if asked for, and of the joint model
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
        made, doubts = _infer(choice, pool, posteriors), _cut_short(choice.episodes, split)
        verdict = made.verdict
        if refit and verdict and (own := for_mixed_kit(choice, verdict, method, pool)):
            doubts.append(_mixed(split, verdict))
            made = _infer(own, pool, posteriors)
    is_stored = stored and made.params.findings is stored.findings  # a fit has its own
    made.fit = None if is_stored else made.params
    made.stored, made.doubts = stored, doubts
    return made


def _infer(choice: Choice, workers: Workers, posteriors: bool) -> Prediction:
    episodes, params = choice.episodes, choice.params
    if params.method == JOINT:
        each, found, verdict = screened_forecasts(params.state, episodes, posteriors, workers)
        forecasts = Forecasts.of(episodes, each)
    else:
        forecasts, found, verdict = forecast(episodes, params, workers), [], None
    return Prediction(**choice._asdict(), forecasts=forecasts, posteriors=found, verdict=verdict)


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
