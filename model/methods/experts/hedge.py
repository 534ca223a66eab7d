"""Hedge: follow the experts whose recent forecasts of a yes-or-no outcome were best."""

from collections.abc import Sequence

from ...support.numerics import dot, softmax

Track = list[float]  # a number before each outcome, and one more after the last


def losses(forecasts: Track, outcomes: bytes, discount: float) -> Track:
    """An expert's discounted Brier loss so far: L ← discount·L + (forecast − outcome)²."""
    loss = 0.0
    return [
        0.0,
        *[
            loss := discount * loss + (p - outcome) * (p - outcome)
            for p, outcome in zip(forecasts, outcomes, strict=False)
        ],
    ]


def hedged(forecasts: Sequence[float], losses: Sequence[float], learning_rate: float) -> float:
    """The experts' forecasts, averaged with weights in proportion to e^(−η·L)."""
    return dot(softmax([-learning_rate * loss for loss in losses]), forecasts)


def next_forecast(
    tracks: list[Track], outcomes: bytes, learning_rate: float, discount: float
) -> float:
    """Hedge's forecast of the outcome that follows `outcomes`."""
    final = [losses(track, outcomes, discount)[-1] for track in tracks]
    return hedged([track[-1] for track in tracks], final, learning_rate)
