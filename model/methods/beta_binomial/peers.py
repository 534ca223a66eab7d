"""The peer nudge: what the rest of the episode adds to the logit of a machine's next win."""

from collections.abc import Iterator
from math import fsum

from ...fast.bits import below
from ...rule import LAGS
from ..masks import Association, Masks
from .reading import Reading
from .state import SHIFTS, Peers

PEERS_READ = 4  # for each machine in a fit, so that a crowded episode costs no more per spin
SIGNIFICANT = 12.0  # chance takes the best of eight chi-squares this high once in 230 fits
LUCK_TICKS, NEXT_TICKS = 20, 5  # a run of luck, and the ticks after it that a fit checks it on
LUCK_TRIALS = 10  # per episode


def nudges(readings: list[Reading], peers: Peers) -> list[float]:
    """For each machine: from the others' wins at the lag, and from the episode's recent luck."""
    cutoff = readings[0].masks.cutoff
    luck = peers.luck * _luck(readings, cutoff - LUCK_TICKS, cutoff).slope()
    surprises = [_surprise(reading.masks, peers.lag) for reading in readings]
    total, per_peer = fsum(surprises), peers.effect / max(len(readings) - 1, 1)
    return [per_peer * (total - own) + luck for own in surprises]


def _surprise(masks: Masks, lag: int) -> float:
    """The win `lag` ticks before the cutoff, less the machine's usual rate; 0 if unseen."""
    if not masks.at_cutoff(masks.seen << lag):
        return 0.0
    return masks.at_cutoff(masks.wins << lag) - masks.wins.bit_count() / masks.seen.bit_count()


def _luck(readings: list[Reading], start: int, stop: int) -> Association:
    """Whether the machines won more between two ticks than they did in the same cells elsewhere."""
    window = below(stop) ^ below(max(start, 0))
    return Association.total(
        Association.of(cell, reading.masks.wins, window)
        for reading in readings
        for cell in reading.win_cells()
    )


def fit_peers(episodes: list[list[Reading]]) -> Peers:
    """The lag at which peers' wins tell most, their effect if beyond chance, and how luck lasts."""
    effects = {lag: Association.total(_peer_tables(episodes, lag)) for lag in LAGS}
    lag = max(LAGS, key=lambda lag: effects[lag].chi_square())
    effect = effects[lag].slope() if effects[lag].chi_square() > SIGNIFICANT else 0.0
    luck = Association.total(_luck_tables(episodes)).slope()
    return Peers(lag, SHIFTS.clamp(effect), SHIFTS.clamp(luck))


def _peer_tables(episodes: list[list[Reading]], lag: int) -> Iterator[Association]:
    for readings in episodes:
        others = len(readings) - 1
        for step in range(1, min(others, PEERS_READ) + 1):
            pairs = zip(readings, readings[step:] + readings[:step], strict=True)
            table = Association.total(
                Association.of(
                    cell & peer.masks.seen << lag, own.masks.wins, peer.masks.wins << lag
                )
                for own, peer in pairs
                for cell in own.win_cells()
            )
            yield table.scaled(1 / others)  # one peer's part in the share that won


def _luck_tables(episodes: list[list[Reading]]) -> Iterator[Association]:
    for readings in episodes:
        last = readings[0].masks.cutoff - NEXT_TICKS
        for tick in range(last, LUCK_TICKS, -LUCK_TICKS)[:LUCK_TRIALS]:
            luck = _luck(readings, tick - LUCK_TICKS, tick).slope()
            yield _luck(readings, tick, tick + NEXT_TICKS).scaled(luck)
