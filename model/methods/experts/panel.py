"""The experts. Each forecasts every seen spin, and then the next one, from earlier spins only."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from math import fsum
from operator import add
from typing import NamedTuple

from ...episode import LOSS, Episode, Machine
from .. import baselines
from ..masks import Masks
from ..mining import SHORTLIST, Pattern, matches
from .hedge import Track


class Memory(NamedTuple):
    kept: float  # the share of a cell's counts that is left after its next spin
    prior_spins: float  # how hard the counts are shrunk to the type and signal


FREQUENCY_MEMORIES = (Memory(0.9, 6), Memory(0.975, 12), Memory(1, 30))  # short, medium, all-time
PATTERN_MEMORIES = (Memory(0.9, 0.7), Memory(1, 1))
SIZE_FREQUENCY_MEMORY, SIZE_PATTERN_MEMORY = Memory(1, 30), Memory(1, 4)
LUCK_MEMORY = Memory(0.9, 10)
UNKNOWN = 0  # the cell of a spin whose lags were not seen; the known ones are 1 and 2


class Panel(NamedTuple):
    """Experts on one yes-or-no question about one machine."""

    usual: float  # the rate for the machine's type and signal
    outcomes: bytes
    tracks: list[Track]


def win_panels(
    episode: Episode, patterns: Sequence[Pattern], payouts: baselines.State
) -> Iterator[Panel]:
    """For each machine, the experts on whether a spin wins."""
    histories = [Masks.of(machine) for machine in episode.machines]
    rates = [1 - baselines.context_rates(payouts, machine)[LOSS] for machine in episode.machines]
    luck = _luck(histories, rates)
    for masks, usual in zip(histories, rates, strict=True):
        asked = masks.flags(masks.seen) + b"\1"
        outcomes = bytes(compress(masks.flags(masks.wins), asked))
        tracks = [frequencies(repeat(1), outcomes, usual, m) for m in FREQUENCY_MEMORIES]
        tracks.append([usual * odds / (usual * odds + 1 - usual) for odds in compress(luck, asked)])
        for lags in _lags_to_follow(masks, patterns):
            cells = _cells(masks, masks.parity_cells(lags), asked)
            tracks += [frequencies(cells, outcomes, usual, m) for m in PATTERN_MEMORIES]
        yield Panel(usual, outcomes, tracks)


def size_panel(machine: Machine, patterns: Sequence[Pattern], payouts: baselines.State) -> Panel:
    """The experts on whether a win pays 2 or more."""
    masks = Masks.of(machine)
    _, small, *big = baselines.context_rates(payouts, machine)
    usual = fsum(big) / (small + fsum(big))
    asked = masks.flags(masks.wins) + b"\1"
    outcomes = bytes(compress(masks.flags(masks.bigs), asked))
    tracks = [frequencies(repeat(1), outcomes, usual, SIZE_FREQUENCY_MEMORY)]
    for lag in sorted({pattern.size_lag for pattern in patterns if pattern.size_lag}):
        cells = _cells(masks, masks.size_cells(lag), asked)
        tracks.append(frequencies(cells, outcomes, usual, SIZE_PATTERN_MEMORY))
    return Panel(usual, outcomes, tracks)


def frequencies(cells: Iterable[int], outcomes: bytes, usual: float, memory: Memory) -> Track:
    """The discounted frequency of a yes in each spin's cell, shrunk to `usual`.

    In the unknown cell, the expert has nothing to add to `usual`.
    """
    kept, prior_spins = memory
    prior_hits = prior_spins * usual
    hits, spins, rates = [0.0] * 3, [0.0] * 3, [usual] * 3
    track = []
    for cell, outcome in zip(cells, outcomes + b"\0", strict=False):  # the extra one is never used
        track.append(rates[cell])
        if cell != UNKNOWN:
            hits[cell] = k = kept * hits[cell] + outcome
            spins[cell] = n = kept * spins[cell] + 1.0
            rates[cell] = (k + prior_hits) / (n + prior_spins)
    return track


def _cells(masks: Masks, sets: tuple[int, int], asked: bytes) -> bytes:
    """At each asked tick, 1 or 2 for the set that holds it, or UNKNOWN."""
    known, second = (
        masks.flags(ticks) + bytes([masks.at_cutoff(ticks)])
        for ticks in (sets[0] | sets[1], sets[1])
    )
    return bytes(compress(map(add, known, second), asked))


def _lags_to_follow(masks: Masks, patterns: Sequence[Pattern]) -> list[tuple[int, ...]]:
    candidates = [pattern.lags for pattern in patterns]
    if len(candidates) <= SHORTLIST:
        return candidates
    return [match.lags for match in matches(masks, candidates)[:SHORTLIST]]


def _luck(histories: list[Masks], rates: list[float]) -> list[float]:
    """The episode expert: before each tick, all machines' recent odds of a win over their usual."""
    kept, prior = LUCK_MEMORY
    seen = zip(*(masks.flags(masks.seen) for masks in histories), strict=True)
    won = zip(*(masks.flags(masks.wins) for masks in histories), strict=True)
    spins = wins = due = 0.0
    luck = [1.0]
    for played, winners in zip(seen, won, strict=True):
        spins = kept * spins + sum(played)
        wins = kept * wins + sum(winners)
        due = kept * due + fsum(compress(rates, played))
        luck.append((wins + prior) / (due + prior) * (spins - due + prior) / (spins - wins + prior))
    return luck
