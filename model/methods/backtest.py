"""Forecast the latest spins one step ahead, and score that on what they paid."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, product
from math import dist, fsum, log
from typing import Any, NamedTuple

from ..diagnostics.clue import DECISIVE, SYMPTOM, Clue, dispersion
from ..episode import UNSEEN, Episode, Forecast
from ..support.numerics import dot
from ..support.workers import Workers
from .registry import Fitted

MOST_TICKS = 8  # of one episode, as each costs a whole inference
LEAST_CHANCE = 1e-9  # keeps the log loss finite for a method that rules a payout out


class Losses(NamedTuple):
    """A method's mean losses on a spin, and what they would be if its forecasts were true."""

    method: str
    spins: int
    log_loss: float
    expected_log_loss: float
    brier_loss: float
    expected_brier_loss: float


class Trials(NamedTuple):
    """A method's forecasts of some logged spins."""

    method: str
    forecasts: Sequence[Forecast]
    outcomes: Sequence[int]

    def losses(self) -> Losses:
        rows = zip(*map(_losses, self.forecasts, self.outcomes), strict=True)
        spins = len(self.outcomes)
        return Losses(self.method, spins, *[round(fsum(row) / spins, 6) for row in rows])

    def behind(self, other: "Trials") -> tuple[float, float]:
        """By how many nats in all, and by how much Brier loss on a spin."""
        ours, theirs = self.losses(), other.losses()
        return (ours.log_loss - theirs.log_loss) * ours.spins, ours.brier_loss - theirs.brier_loss

    def distance(self, other: "Trials") -> float:
        """The mean squared difference between the two methods' forecasts."""
        return fsum([d * d for d in map(dist, self.forecasts, other.forecasts)]) / len(
            self.outcomes
        )

    def calibration(self) -> Clue:
        """Whether the log loss is what the method expected of itself."""
        excesses, variances = [], []
        for forecast, outcome in zip(self.forecasts, self.outcomes, strict=True):
            logs = _logs(forecast)
            usual = dot(forecast, logs)
            excesses.append(logs[outcome] - usual)
            variances.append(dot(forecast, [(each - usual) ** 2 for each in logs]))
        excess, information = fsum(excesses), (dot(excesses, excesses) + fsum(variances)) / 2
        evidence, gain = dispersion([excess], [information])
        words = (
            f"the forecasts are {'more' if excess > 0 else 'less'} confident than they should be"
        )
        advice = "Fit on this kit, and let the fit choose the method."
        return Clue("calibration", words, advice, evidence, gain / len(excesses), SYMPTOM, DECISIVE)


def backtest(
    methods: Sequence[Fitted], episodes: Sequence[Episode], spins: int, workers: Workers
) -> list[Trials]:
    """Each method on the same spins, about so many if there are. Without any, the list is empty."""
    found = [*chain(*workers.map(partial(_forecasts, methods), _latest(episodes, spins)))]
    if not found:
        return []
    outcomes, *forecasts = zip(*found, strict=True)
    return [
        Trials(each.method, own, outcomes) for each, own in zip(methods, forecasts, strict=True)
    ]


def _latest(episodes: Sequence[Episode], spins: int) -> Iterator[Episode]:
    """Episodes cut after a tick to forecast: each one's last, then the one before, and so on."""
    for back, episode in product(range(MOST_TICKS), episodes):
        if spins <= 0:
            return
        tick = episode.cutoff - 1 - back
        if tick >= 0 and (seen := sum(m.spins[tick] != UNSEEN for m in episode.machines)):
            spins -= seen
            yield episode.before(tick + 1)


def _forecasts(methods: Sequence[Fitted], episode: Episode) -> list[tuple[Any, ...]]:
    """For each spin on the last tick: its outcome, and each method's forecast."""
    past, outcomes = episode.before(episode.cutoff - 1), [m.spins[-1] for m in episode.machines]
    rows = zip(outcomes, *[each.forecast(past) for each in methods], strict=True)
    return [row for row in rows if row[0] != UNSEEN]


def _logs(forecast: Forecast) -> list[float]:
    return [-log(max(chance, LEAST_CHANCE)) for chance in forecast]


def _losses(forecast: Forecast, outcome: int) -> tuple[float, float, float, float]:
    logs, square = _logs(forecast), dot(forecast, forecast)
    return logs[outcome], dot(forecast, logs), 1 - 2 * forecast[outcome] + square, 1 - square
