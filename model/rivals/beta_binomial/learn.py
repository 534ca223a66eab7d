"""Empirical Bayes: mine the lag pairs, then set each prior from the machines that it covers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode, Machine
from ...numerics import argmax, normalised
from .. import baselines
from ..masks import Association, Masks
from ..mining import LAGS, SIGNIFICANT, Pattern, lag_sets, mine, sample
from .beta import Beta, Tally
from .mixture import MachinePosterior, Posterior, flip_bin, infer
from .state import FLIP_BINS, SHIFTS, Cells, PatternShare, Priors, State

SAMPLE_TICKS = 100_000
PEERS_READ = 7  # per machine, so that a crowded episode costs no more per spin
VAGUE = Cells(high=Beta(2 / 3, 3), low=Beta(1 / 3, 3), plain=Beta(1 / 2, 2))
VAGUE_PRIORS = Priors((VAGUE, VAGUE, VAGUE), VAGUE, 0.0)


class Reading(NamedTuple):
    """A machine under its one likeliest explanation, with any flip already undone in the cells."""

    machine: Machine
    masks: Masks
    pattern: Pattern = Pattern()
    hot: int = 0
    cold: int = 0

    def win_cells(self) -> list[int]:
        """The seen ticks, in groups that each have one win rate."""
        return [self.hot, self.cold] if self.hot | self.cold else [self.masks.seen]

    def size_cells(self) -> tuple[int, int]:
        """The size cell in which more of the wins were big, and the other."""
        masks = self.masks
        first, second = masks.size_cells(self.pattern.size_lag)
        lead = Association.of(masks.wins & (first | second), masks.bigs, first).score
        return (first, second) if lead > 0 else (second, first)


def fit(episodes: Sequence[Episode]) -> State:
    """Start from the mined pairs, then take one step of hard EM with the exact posterior."""
    chosen = list(sample(episodes, SAMPLE_TICKS))
    first = _first_guess(chosen, baselines.fit(episodes))
    posteriors = [infer(episode, first) for episode in chosen]
    readings = [list(map(_likeliest, posterior.machines)) for posterior in posteriors]
    peer_lag, peer_nudge = _peer_effect(readings)
    state = _with_priors(first, [reading for episode in readings for reading in episode])
    return _with_flips(state, posteriors)._replace(peer_lag=peer_lag, peer_nudge=peer_nudge)


def _first_guess(episodes: list[Episode], payouts: baselines.State) -> State:
    readings = [Reading(m, Masks.of(m)) for episode in episodes for m in episode.machines]
    mined = mine([reading.masks for reading in readings], lag_sets(2))
    for pattern, followers in mined.items():
        for index, match in followers.items():
            readings[index] = readings[index]._replace(
                pattern=pattern, hot=match.hot, cold=match.cold
            )
    patterns = tuple(PatternShare(pattern, 1.0) for pattern in mined)
    blank = State(
        patterns, 1.0, (1.0, 1.0, 1.0), (1.0,) * FLIP_BINS, 1, 0.0, {}, VAGUE_PRIORS, payouts
    )
    return _with_priors(blank, readings)


def _likeliest(posterior: MachinePosterior) -> Reading:
    (pattern, hot, cold, _), weights = max(posterior.weights(), key=lambda entry: fsum(entry[1]))
    masks = posterior.masks
    if weights[-1] < fsum(weights) / 2:
        flip = argmax(weights[:-1])
        hot, cold = masks.swapped(hot, cold, flip), masks.swapped(cold, hot, flip)
    return Reading(posterior.machine, masks, pattern, hot & masks.seen, cold & masks.seen)


def _with_priors(state: State, readings: list[Reading]) -> State:
    followers = Counter(reading.pattern for reading in readings)
    patterns = [pattern for pattern, _ in state.patterns]
    no_pattern, *shares = normalised([followers[pattern] + 1 for pattern in (Pattern(), *patterns)])
    overall = _refined(VAGUE_PRIORS, readings)
    kinds = sorted({reading.machine.kind for reading in readings})
    return state._replace(
        patterns=tuple(map(PatternShare, patterns, shares)),
        no_pattern=no_pattern,
        types={k: _refined(overall, [r for r in readings if r.machine.kind == k]) for k in kinds},
        other_types=overall,
    )


def _refined(parent: Priors, readings: list[Reading]) -> Priors:
    """The priors for a group of machines, shrunk to those of a wider group."""
    wins = [
        [Tally.of(r.masks.wins, cell) for cell in (r.hot, r.cold, r.masks.seen)] for r in readings
    ]
    any_signal = _refined_cells(parent.win_cells(0), wins)
    against, neutral, towards = (
        _refined_cells(
            any_signal,
            [w for w, r in zip(wins, readings, strict=True) if r.machine.signal == signal],
        )
        for signal in baselines.SIGNALS
    )
    sizes, shifts = [], []
    for reading in readings:
        masks, (high, low) = reading.masks, reading.size_cells()
        sizes.append([Tally.of(masks.bigs, masks.wins & c) for c in (high, low, masks.seen)])
        shifts += [Association.of(c & (high | low), masks.wins, high) for c in reading.win_cells()]
    shift = SHIFTS.clamp(Association.total(shifts).slope())
    return Priors((against, neutral, towards), _refined_cells(parent.sizes, sizes), shift)


def _refined_cells(parent: Cells, tallies: list[list[Tally]]) -> Cells:
    return Cells(*(prior.refined(row[n] for row in tallies) for n, prior in enumerate(parent)))


def _with_flips(state: State, posteriors: list[Posterior]) -> State:
    """Expected counts of each kind of change and of flips in each bin, on top of a flat prior."""
    changes = [1 + fsum(posterior.changes[n] for posterior in posteriors) for n in range(3)]
    bins = [1 / FLIP_BINS] * FLIP_BINS
    for _, machines in posteriors:
        rows = [weights for machine in machines for _, weights in machine.weights()]
        *flips, _ = map(fsum, zip(*rows, strict=True))
        for tick, flipped in enumerate(flips):
            bins[flip_bin(tick, len(flips) - 1)] += flipped / len(machines)
    stable, drift, shared = normalised(changes)
    return state._replace(changes=(stable, drift, shared), flip_shares=tuple(normalised(bins)))


def _peer_effect(episodes: list[list[Reading]]) -> tuple[int, float]:
    """The lag at which other machines' wins tell most, and the nudge if that is beyond chance."""
    effects = {lag: Association.total(_peer_tables(episodes, lag)) for lag in LAGS}
    lag = max(LAGS, key=lambda lag: effects[lag].chi_square())
    if effects[lag].chi_square() < SIGNIFICANT:
        return 1, 0.0
    return lag, SHIFTS.clamp(effects[lag].slope())


def _peer_tables(episodes: Iterable[list[Reading]], lag: int) -> Iterator[Association]:
    for readings in episodes:
        others = len(readings) - 1  # one peer's win raises the share of winners by 1 / others
        for index, reading in enumerate(readings):
            peers = [readings[index - 1 - n].masks for n in range(min(others, PEERS_READ))]
            score, information = Association.total(
                Association.of(cell & peer.seen << lag, reading.masks.wins, peer.wins << lag)
                for cell in reading.win_cells()
                for peer in peers
            )
            if peers:
                yield Association(score / others, information / others**2)
