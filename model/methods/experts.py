"""Online Hedge over simple experts, each weighted by its recent Brier loss.

Each expert forecasts every seen spin, and then the next one, from earlier spins only.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from math import fsum
from operator import add
from typing import Annotated, NamedTuple

from ..episode import LOSS, Episode, Forecast, Machine
from ..fast.bits import SpinSets, Ticks, flags
from ..rule import Rule
from ..support.numerics import dot, sigmoid, softmax
from ..support.schema import Range
from ..words import rule_in_words
from . import baselines
from .baselines import PayoutCounts, context_rates
from .lag_rules import discovered, sample, shortlist
from .payouts import logit, nudged, payout_forecast

Track = list[float]  # a number before each outcome, and one more after the last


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
SIZE_LEARNING_RATE = 2.0  # near Bayes' rule: around a rate of 1/2, log loss is twice Brier loss
SLOPES = Range(0.5, 1.5)  # Hedge is nearly calibrated; a fit that says otherwise has too few spins

DISCOVERY_TICKS = 45_000  # about 200 machines: several for each rule, even if all 28 pairs occur
TUNING_TICKS = 20_000  # about 2,000 replayed spins, for only three constants
LATE_SPINS = 24  # of each machine are replayed: those most like the spin to be forecast
DISCOUNTS = (0.98, 0.995)  # memories of 50 and 200 spins: for worlds that change often, and seldom
LEARNING_RATES = (2.0, 6.0)  # about Bayes' rule, and a quicker one that follows the leader
SLOPE_PRIOR = 50.0  # the precision of a normal prior on the slope: 1 ± 0.14
NEWTON_STEPS = 3  # the slope starts near its best, and each step squares the error


class ExpertsState(NamedTuple):
    """The rules, Hedge's constants and the payout counts that experts shrink to."""

    rules: tuple[Rule, ...]
    learning_rate: Annotated[float, Range(0, 100)]  # η: an expert weighs e^(−η·loss)
    discount: Annotated[float, Range(0, 1)]  # the share of a loss that is left one spin later
    slope: Annotated[float, SLOPES]  # calibration: scales the logit's move from the usual rate
    payouts: PayoutCounts


STATE_TYPE = ExpertsState


def describe(state: ExpertsState) -> list[str]:
    """What the state holds, in plain lines."""
    rules = [f"Rule experts follow {rule_in_words(rule)}." for rule in state.rules]
    return [
        *(rules or ["No rule was found, so there are no rule experts."]),
        f"Hedge learns at rate {state.learning_rate:g}."
        f" Each spin discounts earlier losses by {state.discount:g}.",
        f"Calibration scales the move from a type's usual win rate by {state.slope:.2f}.",
    ]


def forecast(episode: Episode, state: ExpertsState) -> list[Forecast]:
    """Hedge's forecast for each machine."""
    forecasts = []
    panels = win_panels(episode, state.rules, state.payouts)
    for machine, wins in zip(episode.machines, panels, strict=True):
        raw = next_forecast(wins.tracks, wins.outcomes, state.learning_rate, state.discount)
        win = nudged(wins.usual, state.slope * (logit(raw) - logit(wins.usual)))
        sizes = size_panel(machine, state.rules, state.payouts)
        big = next_forecast(sizes.tracks, sizes.outcomes, SIZE_LEARNING_RATE, discount=1.0)
        forecasts.append(payout_forecast(win, big, machine, state.payouts))
    return forecasts


def losses(forecasts: Track, outcomes: bytes, discount: float) -> Track:
    """An expert's discounted Brier loss so far: L ← discount·L + (forecast − outcome)²."""
    loss = 0.0
    pairs = zip(forecasts, outcomes, strict=False)
    return [0.0] + [loss := discount * loss + (p - won) * (p - won) for p, won in pairs]


def hedged(forecasts: Sequence[float], losses: Sequence[float], learning_rate: float) -> float:
    """The experts' forecasts, averaged with weights in proportion to e^(−η·L)."""
    return dot(softmax([-learning_rate * loss for loss in losses]), forecasts)


def next_forecast(
    tracks: list[Track], outcomes: bytes, learning_rate: float, discount: float
) -> float:
    """Hedge's forecast of the outcome that follows `outcomes`."""
    final = [losses(track, outcomes, discount)[-1] for track in tracks]
    return hedged([track[-1] for track in tracks], final, learning_rate)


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


class Replay(NamedTuple):
    """One spin, as Hedge forecast it."""

    usual: float
    forecast: float
    outcome: int


def fit(episodes: Sequence[Episode]) -> ExpertsState:
    """The constants with the least Brier loss; the first listed where there is no evidence."""
    payouts = baselines.fit(episodes)
    rules = tuple(rule for rule in discovered(sample(episodes, DISCOVERY_TICKS)) if rule.inputs)
    replays: dict[tuple[float, float], list[Replay]] = {
        (rate, discount): [] for discount in DISCOUNTS for rate in LEARNING_RATES
    }
    for episode in sample(episodes, TUNING_TICKS):
        for panel in win_panels(episode, rules, payouts):
            for constants, replay in _replays(panel):
                replays[constants].append(replay)
    best = min(replays, key=lambda constants: _brier(replays[constants]))
    return ExpertsState(rules, *best, calibration_slope(replays[best]), payouts)


def _replays(panel: Panel) -> Iterator[tuple[tuple[float, float], Replay]]:
    usual, outcomes, tracks = panel
    for discount in DISCOUNTS:
        records = [losses(track, outcomes, discount) for track in tracks]
        for spin in range(len(outcomes))[-LATE_SPINS:]:
            forecasts, so_far = ([row[spin] for row in rows] for rows in (tracks, records))
            for rate in LEARNING_RATES:
                forecast = hedged(forecasts, so_far, rate)
                yield (rate, discount), Replay(usual, forecast, outcomes[spin])


def _brier(replays: list[Replay]) -> float:
    # Rounded, so that no last bit decides between equals.
    return round(fsum((forecast - outcome) ** 2 for _, forecast, outcome in replays), 6)


def calibration_slope(replays: list[Replay]) -> float:
    """The likeliest a in: logit P(win) = logit usual + a·(logit forecast − logit usual)."""
    points = [(logit(usual), logit(p) - logit(usual), outcome) for usual, p, outcome in replays]
    slope = 1.0
    for _ in range(NEWTON_STEPS):
        score, information = SLOPE_PRIOR * (1 - slope), SLOPE_PRIOR
        for start, move, outcome in points:
            p = sigmoid(start + slope * move)
            score += (outcome - p) * move
            information += p * (1 - p) * move * move
        slope = SLOPES.clamp(slope + score / information)
    return slope
