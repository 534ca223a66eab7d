"""Play a world forward, spin by spin. Shares no code with the inference that it is used to test."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import cos, exp, fsum, log, sqrt, tau
from random import Random
from typing import NamedTuple, TypeVar

from ..contest.score import CONDITIONS
from ..episode import LOSS, PAYOUTS, UNSEEN, Episode, Forecast, Machine
from ..rule import MAX_REACH, Rule
from .constants import Constants
from .worlds import World

T = TypeVar("T")
Uniform = Callable[[], float]  # Random.random: the only draw that all Pythons promise to repeat

WARM_UP = 96  # hidden ticks before tick 0, so that a log starts in the rule's steady state
SHORT_RECENT, SHORT_OLDER = 40, 24  # the ticks that a short history keeps
LONGEST_LEAD = 0.75  # of the cutoff, so that even a short log shows the rule before it changes
BIG_WIN = PAYOUTS.index(2)  # this outcome and those above it set Z to +1


class MachineTruth(NamedTuple):
    """What a forecaster cannot see of one machine."""

    rule: Rule
    sign: int  # s
    size_sign: int
    flip: int | None  # the first tick after an abrupt flip, or the middle of a ramp
    offset: float  # u, at the cutoff


class Simulated(NamedTuple):
    """An episode, labels included, with its answers. Sequences are in machine order."""

    episode: Episode
    condition: str
    forecasts: tuple[Forecast, ...]  # the true probabilities at the cutoff
    hot: tuple[int, ...]  # H at each tick, the cutoff included
    truths: tuple[MachineTruth, ...]


def simulate_split(world: World, split: str, seed: int) -> list[Simulated]:
    """All the episodes of a split."""
    return list(stream_split(world, split, seed))


def stream_split(world: World, split: str, seed: int) -> Iterator[Simulated]:
    """The same, one at a time."""
    for number in range(getattr(world.episodes, split)):
        yield simulate_episode(world, split, seed, number)


def simulate_episode(world: World, split: str, seed: int, number: int) -> Simulated:
    """One episode, which depends on no other. The conditions take turns."""
    uniform = Random(f"{seed} {split} {number}").random
    mechanism, condition = world.mechanism, CONDITIONS[number % len(CONDITIONS)]
    cutoff = _pick(range(world.cutoffs[0], world.cutoffs[1] + 1), uniform)
    ramp = mechanism.ramp if condition == "drift" else 0
    flips = _flip_times(world, condition, flip_ticks(mechanism, cutoff, ramp), uniform)
    reels = [_Reel(mechanism, cutoff, flip, ramp, uniform) for flip in flips]
    hot = _hot_path(mechanism.switch_rate, WARM_UP + cutoff + 1, uniform)
    _play(reels, hot, mechanism, uniform)

    episode_id = f"{world.round}-{split}-e{number:05}"
    machines = []
    for index, reel in enumerate(reels):
        name, spins = f"{episode_id}-m{index:03}", bytes(reel.outcomes[-cutoff - 1 : -1])
        if condition == "short_history":
            spins = _shorten(spins, uniform)
        label = reel.outcomes[-1]
        machines.append(Machine(f"{name}-next", name, reel.kind, reel.signal, spins, label))
    return Simulated(
        Episode(episode_id, cutoff, tuple(machines)),
        condition,
        tuple(tuple(weight / fsum(reel.weights) for weight in reel.weights) for reel in reels),
        tuple(hot[WARM_UP:]),
        tuple(reel.truth for reel in reels),
    )


class _Reel:
    """One machine in play. A step is a tick counted from the start of the warm-up."""

    def __init__(
        self, mechanism: Constants, cutoff: int, flip: int | None, ramp: int, uniform: Uniform
    ) -> None:
        self.kind = _pick(sorted(mechanism.payout_weights), uniform)
        self.signal = _pick((-1, 0, 1), uniform)
        shares = list(accumulate(share for _, share in mechanism.rules))
        rule = mechanism.rules[bisect(shares[:-1], uniform() * shares[-1])].rule
        sign, size_sign = _pick((-1, 1), uniform), _pick((-1, 1), uniform)
        ticks = range(-WARM_UP, cutoff + 1)
        offsets = _offset_path(mechanism, len(ticks), uniform)
        self.truth = MachineTruth(rule, sign, size_sign, flip, offsets[-1])

        self.base = mechanism.payout_weights[self.kind]  # b
        self.lags, self.size_lag = rule.lags[::-1], rule.size_lag
        self.values = [rule.value(cell) for cell in range(len(rule.table))]  # X, by cell
        self.gains = [mechanism.strength * sign * _direction(tick, flip, ramp) for tick in ticks]
        self.levels = [mechanism.signal_effect * self.signal + offset for offset in offsets]
        tilt = mechanism.size_tilt * size_sign
        self.tilts = (exp(-tilt), exp(tilt))  # e^(τ·Z) after a small payout and after a big one
        self.outcomes = [LOSS] * MAX_REACH
        self.weights = self.base  # of the payouts, at the latest spin

    def spin(self, step: int, surroundings: float, draw: float) -> bool:
        """Play one tick, given δ·H + λ·(peers − 0.5) and a uniform draw. True for a win."""
        outcomes, cell = self.outcomes, 0
        for lag in self.lags:
            cell += cell + (outcomes[-lag] != LOSS)
        # z = K·s·m(t)·X(t) + (β·signal + u) + (δ·H(t) + λ·(peers(t) − 0.5))
        win = exp(self.gains[step] * self.values[cell] + self.levels[step] + surroundings)
        big = win * self.tilts[outcomes[-self.size_lag] >= BIG_WIN] if self.size_lag else win
        b0, b1, b2, b5, b20 = self.base
        self.weights = w0, w1, w2, w5, w20 = b0, b1 * win, b2 * big, b5 * big, b20 * big
        point = draw * (w0 + w1 + w2 + w5 + w20)
        outcomes.append(bisect((w0, w0 + w1, w0 + w1 + w2, w0 + w1 + w2 + w5), point))
        return point >= w0


def _play(reels: list[_Reel], hot: list[int], mechanism: Constants, uniform: Uniform) -> None:
    others = len(reels) - 1
    nudges = [
        mechanism.peer_effect * (n / others - 0.5) if others else 0.0 for n in range(others + 1)
    ]
    wins = [[False] * len(reels)] * mechanism.peer_lag
    for step, state in enumerate(hot):
        heat, earlier = mechanism.hot_effect * state, wins.pop(0)
        winners = sum(earlier)
        wins.append(
            [
                reel.spin(step, heat + nudges[winners - won], uniform())
                for reel, won in zip(reels, earlier, strict=True)
            ]
        )


def _direction(tick: int, flip: int | None, ramp: int) -> float:
    """m(t): +1 before the flip and -1 after it, along a line `ramp` ticks long."""
    if flip is None or 2 * (flip - tick) > ramp:
        return 1.0
    return -1.0 if 2 * (tick - flip) >= ramp else 2 * (flip - tick) / ramp


def flip_ticks(mechanism: Constants, cutoff: int, ramp: int) -> range:
    """Where the middle of a change that takes `ramp` ticks may lie."""
    if mechanism.flip_range:
        first, last = (round(share * cutoff) for share in mechanism.flip_range)
    else:
        scale = min(1, LONGEST_LEAD * cutoff / max(1, mechanism.change_lead[1]))
        last, first = (cutoff - round(scale * lead) + ramp // 2 for lead in mechanism.change_lead)
    return range(first, last + 1)


def _flip_times(world: World, condition: str, ticks: range, uniform: Uniform) -> list[int | None]:
    if condition == "drift":
        return [_pick(ticks, uniform) for _ in range(world.machines)]
    flip = _pick(ticks, uniform) if condition == "shared_change" else None
    return [flip] * world.machines


def _hot_path(switch_rate: float, length: int, uniform: Uniform) -> list[int]:
    path = [_pick((-1, 1), uniform)]
    for _ in range(length - 1):
        path.append(-path[-1] if uniform() < switch_rate else path[-1])
    return path


def _offset_path(mechanism: Constants, length: int, uniform: Uniform) -> list[float]:
    """u at each step: constant, or a stationary AR(1) process."""
    path = [mechanism.offset_spread * _normal(uniform)]
    if mechanism.offset_memory is None:
        return path * length
    kept = exp(-1 / mechanism.offset_memory)
    shock = mechanism.offset_spread * sqrt(1 - kept * kept)
    for _ in range(length - 1):
        path.append(kept * path[-1] + shock * _normal(uniform))
    return path


def _shorten(spins: bytes, uniform: Uniform) -> bytes:
    shuffled = sorted(range(len(spins) - SHORT_RECENT), key=lambda _: uniform())
    kept = bytearray(spins)
    for tick in shuffled[SHORT_OLDER:]:
        kept[tick] = UNSEEN
    return bytes(kept)


def _pick(options: Sequence[T], uniform: Uniform) -> T:
    return options[int(uniform() * len(options))]


def _normal(uniform: Uniform) -> float:
    """A standard normal draw, by Box and Muller's method."""
    return sqrt(-2 * log(1 - uniform())) * cos(tau * uniform())
