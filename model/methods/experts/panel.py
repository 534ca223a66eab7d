"""The experts. Each forecasts every seen spin, and then the next one, from earlier spins only."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from math import fsum
from operator import add
from typing import NamedTuple

from ...episode import LOSS, Episode, Machine
from ...fast.bits import SpinSets, Ticks, flags
from ...rule import Rule
from ..baselines import PayoutCounts, context_rates
from ..lag_rules import shortlist
from .hedge import Track


class Memory(NamedTuple):
    kept: float  # the share of a cell's counts that is left after its next spin
    prior_spins: float  # how hard the counts are shrunk to the type and signal


# Memories of 10, 40 and all spins, a factor of about 4 apart; Hedge picks among them. A machine's
# overall rate stays near its type's, so the counts are shrunk hard.
FREQUENCY_MEMORIES = (Memory(0.9, 6), Memory(0.975, 12), Memory(1, 30))
RULE_MEMORIES = (Memory(0.9, 0.7), Memory(1, 1))  # a rule's cells lie far from the usual rate
SIZE_RULE_MEMORY = Memory(1, 4)  # sizes never flip, and their cells lie less far from it
LUCK_MEMORY = Memory(0.9, 10)  # in ticks, and shrunk by about one tick's wins and losses
UNKNOWN = 0  # the cell of a spin whose lags were not seen; the known ones are 1 and 2


class Panel(NamedTuple):
    """Experts on one yes-or-no question about one machine."""

    usual: float  # the rate for the machine's type and signal
    outcomes: bytes
    tracks: list[Track]


def win_panels(episode: Episode, rules: Sequence[Rule], payouts: PayoutCounts) -> Iterator[Panel]:
    """For each machine, the experts on whether a spin wins."""
    histories = [SpinSets.of(machine.spins) for machine in episode.machines]
    rates = [1 - context_rates(payouts, machine)[LOSS] for machine in episode.machines]
    luck = _luck(histories, rates)
    for sets, usual in zip(histories, rates, strict=True):
        asked = flags(sets.seen, sets.cutoff) + b"\1"
        outcomes = bytes(compress(flags(sets.won, sets.cutoff), asked))
        tracks = [frequencies(repeat(1), outcomes, usual, m) for m in FREQUENCY_MEMORIES]
        tracks.append([usual * odds / (usual * odds + 1 - usual) for odds in compress(luck, asked)])
        for rule in shortlist(sets, rules):
            cells = _cells(*sets.cells(rule), asked)
            tracks += [frequencies(cells, outcomes, usual, m) for m in RULE_MEMORIES]
        yield Panel(usual, outcomes, tracks)


def size_panel(machine: Machine, rules: Sequence[Rule], payouts: PayoutCounts) -> Panel:
    """The experts on whether a win pays 2 or more."""
    sets = SpinSets.of(machine.spins)
    _, small, *big = context_rates(payouts, machine)
    usual = fsum(big) / (small + fsum(big))
    asked = flags(sets.won, sets.cutoff) + b"\1"
    outcomes = bytes(compress(flags(sets.big, sets.cutoff), asked))
    tracks = [frequencies(repeat(1), outcomes, usual, FREQUENCY_MEMORIES[-1])]
    for lag in sorted({rule.size_lag for rule in rules if rule.size_lag}):
        cells = _cells(*sets.size_cells(lag), asked)
        tracks.append(frequencies(cells, outcomes, usual, SIZE_RULE_MEMORY))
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


def _cells(first: Ticks, second: Ticks, asked: bytes) -> bytes:
    """At each asked tick, 1 or 2 for the set that holds it, or UNKNOWN."""
    known, in_second = (flags(ticks, len(asked)) for ticks in (first | second, second))
    return bytes(compress(map(add, known, in_second), asked))


def _luck(histories: list[SpinSets], rates: list[float]) -> list[float]:
    """The episode expert: before each tick, all machines' recent odds of a win over their usual."""
    kept, prior = LUCK_MEMORY
    seen = zip(*(flags(sets.seen, sets.cutoff) for sets in histories), strict=True)
    won = zip(*(flags(sets.won, sets.cutoff) for sets in histories), strict=True)
    spins = wins = due = 0.0
    luck = [1.0]
    for played, winners in zip(seen, won, strict=True):
        spins = kept * spins + sum(played)
        wins = kept * wins + sum(winners)
        due = kept * due + fsum(compress(rates, played))
        luck.append((wins + prior) / (due + prior) * (spins - due + prior) / (spins - wins + prior))
    return luck
