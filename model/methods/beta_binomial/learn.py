"""Empirical Bayes: mine the lag pairs, then set each prior from the machines that it covers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode
from ...rule import lag_sets
from ...support.numerics import normalised
from .. import baselines
from ..masks import Association, Masks
from ..mining import Pattern, mine, sample
from .beta import Beta, Tally
from .mixture import Posterior, flip_bin, infer
from .peers import fit_peers
from .reading import Reading, likeliest
from .state import FLIP_BINS, SHIFTS, Cells, ChangeShares, PatternShare, Peers, Priors, State

SAMPLE_TICKS = 80_000
EVEN = (1.0, 1.0, 1.0)
FLAT = Beta(1 / 2, 2)
VAGUE = Cells(Beta(2 / 3, 3), Beta(1 / 3, 3), FLAT, FLAT, FLAT)
VAGUE_PRIORS = Priors((VAGUE, VAGUE, VAGUE), VAGUE, 0.0)


class Evidence(NamedTuple):
    """What one machine says about the priors of its type and signal."""

    kind: str
    signal: int
    wins: list[Tally]
    sizes: list[Tally]
    shifts: list[Association]


def fit(episodes: Sequence[Episode]) -> State:
    """Start from the mined pairs, then take one step of hard EM with the exact posterior."""
    chosen = list(sample(episodes, SAMPLE_TICKS))
    first = _first_guess(chosen, baselines.fit(episodes))
    posteriors = [infer(episode, first) for episode in chosen]
    readings = [list(map(likeliest, posterior.machines)) for posterior in posteriors]
    state = _with_priors(first, [reading for episode in readings for reading in episode])
    full = [p for p, episode in zip(posteriors, chosen, strict=True) if not episode.is_short()]
    short = [p for p, episode in zip(posteriors, chosen, strict=True) if episode.is_short()]
    return state._replace(
        changes=_change_shares(full),
        short_changes=_change_shares(short),
        flip_shares=_flip_shares(posteriors),
        peers=fit_peers(readings),
    )


def _first_guess(episodes: list[Episode], payouts: baselines.State) -> State:
    readings = [Reading(m, Masks.of(m)) for episode in episodes for m in episode.machines]
    mined = mine([reading.masks for reading in readings], lag_sets(2))
    for pattern, followers in mined.items():
        for index, match in followers.items():
            readings[index] = readings[index]._replace(
                pattern=pattern, hot=match.hot, cold=match.cold
            )
    patterns = tuple(PatternShare(pattern, 1.0) for pattern in mined)
    blank = State(patterns, 1.0, EVEN, EVEN, (1.0,) * FLIP_BINS, Peers(), {}, VAGUE_PRIORS, payouts)
    return _with_priors(blank, readings)


def _with_priors(state: State, readings: list[Reading]) -> State:
    followers = Counter(reading.pattern for reading in readings)
    patterns = [pattern for pattern, _ in state.patterns]
    no_pattern, *shares = normalised([followers[pattern] + 1 for pattern in (Pattern(), *patterns)])
    evidence = [
        Evidence(
            r.machine.kind, r.machine.signal, r.win_tallies(), r.size_tallies(), r.size_shifts()
        )
        for r in readings
    ]
    overall = _refined(VAGUE_PRIORS, evidence)
    kinds = sorted({machine.kind for machine in evidence})
    return state._replace(
        patterns=tuple(map(PatternShare, patterns, shares)),
        no_pattern=no_pattern,
        types={kind: _refined(overall, [m for m in evidence if m.kind == kind]) for kind in kinds},
        other_types=overall,
    )


def _refined(parent: Priors, machines: list[Evidence]) -> Priors:
    """The priors for a group of machines, shrunk to those of a wider group."""
    any_signal = _refined_cells(parent.win_cells(0), [machine.wins for machine in machines])
    against, neutral, towards = (
        _refined_cells(any_signal, [m.wins for m in machines if m.signal == signal])
        for signal in baselines.SIGNALS
    )
    sizes = _refined_cells(parent.sizes, [machine.sizes for machine in machines])
    shift = Association.total(table for machine in machines for table in machine.shifts).slope()
    return Priors((against, neutral, towards), sizes, SHIFTS.clamp(shift))


def _refined_cells(parent: Cells, tallies: list[list[Tally]]) -> Cells:
    return Cells(*(prior.refined(row[n] for row in tallies) for n, prior in enumerate(parent)))


def _change_shares(posteriors: Iterable[Posterior]) -> ChangeShares:
    """The expected count of each kind of change, on top of a flat prior."""
    columns = zip(EVEN, *(posterior.changes for posterior in posteriors), strict=True)
    stable, drift, shared = normalised([fsum(column) for column in columns])
    return stable, drift, shared


def _flip_shares(posteriors: list[Posterior]) -> tuple[float, ...]:
    """The expected count of episodes flipping in each bin, on top of one spread over them all."""
    bins = [1 / FLIP_BINS] * FLIP_BINS
    for _, machines in posteriors:
        rows = [weights for machine in machines for _, weights in machine.weights]
        *flips, _ = map(fsum, zip(*rows, strict=True))
        for tick, flipped in enumerate(flips):
            bins[flip_bin(tick, len(flips) - 1)] += flipped / len(machines)
    return tuple(normalised(bins))
