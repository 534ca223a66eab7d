"""The peer nudge: what the rest of the episode adds to the logit of a machine's next win."""

from collections.abc import Iterator
from math import fsum

from ...fast.bits import SpinSets, Tally, between, later
from ...rule import LAGS
from .mixture import Assignment
from .score_test import ScoreTest
from .state import PeerNudge

PEERS_READ = 4  # for each machine in a fit, so that a crowded episode costs no more per spin
SIGNIFICANT = 12.0  # chance takes the best of eight chi-squares this high once in 230 fits
LUCK_TICKS = 20  # about as long as an episode stays hot or cold
NEXT_TICKS = 5  # those after a run of luck that a fit checks it on: too few for it to fade much
LUCK_TRIALS = 10  # runs per episode: all of a usual history, and a bound on a long one's cost


def nudges(machines: list[Assignment], peers: PeerNudge) -> list[float]:
    """For each machine: from the others' wins at the lag, and from the episode's recent luck."""
    cutoff = machines[0].spins.cutoff
    luck = peers.luck * _luck(machines, cutoff - LUCK_TICKS, cutoff).slope()
    surprises = [_surprise(machine.spins, peers.lag) for machine in machines]
    total, per_peer = fsum(surprises), peers.effect / max(len(machines) - 1, 1)
    return [per_peer * (total - own) + luck for own in surprises]


def _surprise(spins: SpinSets, lag: int) -> float:
    """The win `lag` ticks before the cutoff, less the machine's usual rate; 0 if unseen."""
    if not spins.has_next(later(spins.seen, lag)):
        return 0.0
    wins, played = Tally.of(spins.won, spins.seen)
    return spins.has_next(later(spins.won, lag)) - wins / played


def _luck(machines: list[Assignment], start: int, stop: int) -> ScoreTest:
    """Whether the machines won more between two ticks than they did in the same cells elsewhere."""
    window = between(max(start, 0), stop)
    return ScoreTest.total(
        ScoreTest.of(cell, m.spins.won, window) for m in machines for cell in m.win_cells()
    )


def fit_peers(episodes: list[list[Assignment]]) -> PeerNudge:
    """The lag at which peers' wins tell most, their effect if beyond chance, and how luck lasts."""
    effects = {lag: ScoreTest.total(_peer_tests(episodes, lag)) for lag in LAGS}
    lag = max(LAGS, key=lambda lag: effects[lag].chi_square())
    effect = effects[lag].slope() if effects[lag].chi_square() > SIGNIFICANT else 0.0
    return PeerNudge(lag, effect, ScoreTest.total(_luck_tests(episodes)).slope())


def _peer_tests(episodes: list[list[Assignment]], lag: int) -> Iterator[ScoreTest]:
    for machines in episodes:
        others = len(machines) - 1
        lagged = [(later(m.spins.seen, lag), later(m.spins.won, lag)) for m in machines]
        for step in range(1, min(others, PEERS_READ) + 1):
            test = ScoreTest.total(
                ScoreTest.of(cell & seen, own.spins.won, won)
                for own, (seen, won) in zip(machines, lagged[step:] + lagged[:step], strict=True)
                for cell in own.win_cells()
            )
            yield test.scaled(1 / others)  # one peer's part in the share that won


def _luck_tests(episodes: list[list[Assignment]]) -> Iterator[ScoreTest]:
    for machines in episodes:
        last = machines[0].spins.cutoff - NEXT_TICKS
        for tick in range(last, LUCK_TICKS, -LUCK_TICKS)[:LUCK_TRIALS]:
            luck = _luck(machines, tick - LUCK_TICKS, tick).slope()
            yield _luck(machines, tick, tick + NEXT_TICKS).scaled(luck)
