"""Which lag the peers act at: a score test of what the model leaves unexplained, at each lag."""

from collections.abc import Sequence
from math import fsum
from operator import mul
from typing import NamedTuple

from ..episode import MAX_LAG
from ..inference.history import History
from ..inference.tables import grid_sum, on_grid
from ..mechanism import PEER_EFFECTS, Mechanism
from ..rule import LAGS
from ..support.numerics import dot


class PeerScores(NamedTuple):
    slopes: list[float]  # d log-likelihood / dλ, for peers at each lag
    curvature: float


def peer_scores(machines: Sequence[tuple[History, list[float]]], variance: float) -> PeerScores:
    """For one episode, from each machine's residuals by tick, and their variance in all."""
    others = len(machines) - 1
    if not others:
        return PeerScores([0.0] * MAX_LAG, 0.0)
    centred = [_centred_wins(history) for history, _ in machines]
    residuals = [on_grid(own) for _, own in machines]
    all_wins, all_residuals = (list(map(fsum, zip(*x, strict=True))) for x in (centred, residuals))
    # Σ_machines residual·(everyone's wins − its own)
    slopes = [
        dot(all_residuals[lag:], all_wins)
        - fsum(grid_sum(map(mul, r[lag:], c)) for r, c in zip(residuals, centred, strict=True))
        for lag in LAGS
    ]
    peer_variance = dot(all_wins, all_wins) / max(len(all_wins), 1) / (others * len(machines))
    curvature = peer_variance * variance
    return PeerScores([slope / others for slope in slopes], curvature)


def _centred_wins(history: History) -> list[float]:
    """Each spin's win less the machine's win rate; 0 where unseen."""
    seen, won, _ = history.planes
    (rate,) = on_grid([won.bit_count() / max(seen.bit_count(), 1)])
    by_result = (-rate, 1 - rate, 1 - rate, 0.0)
    return [by_result[result] for result in history.results]


def best_peer_lag(mechanism: Mechanism, episodes: Sequence[PeerScores]) -> tuple[int, float, float]:
    """The lag with the largest effect after one Newton step, that effect, and its evidence."""
    curvature = fsum(episode.curvature for episode in episodes) + 1
    effects = {lag: fsum(e.slopes[lag - 1] for e in episodes) / curvature for lag in LAGS}
    effects[mechanism.peer_lag] += mechanism.peer_effect
    lag = max(effects, key=lambda lag: round(abs(effects[lag]), 9))
    return lag, PEER_EFFECTS.clamp(effects[lag]), curvature * effects[lag] ** 2 / 2
