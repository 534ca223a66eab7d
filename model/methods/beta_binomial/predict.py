"""From the mixture's posterior to forecasts."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode, Forecast
from ..masks import Masks
from ..payouts import nudged, payout_forecast
from .beta import Beta, Tally
from .evidence import Hypothesis, Orientation, hot_counts
from .mixture import MachinePosterior, infer, middle_flip
from .peers import nudges
from .reading import likeliest
from .state import Cells, State

NEGLIGIBLE = 1e-4  # the most weight that a hypothesis loses by leaving out its unlikely flips


class NextCell(NamedTuple):
    """One case for the cell that the next spin is in."""

    weight: float
    rate: float  # the posterior mean, averaged over the flip's tick
    prior: Beta
    ticks: int  # the cell's earlier spins, at the median flip


def forecast(episode: Episode, state: State) -> list[Forecast]:
    """The posterior-weighted average of every hypothesis's forecast, for each machine."""
    machines = infer(episode, state).machines
    shifts = nudges([likeliest(machine) for machine in machines], state.peers)
    return [_machine_forecast(*each, state) for each in zip(machines, shifts, strict=True)]


def _machine_forecast(posterior: MachinePosterior, nudge: float, state: State) -> Forecast:
    machine, masks = posterior.machine, posterior.masks
    priors = state.priors(machine)
    cells = priors.win_cells(machine.signal)
    win = big = total = 0.0
    for hypothesis, weights in posterior.weights:
        if max(weights) < NEGLIGIBLE / len(weights):
            continue
        cases = (
            _known_cells if masks.at_cutoff(hypothesis.hot | hypothesis.cold) else _unknown_cells
        )
        for cell in cases(masks, hypothesis, weights, cells):
            for side, chance in hypothesis.orientations:
                shift = priors.size_shift * _size_surprise(masks, side, cell)
                part = cell.weight * chance * nudged(cell.rate, shift + nudge)
                total += cell.weight * chance
                win += part
                big += part * _big_rate(masks, side, priors.sizes)
    return payout_forecast(win / total, big / win, machine, state.payouts)


def _known_cells(
    masks: Masks, hypothesis: Hypothesis, weights: Sequence[float], cells: Cells
) -> Iterator[NextCell]:
    """The cell of the next spin without a flip, and with one."""
    hot, cold = hypothesis.hot, hypothesis.cold
    now, other = (hot, cold) if masks.at_cutoff(hot) else (cold, hot)
    before, after = (cells.high, cells.low) if now == hot else (cells.low, cells.high)
    *flips, no_flip = weights
    floor = NEGLIGIBLE / len(weights)
    if no_flip >= floor:
        yield NextCell(no_flip, before.rate(*Tally.of(masks.wins, masks.seen & now)), before, now)
    if likely := [tick for tick, weight in enumerate(flips) if weight >= floor]:
        wins, spins = (hot_counts(masks, ticks, other, now) for ticks in (masks.wins, masks.seen))
        weight = fsum([flips[t] for t in likely])
        rate = fsum([flips[t] * after.rate(wins[t], spins[t]) for t in likely]) / weight
        yield NextCell(weight, rate, after, masks.swapped(other, now, middle_flip(flips)))


def _unknown_cells(
    masks: Masks, hypothesis: Hypothesis, weights: Sequence[float], cells: Cells
) -> Iterator[NextCell]:
    """Where a gap hides the next spin's cell: the machine's rate over both, since any flip."""
    *flips, no_flip = weights
    if not hypothesis.pattern.lags:
        cases = [(fsum(weights), cells.plain, 0)]
    else:
        before, after = (cells.first_high, cells.second_high)[:: 1 if hypothesis.even_hot else -1]
        cases = [(no_flip, before, 0), (fsum(flips), after, middle_flip(flips))]
    for weight, prior, start in cases:
        ticks = masks.seen & masks.ticks_from(start)
        yield NextCell(weight, prior.rate(*Tally.of(masks.wins, ticks)), prior, ticks)


def _size_surprise(masks: Masks, side: Orientation, cell: NextCell) -> float:
    """Whether the next spin is in the high size cell, less the share that the rate holds."""
    if not masks.at_cutoff(side.high | side.low):
        return 0.0
    tally = Tally.of(side.high, cell.ticks & masks.seen & (side.high | side.low))
    return masks.at_cutoff(side.high) - Beta(1 / 2, cell.prior.strength).rate(*tally)


def _big_rate(masks: Masks, side: Orientation, sizes: Cells) -> float:
    """P(2 or more | win) in the next spin's size cell."""
    for prior, cell in zip(sizes, side, strict=False):
        if masks.at_cutoff(cell):
            return prior.rate(*Tally.of(masks.bigs, masks.wins & cell))
    return sizes.plain.rate(*Tally.of(masks.bigs, masks.wins))
