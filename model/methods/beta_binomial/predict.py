"""From the mixture's posterior to forecasts."""

from math import fsum

from ...episode import Episode, Forecast
from ...fast.bits import SpinSets, Tally, Ticks, between, spliced
from ..payouts import nudged, payout_forecast
from .beta import Beta
from .evidence import Orientation, hot_counts
from .mixture import CellComponent, MachineMixture, infer
from .peers import nudges
from .state import BetaBinomialState, CellPriors


def forecast(episode: Episode, state: BetaBinomialState) -> list[Forecast]:
    """The posterior-weighted average of every component's forecast, for each machine."""
    machines = infer(episode, state).machines
    shifts = nudges([machine.likeliest() for machine in machines], state.peers)
    return [_machine_forecast(*each, state) for each in zip(machines, shifts, strict=True)]


def _machine_forecast(mixture: MachineMixture, nudge: float, state: BetaBinomialState) -> Forecast:
    machine, spins, components = mixture
    priors = state.priors(machine)
    win = big = total = 0.0
    for component in components:
        rate, prior, ticks = _next_cell(spins, component, priors.win_cells(machine.signal))
        for side in component.hypothesis.orientations:
            shift = priors.size_shift * _size_surprise(spins, side, prior, ticks)
            weight = component.weight * side.probability
            part = weight * nudged(rate, shift + nudge)
            total += weight
            win += part
            big += part * _big_rate(spins, side, priors.sizes)
    return payout_forecast(win / total, big / win, machine, state.payouts)


def _next_cell(
    spins: SpinSets, component: CellComponent, cells: CellPriors
) -> tuple[float, Beta, Ticks]:
    """The next spin's cell: its posterior mean, its prior, and its ticks at the median flip."""
    _, (rule, first_hot, hot, cold, _), is_flipped, flips = component
    if not spins.has_next(hot | cold):  # the machine's rate over both cells, since any flip
        prior = cells.first_high if first_hot != is_flipped else cells.second_high
        start = component.median_flip() if is_flipped and rule.lags else 0
        prior, ticks = prior if rule.lags else cells.plain, between(start, spins.cutoff)
        return prior.rate(*Tally.of(spins.won, spins.seen & ticks)), prior, ticks
    now, other = (hot, cold) if spins.has_next(hot) else (cold, hot)
    prior = cells.high if (now == hot) != is_flipped else cells.low
    if not is_flipped:
        return prior.rate(*Tally.of(spins.won, spins.seen & now)), prior, now
    won, played = (hot_counts(ticks, other, now, spins.cutoff) for ticks in (spins.won, spins.seen))
    rate = fsum([p * prior.rate(won[f], played[f]) for f, p in flips.items()])
    return rate, prior, spliced(other, now, component.median_flip())


def _size_surprise(spins: SpinSets, side: Orientation, prior: Beta, ticks: Ticks) -> float:
    """Whether the next spin is in the high size cell, less the share of `ticks` that were."""
    if not spins.has_next(side.high | side.low):
        return 0.0
    tally = Tally.of(side.high, ticks & spins.seen & (side.high | side.low))
    return spins.has_next(side.high) - Beta(1 / 2, prior.strength).rate(*tally)


def _big_rate(spins: SpinSets, side: Orientation, sizes: CellPriors) -> float:
    """P(2 or more | win) in the next spin's size cell."""
    for prior, cell in ((sizes.high, side.high), (sizes.low, side.low)):
        if spins.has_next(cell):
            return prior.rate(*Tally.of(spins.big, spins.won & cell))
    return sizes.plain.rate(*Tally.of(spins.big, spins.won))
