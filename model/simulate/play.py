"""Play a world forward, spin by spin. Shares no code with the inference that it is used to test."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from ..contest.score import CONDITIONS
from ..episode import UNSEEN, Episode, Forecast, Machine
from .constants import Constants
from .draws import Uniform, pick, switching_signs
from .reel import SIGNS, Floor, MachineTruth, Reel
from .worlds import World

WARM_UP = 96  # hidden ticks before tick 0, so that a log starts in the rule's steady state
SHORT_RECENT, SHORT_OLDER = 40, 24  # the ticks that a short history keeps
LONGEST_LEAD = 0.75  # of the cutoff, so that even a short log shows the rule before it changes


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


def stream_split(
    world: World, split: str, seed: int, reel: type[Reel] = Reel
) -> Iterator[Simulated]:
    """The same, one at a time. A subclass of `Reel` can play a twist that no world file can."""
    for number in range(getattr(world.episodes, split)):
        yield simulate_episode(world, split, seed, number, reel)


def simulate_episode(
    world: World, split: str, seed: int, number: int, reel: type[Reel] = Reel
) -> Simulated:
    """One episode, which depends on no other. The conditions take turns."""
    uniform = Random(f"{seed} {split} {number}").random
    mechanism, condition = world.mechanism, CONDITIONS[number % len(CONDITIONS)]
    cutoff = pick(range(world.cutoffs[0], world.cutoffs[1] + 1), uniform)
    ticks, ramp = range(-WARM_UP, cutoff + 1), mechanism.ramp if condition == "drift" else 0
    floor = Floor(mechanism, world.machines, ticks, ramp, [], Counter())
    for flip in _flip_times(world, condition, flip_ticks(mechanism, cutoff, ramp), uniform):
        floor.reels.append(reel(floor, flip, uniform))
    hot = switching_signs(pick(SIGNS, uniform), mechanism.switch_rate, len(ticks), uniform)
    for tick, state in zip(ticks, hot, strict=True):
        for each in floor.reels:
            each.spin(tick, mechanism.hot_effect * state, uniform())

    episode_id = f"{world.round}-{split}-e{number:05}"
    machines = []
    for index, each in enumerate(floor.reels):
        name = f"{episode_id}-m{index:03}"
        spins = bytes(map(each.outcomes.__getitem__, range(cutoff)))
        if condition == "short_history":
            spins = _shorten(spins, uniform)
        label = each.outcomes[cutoff]
        machines.append(Machine(f"{name}-next", name, each.kind, each.signal, spins, label))
    reels = [*floor.reels]
    floor.reels.clear()  # they point back at it, and would stay until the next search for cycles
    return Simulated(
        Episode(episode_id, cutoff, tuple(machines)),
        condition,
        tuple(each.forecast() for each in reels),
        tuple(hot[WARM_UP:]),
        tuple(each.truth() for each in reels),
    )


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
        return [pick(ticks, uniform) for _ in range(world.machines)]
    flip = pick(ticks, uniform) if condition == "shared_change" else None
    return [flip] * world.machines


def _shorten(spins: bytes, uniform: Uniform) -> bytes:
    shuffled = sorted(range(len(spins) - SHORT_RECENT), key=lambda _: uniform())
    kept = bytearray(spins)
    for tick in shuffled[SHORT_OLDER:]:
        kept[tick] = UNSEEN
    return bytes(kept)
