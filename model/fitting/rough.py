"""How well a rule splits one machine's spins, before any constant of the world is known.

A rule sorts the spins into two groups, which swap at a flip. Its evidence is how much better two
free rates explain them than one.
"""

from functools import cache, lru_cache
from math import log
from typing import NamedTuple

from ..bits import Planes, below, planes, rule_holds, with_lags_seen
from ..episode import Machine
from ..rule import Rule

SEGMENTS = 7  # a flip may come at the end of any but the last
FLIP_PRICE = log(2 * (SEGMENTS - 1))
# Under Zellner's g-prior, log Bayes factor ≈ gain·g/(1 + g) − log(1 + g)/2.
G_PRIOR = 9


class Record(NamedTuple):
    """One machine's log."""

    kind: str
    cutoff: int
    planes: Planes

    @classmethod
    def of(cls, machine: Machine) -> "Record":
        return cls(machine.kind, len(machine.spins), planes(machine.spins))

    def complete(self, lags: tuple[int, ...]) -> int:
        """The counted ticks that were seen along with these lags."""
        return with_lags_seen(self.planes.counted, self.planes.seen, lags)


class Split(NamedTuple):
    """Spins in two groups: how many there are, and how many of them were hits."""

    spins: int
    hits: int
    first_spins: int
    first_hits: int

    def rates(self) -> tuple[float, float]:
        """The hit rate in the first group and in the second, neither of them 0 or 1."""
        second_spins, second_hits = self.spins - self.first_spins, self.hits - self.first_hits
        return (self.first_hits + 0.5) / (self.first_spins + 1), (second_hits + 0.5) / (
            second_spins + 1
        )


class Verdict(NamedTuple):
    evidence: float  # log Bayes factor, against no rule
    unflipped: int  # the ticks before the likeliest flip
    split: Split  # the first group has X = +1 before the flip, and X = −1 after it


def win_verdict(record: Record, rule: Rule) -> Verdict:
    """The evidence that the machine's wins follow `rule`, with either sign and any one flip."""
    ticks = record.complete(rule.lags)
    won = record.planes.won & ticks
    holds = rule_holds(rule, record.planes.won, ticks)
    fails, spins, wins = ticks ^ holds, ticks.bit_count(), won.bit_count()
    ends, x_log_x = _segment_ends(record.cutoff), _x_log_x(record.cutoff.bit_length())
    best = None
    for unflipped in reversed(ends):
        first = fails ^ (ticks & unflipped)
        n, w = first.bit_count(), (first & won).bit_count()
        score = _two_rates(x_log_x, spins, wins, n, w) - (FLIP_PRICE if best else 0.0)
        if not best or score > best[0] + 1e-9:
            best = (score, unflipped, n, w)
    assert best
    score, unflipped, n, w = best
    gain = score - _two_rates(x_log_x, spins, wins, 0, 0)
    return Verdict(_log_bayes_factor(gain) - log(2), unflipped, Split(spins, wins, n, w))


def size_evidence(record: Record, size_lag: int) -> float:
    """The evidence that big wins are likelier, or rarer, after a big win at `size_lag`."""
    _, won, big = record.planes
    wins = record.complete((size_lag,)) & won
    first = record.planes.after_big(wins, size_lag)
    if first in (0, wins):  # one group is empty, so the data cannot tell
        return 0.0
    totals = _x_log_x(record.cutoff.bit_length()), wins.bit_count(), (wins & big).bit_count()
    gain = _two_rates(*totals, first.bit_count(), (first & big).bit_count())
    return _log_bayes_factor(gain - _two_rates(*totals, 0, 0))


def _log_bayes_factor(gain: float) -> float:
    return gain * G_PRIOR / (1 + G_PRIOR) - log(1 + G_PRIOR) / 2


def _two_rates(f: list[float], spins: int, hits: int, n: int, h: int) -> float:
    """The largest log-likelihood, if a first group of `n` spins with `h` hits has its own rate."""
    return f[h] + f[n - h] - f[n] + f[hits - h] + f[spins - n - hits + h] - f[spins - n]


@cache
def _x_log_x(bits: int) -> list[float]:
    return [0.0] + [x * log(x) for x in range(1, 1 << bits)]


@lru_cache(maxsize=256)
def _segment_ends(cutoff: int) -> list[int]:
    """A history cut into even segments: for each, all the ticks up to its end."""
    return [below(cutoff * n // SEGMENTS) for n in range(1, SEGMENTS + 1)]
