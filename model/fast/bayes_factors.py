"""How well a rule splits one machine's spins, before any constant of the world is known.

A rule sorts the spins into two groups, which swap at a flip. Its Bayes factor says how much better
two free rates explain them than one. Both need only counts of bits.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from math import exp, log
from random import Random
from typing import NamedTuple

from ..episode import LOSS
from ..rule import Rule
from .bits import SpinSets, Ticks, below, ticks_with

SEGMENTS = 7  # a flip may come at the end of any but the last, so a fourteenth is misplaced at most
FLIP_PENALTY = log(2 * (SEGMENTS - 1))  # a flip is as likely as none
# Under Zellner's g-prior, log Bayes factor ≈ gain·g/(1 + g) − log(1 + g)/2. This g expects effects
# of three standard errors, which keeps faint rules in play.
G_PRIOR = 9


class Thinned(SpinSets):
    """Of these spins only some count as evidence, though all serve as lags."""

    kept: Ticks

    @classmethod
    def against(cls, spins: bytes, logits: Iterable[float]) -> "Thinned":
        """Without the pull of known terms, by local case-control sampling.

        Where they multiply the odds of a win by e^z, keeping only e^-z of the wins undoes that.
        """
        sets, uniform = cls.of(spins), Random(spins).random
        pulls = [-z if spin == LOSS else z for spin, z in zip(spins, logits, strict=False)]
        sets.kept = ticks_with(bytes([uniform() < exp(-max(z, 0)) for z in pulls]), (True,))
        return sets

    def complete(self, lags: Iterable[int], start: int = 0) -> Ticks:
        return super().complete(lags, start) & self.kept


class Split(NamedTuple):
    """Spins in two groups: how many there are, and how many of them were hits."""

    spins: int
    hits: int
    first_spins: int
    first_hits: int

    def rates(self) -> tuple[float, float]:
        """The hit rate in the first group and in the second, neither of them 0 or 1."""
        spins, hits = self.spins - self.first_spins, self.hits - self.first_hits
        return (self.first_hits + 0.5) / (self.first_spins + 1), (hits + 0.5) / (spins + 1)


class Match(NamedTuple):
    """One machine against one rule."""

    evidence: float  # the log Bayes factor, against no rule
    unflipped: Ticks  # those before the likeliest flip
    split: Split  # the first group has X = +1 before the flip, and X = −1 after it


def match(sets: SpinSets, rule: Rule) -> Match:
    """The evidence that the machine's wins follow `rule`, with either sign and any one flip."""
    ticks = sets.complete(rule.lags)
    won, fails = sets.won & ticks, ticks & ~sets.holds(rule)
    spins, wins, x_log_x = ticks.bit_count(), won.bit_count(), _x_log_x(sets.cutoff.bit_length())
    best = None
    for unflipped in _segment_ends(sets.cutoff):
        first = fails ^ (ticks & unflipped)
        n, w = first.bit_count(), (first & won).bit_count()
        score = _two_rates(x_log_x, spins, wins, n, w) - (FLIP_PENALTY if best else 0.0)
        if not best or score > best[0] + 1e-9:
            best = (score, unflipped, n, w)
    assert best
    score, unflipped, n, w = best
    gain = score - _two_rates(x_log_x, spins, wins, 0, 0)
    return Match(_log_bayes_factor(gain) - log(2), unflipped, Split(spins, wins, n, w))


def size_evidence(sets: SpinSets, size_lag: int) -> float:
    """The evidence that big wins are likelier, or rarer, after a big win at `size_lag`."""
    after_big, otherwise = sets.size_counts(sets.complete((size_lag,)), size_lag).values()
    if not (any(after_big) and any(otherwise)):  # the data cannot tell
        return 0.0
    wins, bigs = sum(after_big + otherwise), after_big[1] + otherwise[1]
    totals = _x_log_x(sets.cutoff.bit_length()), wins, bigs
    gain = _two_rates(*totals, sum(after_big), after_big[1]) - _two_rates(*totals, 0, 0)
    return _log_bayes_factor(gain)


def agreements(sets: SpinSets, found: Match, rules: Sequence[Rule]) -> list[float]:
    """For each rule, Σ_t X(t)·log(P(spin | X = +1) / P(spin | X = −1)); without lags, X = +1.

    The match of a rule that is roughly right supplies the flip and the two win rates.
    """
    up, down = found.split.rates()
    per_win, per_loss = log(up / down), log((1 - up) / (1 - down))
    scores = []
    for rule in rules:
        ticks = sets.complete(rule.lags)
        agrees = ticks & ((sets.holds(rule) if rule.lags else ticks) ^ ~found.unflipped)
        wins = ticks & sets.won
        among_wins = 2 * (agrees & wins).bit_count() - wins.bit_count()
        among_all = 2 * agrees.bit_count() - ticks.bit_count()
        scores.append(per_win * among_wins + per_loss * (among_all - among_wins))
    return scores


def _log_bayes_factor(gain: float) -> float:
    return gain * G_PRIOR / (1 + G_PRIOR) - log(1 + G_PRIOR) / 2


def _two_rates(f: list[float], spins: int, hits: int, n: int, h: int) -> float:
    """The largest log-likelihood, if a first group of `n` spins with `h` hits has its own rate."""
    return f[h] + f[n - h] - f[n] + f[hits - h] + f[spins - n - hits + h] - f[spins - n]


@cache
def _x_log_x(bits: int) -> list[float]:
    return [0.0] + [x * log(x) for x in range(1, 1 << bits)]


@lru_cache(maxsize=256)
def _segment_ends(cutoff: int) -> list[Ticks]:
    """A history cut into even segments: for each, from the last, all the ticks up to its end."""
    return [below(cutoff * n // SEGMENTS) for n in range(SEGMENTS, 0, -1)]
