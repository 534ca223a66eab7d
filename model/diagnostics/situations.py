"""Situations that a spin can be in. Whatever a model misses should show in one of them.

Each is a set of ticks, and whether a tick is in it does not depend on that tick's own spin. A true
model's residuals then sum to about 0 over it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations, product
from math import tanh
from operator import eq, sub

from ..episode import PAYOUTS, UNSEEN, Episode
from ..fast.bits import SpinSets, Ticks, below, between, ticks_with
from ..fast.columns import Column, from_bytes, ones
from ..fast.rows import above
from ..fitting.e_step import MachineResiduals
from ..mechanism import Mechanism
from ..rule import LAGS, MAX_REACH
from ..win_rule import TERMS, View, views

ALWAYS = ""
AFTER_CHANGE = "after a change"
JUST_BEFORE, JUST_AFTER = "just before a change", "just after a change"
PARTNER = "when one particular machine won"
WHEN_HOT = "while the episode is hot"
FAVOURED = "where the rule favours a win"
FAR_LAGS = range(1, MAX_REACH + 9)  # a little past what the fit searches
NEAR_LAGS = (1, 2, 3)  # where all eight would cost too much
RUNS = (3, 6)
WAKES = (4, 12, 32)  # ticks after a rare payout; any other span overlaps one of them by over half
WINDOWS = (4, 10, 20, 32)  # ticks over which wins and payouts are summed
RANK_WINDOWS = (5, 20)  # fewer, as ranks take longer
WIN_RATES, PAY_RATES = (0.35, 0.6), (0.7, 1.3, 2.2)  # limits for those, which span what is usual
PARTNERS = 8  # the first machines of an episode; of more, they are a fair sample
WITNESSES = 3  # machines; fewer tell too little of the hot state to test their own spins by it
NEAR_CHANGE = 24  # ticks: about a ramp, and enough spins to test
WON = bytes(payout > 0 for payout in PAYOUTS).ljust(256, b"\0")
PAID = bytes(PAYOUTS).ljust(256, b"\0")
Situation = tuple[str, Ticks]  # several with the same words are options, of which any may matter


def situations(
    mechanism: Mechanism, episode: Episode, residuals: Sequence[MachineResiduals]
) -> Iterator[list[Situation]]:
    """The same situations for each machine, in the same order. ALWAYS is the first."""
    seen, shared, ranks = views(episode), [*_shared(episode)], [*_ranks(episode)]
    for found in residuals:
        view = seen[found.number]
        own = [(ALWAYS, -1), *_own(view.machine.spins), *_peers(view, seen)]
        own += [(words, by_machine[found.number]) for words, by_machine in ranks]
        yield [*own, *shared, *_inferred(mechanism, episode, found)]


def _own(spins: bytes) -> Iterator[Situation]:
    _, seen, won, big = SpinSets.of(spins)
    five, twenty = _paid(spins, 5), _paid(spins, 20)
    for lag in FAR_LAGS:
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
    for span in WAKES:
        yield f"within {span} ticks of a payout of 5 or more", _within(five, span)
        yield f"within {span} ticks of a payout of 20", _within(twenty, span)
    yield from _lately("the machine", [spins], WIN_RATES, PAY_RATES)


def _peers(view: View, everyone: Sequence[View]) -> Iterator[Situation]:
    own, peers = view.machine, [each for each in everyone if each is not view]
    won, (often, extreme) = SpinSets.of(own.spins).won, _crowd(view, view.peer_wins)
    for lag in LAGS:
        yield f"when the peers won often at lag {lag}", often << lag
        yield f"when unusually many or few peers won at lag {lag}", extreme << lag
    for a, b in product(NEAR_LAGS, repeat=2):
        words = f"when its own luck at lag {a} differed from its peers' at lag {b}"
        yield words, won << a ^ often << b
    for trait, kin in {
        "type": [each.wins for each in peers if each.machine.kind == own.kind],
        "signal": [each.wins for each in peers if each.machine.signal == own.signal],
    }.items():
        often, _ = _crowd(view, kin)
        for lag in NEAR_LAGS:
            yield f"when the peers of its own {trait} won often at lag {lag}", often << lag


def _crowd(view: View, wins: Sequence[Column]) -> tuple[Ticks, Ticks]:
    """Where the share of these that won is over its median, and where it is in an outer sixth."""
    if not wins:
        return 0, 0
    (shares,) = TERMS["peers"].feature(view._replace(peer_wins=wins), 1)
    ordered = sorted(shares)
    low, middle, high = (ordered[len(ordered) * sixths // 6] for sixths in (1, 3, 5))
    often = ticks_with(shares, range(min(middle + 1, ordered[-1]), 256))
    return often, ticks_with(shares, range(low + 1)) | ticks_with(shares, range(high, 256))


def _shared(episode: Episode) -> Iterator[Situation]:
    """Those that all machines of an episode are in together."""
    logs, five, twenty = [machine.spins for machine in episode.machines], 0, 0
    for spins in logs:
        five, twenty = five | _paid(spins, 5), twenty | _paid(spins, 20)
    winners = [SpinSets.of(spins).won for spins in (logs + [b""] * PARTNERS)[:PARTNERS]]
    for lag in LAGS:
        yield f"when any machine paid 5 or more at lag {lag}", five << lag
        for won in winners:
            yield f"{PARTNER} at lag {lag}", won << lag
    for span in WAKES:
        yield f"within {span} ticks of any machine's payout of 20", _within(twenty, span)
    yield from _lately("the whole episode", logs, (0.45,), (1.3,))
    yield "in the later half of a history", ~below(episode.cutoff // 2)


def _lately(
    who: str, logs: Sequence[bytes], win_rates: Sequence[float], pay_rates: Sequence[float]
) -> Iterator[Situation]:
    for words, amounts, rates in (
        ("won over {:.0%} of its spins", WON, win_rates),
        ("paid over {} a spin", PAID, pay_rates),
    ):
        by_tick = sum(from_bytes(spins.translate(amounts)) for spins in logs)
        for window in WINDOWS:
            sums = by_tick * ones(window)
            for rate in rates:
                over = above(sums, int(rate * window * len(logs)), len(logs[0]))
                yield f"after {window} ticks in which {who} {words.format(rate)}", over << 1


def _ranks(episode: Episode) -> Iterator[tuple[str, list[Ticks]]]:
    """For each machine, where it has lately been first or last in its episode."""
    for (verb, amounts), window in product((("won", WON), ("paid", PAID)), RANK_WINDOWS):
        sums = []
        for machine in episode.machines:
            totals = [0] * window + [0, *accumulate(machine.spins.translate(amounts))]
            sums.append([*map(sub, totals[window:], totals)])
        for words, extreme in (("most", max), ("least", min)):
            record = [*map(extreme, zip(*sums, strict=True))]
            ticks = [_where(map(eq, own, record)) for own in sums]
            yield f"after {window} ticks in which the machine {verb} {words} of its episode", ticks


def _inferred(
    mechanism: Mechanism, episode: Episode, found: MachineResiduals
) -> Iterator[Situation]:
    cutoff = episode.cutoff
    change = found.first_change if found.first_change < cutoff else cutoff + NEAR_CHANGE
    yield AFTER_CHANGE, ~below(change)
    yield JUST_AFTER, between(change, change + NEAR_CHANGE)
    yield JUST_BEFORE, between(max(change - NEAR_CHANGE, 0), change)
    yield FAVOURED, _where([x > 0 for x in found.pattern])
    yield "where the regime favours big wins", _where([z > 0 for z in found.regime])
    yield WHEN_HOT, _where(is_hot(mechanism, episode, found))


def is_hot(mechanism: Mechanism, episode: Episode, found: MachineResiduals) -> list[bool]:
    """By tick, on the evidence of all but the spin itself, which added 2δ·residual to the logit.

    Two spins of an episode still sway each other's flags. So the variance of a sum over flagged
    spins grows, by up to the share of the episode's machines that the sum covers.
    """
    if len(episode.machines) < WITNESSES:
        return [False] * episode.cutoff
    effect, ticks = mechanism.hot_effect, zip(found.hot, found.residuals, strict=True)
    return [2 * chance - 1 > tanh(effect * residual) for chance, residual in ticks]


def _where(holds: Iterable[bool]) -> Ticks:
    return ticks_with(bytes(holds), (True,))


def _paid(spins: bytes, least: int) -> Ticks:
    return ticks_with(spins, range(PAYOUTS.index(least), UNSEEN))


def _within(ticks: Ticks, span: int) -> Ticks:
    """The ticks that follow one of these by `span` at most.

    >>> bin(_within(0b10, 3))
    '0b11100'
    """
    found = 0
    for lag in range(1, span + 1):
        found |= ticks << lag
    return found
