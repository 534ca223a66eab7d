"""A machine's spins and its peers' wins, in the forms that inference reads."""

from typing import NamedTuple

from ..bits import Planes, below, members, planes, with_lags_seen
from ..episode import Episode, Machine
from .gaps import RESULTS
from .series import Series, delayed, indicator, mask, ones

DENSE_RUN = 6
WIN = 16  # peers' wins are counted in sixteenths, as an unseen spin counts at its expected rate


class History(NamedTuple):
    machine: Machine
    cutoff: int
    planes: Planes
    results: bytes  # see `gaps.RESULTS`
    won: Series
    peer_wins: Series  # the other machines' wins, `peer_lag` ticks earlier
    peer_total: int  # `peer_wins` when every peer won
    next_peers: float  # peers(cutoff)


def histories(episode: Episode, peer_lag: int) -> list[History]:
    """The history of each machine."""
    cutoff = episode.cutoff
    spins = [planes(machine.spins) for machine in episode.machines]
    wins = [indicator(plane.won) for plane in spins]
    lagged = [
        _lagged_wins(plane, won, peer_lag, cutoff) for plane, won in zip(spins, wins, strict=True)
    ]
    if len(spins) == 1:  # a lone machine gets one peer that half wins, so the term is 0
        lagged.append((WIN // 2 * ones(cutoff), WIN // 2))
    everyone, everyone_next = sum(past for past, _ in lagged), sum(now for _, now in lagged)
    total = WIN * (len(lagged) - 1)
    return [
        History(
            machine,
            cutoff,
            plane,
            machine.spins.translate(RESULTS),
            won,
            everyone - own,
            total,
            (everyone_next - own_next) / total,
        )
        for machine, plane, won, (own, own_next) in zip(
            episode.machines, spins, wins, lagged, strict=False
        )
    ]


def dense_from(machines: list[History]) -> int:
    """The tick at which some machine's first unbroken run of spins begins, or 0 if none has one."""
    runs = 0
    for machine in machines:
        runs |= with_lags_seen(machine.planes.seen, machine.planes.seen, range(1, DENSE_RUN))
    return next(members(runs)) - DENSE_RUN + 1 if runs else 0


def _lagged_wins(plane: Planes, won: Series, lag: int, cutoff: int) -> tuple[Series, int]:
    """A machine's wins `lag` ticks before each tick, and before the cutoff."""
    expected = round(WIN * (plane.won.bit_count() + 1) / (plane.seen.bit_count() + 2))
    unseen = below(cutoff + 1) & ~(plane.seen << lag)
    past = WIN * delayed(won, lag) + expected * indicator(unseen)
    at_cutoff = expected if unseen >> cutoff else WIN * (plane.won << lag >> cutoff & 1)
    return past & mask(ones(cutoff)), at_cutoff
