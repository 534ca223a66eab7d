"""Situations that a spin can be in. Whatever a model misses should show in one of them.

Each is a flag for every tick, which does not depend on that tick's own spin. A true model's
residuals then sum to about 0 over it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, count, product
from operator import sub

from ..episode import LOSS, PAYOUTS, UNSEEN, Episode
from ..fast.bits import SpinSets, below, between, flags, ticks_with
from ..fitting.e_step import MachineResiduals
from ..rule import LAGS, MAX_REACH

ALWAYS = ""
AFTER_CHANGE = "after a change"
WHEN_HOT = "while the episode is hot"
FAVOURED = "where the rule favours a win"
SAME_TICK = "when the peers won often on the same tick"
WINDOWS = (4, 12, 32)  # ticks; any other window overlaps one of them by over half
NEAR_LAGS = (1, 2, 3)  # for own and peers' wins together; all 64 pairs would cost a third more
RUNS = (3, 6)
NEAR_CHANGE = 24  # ticks: about a ramp, and enough spins to test
Situation = tuple[str, int]  # its words, and its ticks


def situations(episode: Episode, found: MachineResiduals) -> dict[str, bytes]:
    """The same situations for every machine, in the same order. ALWAYS is the first."""
    spins = episode.machines[found.number].spins
    peers = [m.spins for n, m in enumerate(episode.machines) if n != found.number]
    every = [(ALWAYS, -1), *_own(spins), *_peers(peers, spins), *_inferred(spins, found)]
    return {words: flags(ticks, len(spins)) for words, ticks in every}


def _own(spins: bytes) -> Iterator[Situation]:
    _, seen, won, big = SpinSets.of(spins)
    five, twenty = _paid(spins, 5), _paid(spins, 20)
    for lag in range(1, 2 * MAX_REACH + 1):
        yield f"after a win at lag {lag}", won << lag
    for lag in LAGS:
        yield f"after a payout of 2 or more at lag {lag}", big << lag
        yield f"after a payout of 5 or more at lag {lag}", five << lag
    for a, b in combinations(LAGS, 2):
        yield f"when just one of the lags ({a},{b}) won", won << a ^ won << b
        yield f"when just one of the lags ({a},{b}) paid 2 or more", big << a ^ big << b
    for length in RUNS:
        yield f"after {length} wins in a row", ~_within(~won, length)
        yield f"after {length} losses in a row", ~_within(~(seen ^ won), length)
    wins, pays = [LOSS < spin < UNSEEN for spin in spins], [(*PAYOUTS, 0)[spin] for spin in spins]
    for window in WINDOWS:
        yield f"within {window} ticks of a payout of 5 or more", _within(five, window)
        yield f"within {window} ticks of a payout of 20", _within(twenty, window)
        yield f"after {window} ticks with more wins than usual", _above_usual(wins, window)
        yield f"after {window} ticks that paid more than usual", _above_usual(pays, window)


def _peers(peers: Sequence[bytes], own: bytes) -> Iterator[Situation]:
    by_tick = [bytes(tick) for tick in zip(*peers, strict=True)] or [b""] * len(own)
    wins = [len(tick) - tick.count(LOSS) - tick.count(UNSEEN) for tick in by_tick]
    often, five, twenty = _above_usual(wins, 1), 0, 0
    for spins in peers:
        five, twenty = five | _paid(spins, 5), twenty | _paid(spins, 20)
    yield SAME_TICK, often >> 1
    for lag in LAGS:
        yield f"when the peers won often at lag {lag}", often << lag - 1
        yield f"when a peer paid 5 or more at lag {lag}", five << lag
    won = SpinSets.of(own).won
    for a, b in product(NEAR_LAGS, repeat=2):
        words = f"when its own luck at lag {a} differed from its peers' at lag {b}"
        yield words, won << a ^ often << b - 1
    for window in WINDOWS:
        yield f"within {window} ticks of a peer's payout of 20", _within(twenty, window)
        yield f"after {window} ticks in which the peers won often", _above_usual(wins, window)


def _inferred(spins: bytes, found: MachineResiduals) -> Iterator[Situation]:
    change = found.first_change if found.first_change < len(spins) else len(spins) + NEAR_CHANGE
    yield AFTER_CHANGE, ~below(change)
    yield "just after a change", between(change, change + NEAR_CHANGE)
    yield "just before a change", between(max(change - NEAR_CHANGE, 0), change)
    yield FAVOURED, _where([x > 0 for x in found.pattern])
    yield "where the regime favours big wins", _where([z > 0 for z in found.regime])
    yield WHEN_HOT, _where([chance > 0.5 for chance in found.hot])


def _where(holds: Sequence[bool]) -> int:
    return ticks_with(bytes(holds), (True,))


def _paid(spins: bytes, least: int) -> int:
    return ticks_with(spins, range(PAYOUTS.index(least), UNSEEN))


def _within(ticks: int, window: int) -> int:
    """The ticks that follow one of these by `window` at most.

    >>> bin(_within(0b10, 3))
    '0b11100'
    """
    found = 0
    for lag in range(1, window + 1):
        found |= ticks << lag
    return found


def _above_usual(numbers: Sequence[int], window: int) -> int:
    """The ticks before which the latest `window` numbers were above the mean so far."""
    totals = [*accumulate(numbers, initial=0)]
    ticks = zip(map(sub, totals[window:], totals), totals[window:], count(window))
    return _where([latest * tick > total * window for latest, total, tick in ticks]) << window
