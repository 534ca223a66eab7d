"""The organizers' six baselines: payout frequencies, shrunk towards broader ones.

The weights and the half-life are theirs, and the score's reference depends on them.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import fsum
from typing import Annotated, NamedTuple

from ..episode import PAYOUTS, UNSEEN, Episode, Forecast, Machine
from ..support.schema import Range

Count = Annotated[int, Range(0, 1e10)]
Counts = tuple[Count, Count, Count, Count, Count]  # one for each of PAYOUTS

SIGNALS = (-1, 0, 1)
OUTCOMES = range(len(PAYOUTS))
NO_COUNTS = (0, 0, 0, 0, 0)
UNIFORM = (1 / len(PAYOUTS),) * len(PAYOUTS)
HALF_LIFE = 24
# The weight of a spin by its age. After 64 half-lives it no longer shows in a float.
RECENCY = [2 ** (-age / HALF_LIFE) for age in range(64 * HALF_LIFE)]


class PayoutCounts(NamedTuple):
    """How often each payout came, by machine type and then by signal (-1, 0, 1)."""

    counts: dict[str, tuple[Counts, Counts, Counts]]


def fit(episodes: Iterable[Episode]) -> PayoutCounts:
    """Count the payouts in the histories, and in the labels where there are any."""
    totals: dict[str, list[list[int]]] = {}
    for episode in episodes:
        for machine in episode.machines:
            rows = totals.setdefault(machine.kind, [list(NO_COUNTS) for _ in SIGNALS])
            for outcome, count in enumerate(own_counts(machine)):
                rows[SIGNALS.index(machine.signal)][outcome] += count + (machine.label == outcome)
    counts = {kind: tuple(map(tuple, totals[kind])) for kind in sorted(totals)}
    return PayoutCounts._make([counts])


def describe(state: PayoutCounts) -> list[str]:
    """What the state holds, in plain lines."""
    lines = [f"Payouts counted by type and signal, over {sum(_all_counts(state)):,} spins."]
    for kind, rows in state.counts.items():
        losses, spins = sum(row[0] for row in rows), sum(map(sum, rows))
        lines.append(f"Type {kind} won {spins - losses:,} of {spins:,} spins.")
    return lines


def shrink(counts: Sequence[float], prior: Sequence[float], weight: float) -> Forecast:
    """The frequencies of `counts`, after adding `weight` spins that follow `prior`."""
    total = fsum(counts) + weight
    return tuple((count + weight * p) / total for count, p in zip(counts, prior, strict=True))


def own_counts(machine: Machine) -> list[int]:
    """How often each payout came in the machine's history."""
    return [machine.spins.count(outcome) for outcome in OUTCOMES]


def recent_counts(machine: Machine) -> list[float]:
    """The same, with each spin weighed by its age."""
    counts = [0.0] * (UNSEEN + 1)
    for weight, outcome in zip(RECENCY, reversed(machine.spins), strict=False):
        counts[outcome] += weight
    return counts[:UNSEEN]


def global_rates(state: PayoutCounts, machine: Machine) -> Forecast:
    """g = (N_k + 0.5) / (N + 2.5), the same for every machine."""
    return shrink(_all_counts(state), UNIFORM, 2.5)


def context_rates(state: PayoutCounts, machine: Machine) -> Forecast:
    """c = (N_k + 12·g) / (N + 12), counted within the machine's type and signal."""
    rows = state.counts.get(machine.kind)
    counts = rows[SIGNALS.index(machine.signal)] if rows else NO_COUNTS
    return shrink(counts, global_rates(state, machine), 12)


def _all_counts(state: PayoutCounts) -> list[int]:
    rows = (row for rows in state.counts.values() for row in rows)
    return [sum(column) for column in zip(NO_COUNTS, *rows, strict=True)]


def _forecast(
    prior: Callable[[PayoutCounts, Machine], Forecast],
    weight: float,
    evidence: Callable[[Machine], Sequence[float]],
    episode: Episode,
    state: PayoutCounts,
) -> list[Forecast]:
    return [shrink(evidence(m), prior(state, m), weight) for m in episode.machines]


def _no_counts(machine: Machine) -> Counts:
    return NO_COUNTS


FORECASTERS: dict[str, Callable[[Episode, PayoutCounts], list[Forecast]]] = {
    "global": partial(_forecast, global_rates, 1, _no_counts),
    "context": partial(_forecast, context_rates, 1, _no_counts),
    "empirical": partial(_forecast, global_rates, 1, own_counts),
    "recent": partial(_forecast, global_rates, 1, recent_counts),
    "pooled": partial(_forecast, context_rates, 20, own_counts),
    "pooled_recent": partial(_forecast, context_rates, 20, recent_counts),
}
