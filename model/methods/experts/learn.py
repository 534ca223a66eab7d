"""Mine the patterns, then tune Hedge and its calibration on one-step-ahead forecasts."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode
from ...rule import lag_sets
from ...support.numerics import sigmoid
from .. import baselines
from ..masks import Masks
from ..mining import mine, sample
from ..payouts import logit
from .hedge import blend, losses
from .panel import Panel, win_panels
from .state import SLOPES, State

MINING_TICKS, TUNING_TICKS = 45_000, 20_000
LATE_SPINS = 24  # of each machine are replayed: those most like the spin to be forecast
DISCOUNTS = (0.98, 0.995)
LEARNING_RATES = (2.0, 6.0)
SLOPE_PRIOR = 50.0  # the precision of a normal prior around a slope of 1
NEWTON_STEPS = 3


class Replay(NamedTuple):
    """One spin, as Hedge forecast it."""

    usual: float
    forecast: float
    outcome: int


def fit(episodes: Sequence[Episode]) -> State:
    """The constants with the least Brier loss; the first listed where there is no evidence."""
    payouts = baselines.fit(episodes)
    machines = [Masks.of(m) for episode in sample(episodes, MINING_TICKS) for m in episode.machines]
    patterns = tuple(mine(machines, lag_sets(1, 2, 3)))
    replays: dict[tuple[float, float], list[Replay]] = {
        (rate, discount): [] for discount in DISCOUNTS for rate in LEARNING_RATES
    }
    for episode in sample(episodes, TUNING_TICKS):
        for panel in win_panels(episode, patterns, payouts):
            for constants, replay in _replays(panel):
                replays[constants].append(replay)
    best = min(replays, key=lambda constants: _brier(replays[constants]))
    return State(patterns, *best, calibration_slope(replays[best]), payouts)


def _replays(panel: Panel) -> Iterator[tuple[tuple[float, float], Replay]]:
    usual, outcomes, tracks = panel
    for discount in DISCOUNTS:
        records = [losses(track, outcomes, discount) for track in tracks]
        for spin in range(len(outcomes))[-LATE_SPINS:]:
            forecasts, so_far = ([row[spin] for row in rows] for rows in (tracks, records))
            for rate in LEARNING_RATES:
                yield (
                    (rate, discount),
                    Replay(usual, blend(forecasts, so_far, rate), outcomes[spin]),
                )


def _brier(replays: list[Replay]) -> float:
    # Rounded, so that no last bit decides between equals.
    return round(fsum((forecast - outcome) ** 2 for _, forecast, outcome in replays), 6)


def calibration_slope(replays: list[Replay]) -> float:
    """The likeliest a in: logit P(win) = logit usual + a·(logit forecast − logit usual)."""
    points = [(logit(usual), logit(p) - logit(usual), outcome) for usual, p, outcome in replays]
    slope = 1.0
    for _ in range(NEWTON_STEPS):
        gradient, curvature = SLOPE_PRIOR * (1 - slope), SLOPE_PRIOR
        for start, move, outcome in points:
            p = sigmoid(start + slope * move)
            gradient += (outcome - p) * move
            curvature += p * (1 - p) * move * move
        slope = SLOPES.clamp(slope + gradient / curvature)
    return slope
