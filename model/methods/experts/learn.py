"""Discover the rules, then tune Hedge and its calibration on one-step-ahead forecasts."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode
from ...support.numerics import sigmoid
from .. import baselines
from ..lag_rules import discovered, sample
from ..payouts import logit
from .hedge import hedged, losses
from .panel import Panel, win_panels
from .state import SLOPES, ExpertsState

DISCOVERY_TICKS = 45_000  # about 200 machines: several for each rule, even if all 28 pairs occur
TUNING_TICKS = 20_000  # about 2,000 replayed spins, for only three constants
LATE_SPINS = 24  # of each machine are replayed: those most like the spin to be forecast
DISCOUNTS = (
    0.98,
    0.995,
)  # memories of 50 and of 200 spins: for worlds that change often, and seldom
LEARNING_RATES = (2.0, 6.0)  # about Bayes' rule, and a quicker one that follows the leader
SLOPE_PRIOR = 50.0  # the precision of a normal prior on the slope: 1 ± 0.14
NEWTON_STEPS = 3  # the slope starts near its best, and each step squares the error


class Replay(NamedTuple):
    """One spin, as Hedge forecast it."""

    usual: float
    forecast: float
    outcome: int


def fit(episodes: Sequence[Episode]) -> ExpertsState:
    """The constants with the least Brier loss; the first listed where there is no evidence."""
    payouts = baselines.fit(episodes)
    rules = tuple(rule for rule in discovered(sample(episodes, DISCOVERY_TICKS)) if rule.inputs)
    replays: dict[tuple[float, float], list[Replay]] = {
        (rate, discount): [] for discount in DISCOUNTS for rate in LEARNING_RATES
    }
    for episode in sample(episodes, TUNING_TICKS):
        for panel in win_panels(episode, rules, payouts):
            for constants, replay in _replays(panel):
                replays[constants].append(replay)
    best = min(replays, key=lambda constants: _brier(replays[constants]))
    return ExpertsState(rules, *best, calibration_slope(replays[best]), payouts)


def _replays(panel: Panel) -> Iterator[tuple[tuple[float, float], Replay]]:
    usual, outcomes, tracks = panel
    for discount in DISCOUNTS:
        records = [losses(track, outcomes, discount) for track in tracks]
        for spin in range(len(outcomes))[-LATE_SPINS:]:
            forecasts, so_far = ([row[spin] for row in rows] for rows in (tracks, records))
            for rate in LEARNING_RATES:
                forecast = hedged(forecasts, so_far, rate)
                yield (rate, discount), Replay(usual, forecast, outcomes[spin])


def _brier(replays: list[Replay]) -> float:
    # Rounded, so that no last bit decides between equals.
    return round(fsum((forecast - outcome) ** 2 for _, forecast, outcome in replays), 6)


def calibration_slope(replays: list[Replay]) -> float:
    """The likeliest a in: logit P(win) = logit usual + a·(logit forecast − logit usual)."""
    points = [(logit(usual), logit(p) - logit(usual), outcome) for usual, p, outcome in replays]
    slope = 1.0
    for _ in range(NEWTON_STEPS):
        score, information = SLOPE_PRIOR * (1 - slope), SLOPE_PRIOR
        for start, move, outcome in points:
            p = sigmoid(start + slope * move)
            score += (outcome - p) * move
            information += p * (1 - p) * move * move
        slope = SLOPES.clamp(slope + score / information)
    return slope
