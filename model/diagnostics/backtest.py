"""Forecast the latest spins one step ahead, and score that on what they paid."""

from collections.abc import Sequence
from functools import partial
from math import fsum, log
from typing import NamedTuple

from ..episode import UNSEEN, Episode, Forecast
from ..params import Params
from ..support.numerics import dot
from ..support.workers import Workers

LEAST_CHANCE = 1e-9  # keeps the log loss finite for a method that rules a payout out


class Losses(NamedTuple):
    """One forecaster's mean losses per spin, and what it expected them to be."""

    method: str
    spins: int
    log_loss: float
    expected_log_loss: float
    brier_loss: float
    expected_brier_loss: float


def backtest(
    entrants: Sequence[Params], episodes: Sequence[Episode], workers: Workers
) -> list[Losses]:
    """On the last tick of each episode."""
    trials = [t for each in workers.map(partial(_trials, entrants), episodes) for t in each]
    if not trials:
        return []
    return [
        Losses(entrant.method, len(own), *[fsum(x) / len(own) for x in zip(*own, strict=True)])
        for entrant, own in zip(entrants, zip(*trials, strict=True), strict=True)
    ]


def _trials(entrants: Sequence[Params], episode: Episode) -> list[list[tuple[float, ...]]]:
    if not episode.cutoff:
        return []
    past = episode.before(episode.cutoff - 1)
    forecasts = [entrant.fitted.forecast(past) for entrant in entrants]
    return [
        [_losses(forecast, machine.spins[-1]) for forecast in own]
        for machine, *own in zip(episode.machines, *forecasts, strict=True)
        if machine.spins[-1] != UNSEEN
    ]


def _losses(forecast: Forecast, outcome: int) -> tuple[float, ...]:
    logs, square = [-log(max(p, LEAST_CHANCE)) for p in forecast], dot(forecast, forecast)
    return logs[outcome], dot(forecast, logs), 1 - 2 * forecast[outcome] + square, 1 - square
