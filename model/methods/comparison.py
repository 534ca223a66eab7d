"""The held-out comparison: methods against the joint model, on each episode's latest spins."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, product
from math import fsum, sqrt
from operator import sub

from ..episode import UNSEEN, Episode
from ..findings import HeldOutResult
from ..support.workers import Workers
from .registry import Fitted

HELD_OUT = 4  # the latest ticks of each episode: a forecast of each costs a whole inference
# Episodes and ticks, while the result is close. Episodes of few machines count for less.
STAGES = ((10, 2), (32, 2), (96, 2), (96, HELD_OUT))
USUAL_MACHINES = 8
MATERIAL = 0.004  # a lead in Brier loss that would be a pity to miss: about a point
DECISIVE = 2  # standard normal deviates: an equal rival wins one time in forty


def without_held_out(episode: Episode) -> Episode:
    """The episode before the held-out ticks. One more tick gives the labels, where it had any."""
    tick = max(episode.cutoff - HELD_OUT - 1, 0)
    earlier = episode.before(tick)
    machines = (
        early._replace(label=whole.spins[tick])
        if whole.label is not None and episode.cutoff > HELD_OUT and whole.spins[tick] != UNSEEN
        else early
        for early, whole in zip(earlier.machines, episode.machines, strict=True)
    )
    return earlier._replace(machines=tuple(machines))


def brier_losses(methods: Sequence[Fitted], task: tuple[Episode, int]) -> list[list[float]]:
    """Each method's loss on each spin some ticks before the cutoff, forecast one step ahead."""
    episode, ticks_back = task
    tick = episode.cutoff - ticks_back
    outcomes = [machine.spins[tick] if tick >= 0 else UNSEEN for machine in episode.machines]
    if outcomes.count(UNSEEN) == len(outcomes):
        return [[] for _ in methods]
    return [
        [
            fsum((p - (n == outcome)) ** 2 for n, p in enumerate(forecast))
            for forecast, outcome in zip(each.forecast(episode.before(tick)), outcomes, strict=True)
            if outcome != UNSEEN
        ]
        for each in methods
    ]


def compare(
    joint: Fitted, rivals: Sequence[Fitted], episodes: Sequence[Episode], workers: Workers
) -> tuple[HeldOutResult, ...]:
    """Each rival against the joint model, on a sample that widens only while they are close."""
    results: dict[str, HeldOutResult] = {}
    saved: dict[str, dict[int, list[float]]] = {rival.method: {} for rival in rivals}  # by episode
    done: set[tuple[int, int]] = set()
    scale = max(USUAL_MACHINES // max((len(e.machines) for e in episodes), default=1), 1)
    for count, ticks in STAGES:
        sample = product(range(min(scale * count, len(episodes))), range(1, ticks + 1))
        new = [place for place in sample if place not in done]
        done.update(new)
        tasks = [(episodes[n], back) for n, back in new]
        losses = workers.map(partial(brier_losses, [joint, *rivals]), tasks)
        for (n, _), (joints, *others) in zip(new, losses, strict=True):
            for rival, own in zip(rivals, others, strict=True):
                saved[rival.method].setdefault(n, []).extend(map(sub, joints, own))
        results |= {r.method: result_of(r.method, [*saved[r.method].values()]) for r in rivals}
        if not (rivals := [rival for rival in rivals if _is_close(results[rival.method])]):
            break
    return tuple(results.values())


def result_of(name: str, saved: Sequence[Sequence[float]]) -> HeldOutResult:
    """From the loss saved on each held-out spin, by episode."""
    leads, spins = [_mean(each) for each in saved if each], [*chain(*saved)]
    error = None
    if leads[1:]:
        # A few episodes may agree by luck, but can be no surer than their spins, if independent.
        error = round(max(_widened_error(leads), _widened_error(spins)), 9)
    halves = _mean(leads[::2]), _mean(leads[1::2])
    return HeldOutResult(name, len(spins), _mean(leads), error, halves)


def _mean(values: Sequence[float]) -> float:
    return round(fsum(values) / max(len(values), 1), 9)  # so that no last bit decides


def _widened_error(values: Sequence[float]) -> float:
    """The mean's standard error, scaled so that DECISIVE of them reach Student's t quantile."""
    mean, freedom = _mean(values), len(values) - 1
    error = sqrt(fsum((value - mean) ** 2 for value in values) / freedom / len(values))
    # Cornish and Fisher's expansion, to its second order
    z2 = DECISIVE**2
    return error * (1 + (z2 + 1) / 4 / freedom + (5 * z2**2 + 16 * z2 + 3) / 96 / freedom**2)


def _is_close(result: HeldOutResult) -> bool:
    """Whether noise may hide a material lead, or have made one."""
    error = result.error or 0.0
    return MATERIAL - error < result.lead < 2 * DECISIVE * error


def is_better(result: HeldOutResult) -> bool:
    """Ahead on both halves of the episodes, and by more than chance."""
    _, _, lead, error, halves = result
    return error is not None and lead > DECISIVE * error and min(halves) > 0
