"""From the experts to forecasts: the win, calibrated, and then its size."""

from ...episode import Episode, Forecast
from ..payouts import logit, nudged, payout_forecast
from .hedge import next_forecast
from .panel import size_panel, win_panels
from .state import ExpertsState

SIZE_LEARNING_RATE = 2.0  # near Bayes' rule: around a rate of 1/2, log loss is twice Brier loss


def forecast(episode: Episode, state: ExpertsState) -> list[Forecast]:
    """Hedge's forecast for each machine."""
    forecasts = []
    panels = win_panels(episode, state.rules, state.payouts)
    for machine, wins in zip(episode.machines, panels, strict=True):
        raw = next_forecast(wins.tracks, wins.outcomes, state.learning_rate, state.discount)
        win = nudged(wins.usual, state.slope * (logit(raw) - logit(wins.usual)))
        sizes = size_panel(machine, state.rules, state.payouts)
        big = next_forecast(sizes.tracks, sizes.outcomes, SIZE_LEARNING_RATE, discount=1.0)
        forecasts.append(payout_forecast(win, big, machine, state.payouts))
    return forecasts
