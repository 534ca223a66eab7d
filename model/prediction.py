"""Forecast a kit's split, and say what is doubtful about the result."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .api import as_params, diagnose, forecast
from .contest.kit import Kit, require_kit
from .contest.submission import Forecasts
from .diagnostics.screen import screened_forecasts
from .episode import MAX_LAG, UNSEEN, Episode
from .findings import Verdict
from .inference.posterior import Posterior
from .methods.registry import JOINT, Request
from .param_choice import Choice, choose, for_mixed_kit
from .params import Params
from .support.workers import SERIAL, Workers, sharing

if TYPE_CHECKING:
    from .diagnosis import Diagnosis

MOST_GAPS = 1 / 3  # scattered gaps are legal, but a shuffled file that is cut in half has more


class Detail(IntEnum):
    """How much a prediction holds. Each level includes those before it."""

    FORECASTS, POSTERIORS, DIAGNOSIS = range(3)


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
    diagnosis: "Diagnosis | None"  # only if asked for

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
    detail: Detail = Detail.FORECASTS,
) -> Prediction:
    """Forecast a split, fitting first unless the stored parameters come from the train split."""
    require_kit(kit)
    stored = None if stored is None else as_params(stored)
    with sharing(workers) as pool:
        choice = choose(kit, split, stored, method, refit, pool)
        made = _infer(choice, pool, detail)
        verdict, doubts = made.verdict, _cut_short(choice.episodes, split)
        if refit and verdict and (own := for_mixed_kit(choice, verdict, method, pool)):
            doubts.append(_mixed(split, verdict))
            made = _infer(own, pool, detail)
    is_stored = stored and made.params.findings is stored.findings  # a fit has its own
    made.fit = None if is_stored else made.params
    made.stored, made.doubts = stored, doubts
    return made


def _infer(choice: Choice, workers: Workers, detail: Detail) -> Prediction:
    episodes, params = choice.episodes, choice.params
    posteriors, diagnosed = detail >= Detail.POSTERIORS, detail >= Detail.DIAGNOSIS
    made = Prediction(**choice._asdict(), posteriors=[], verdict=None)
    if params.method == JOINT:
        # The tests share out less well than the forecasts, so one worker runs them meanwhile.
        diagnosing = workers.start(diagnose, episodes, params) if diagnosed else None
        each, found, verdict = screened_forecasts(params.state, episodes, posteriors, workers)
        made.forecasts, made.posteriors, made.verdict = Forecasts.of(episodes, each), found, verdict
        made.diagnosis = diagnosing() if diagnosing else None
    else:
        made.forecasts = forecast(episodes, params, workers)
        made.diagnosis = diagnose(episodes, params, workers) if diagnosed else None
    return made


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
