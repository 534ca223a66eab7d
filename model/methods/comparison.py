"""Comparing two forecasters on spins that neither was fitted on, paired by episode."""

from collections.abc import Sequence
from functools import partial
from math import fsum, sqrt
from operator import sub
from typing import NamedTuple

from ..episode import UNSEEN, Episode
from ..findings import Standing
from ..params import Params
from ..support.workers import Workers
from .registry import method

HELD_OUT = 4  # the latest ticks of each episode
# Episodes and ticks, while the result is close. Episodes of few machines count for less.
STAGES = ((10, 2), (32, 2), (96, 2), (96, HELD_OUT))
USUAL_MACHINES = 8
MATERIAL = 0.004  # a lead in Brier loss that would be a pity to miss
DECISIVE = 2  # standard errors


class Lead(NamedTuple):
    """How far one forecaster is ahead of another, on average over the episodes."""

    mean: float
    error: float | None  # unknown with under two episodes

    @classmethod
    def of(cls, leads: Sequence[float]) -> "Lead":
        count = len(leads)
        mean = fsum(leads) / max(count, 1)
        squares = fsum((lead - mean) ** 2 for lead in leads)
        error = round(sqrt(squares / (count * (count - 1))), 9) if count > 1 else None
        return cls(round(mean, 9), error)

    def is_decisive(self, errors: float = DECISIVE) -> bool:
        return self.error is not None and self.mean > errors * self.error


def without_held_out(episode: Episode) -> Episode:
    """The episode with its latest ticks hidden, and its cutoff as it was."""
    kept = max(episode.cutoff - HELD_OUT, 0)
    hidden = bytes([UNSEEN]) * (episode.cutoff - kept)
    machines = [m._replace(spins=m.spins + hidden) for m in episode.before(kept).machines]
    return episode._replace(machines=tuple(machines))


def brier_losses(entrants: Sequence[Params], task: tuple[Episode, int]) -> list[list[float]]:
    """Each entrant's loss on each spin some ticks before the cutoff, forecast one step ahead."""
    episode, ticks_back = task
    tick = episode.cutoff - ticks_back
    outcomes = [machine.spins[tick] if tick >= 0 else UNSEEN for machine in episode.machines]
    if outcomes.count(UNSEEN) == len(outcomes):
        return [[] for _ in entrants]
    return [
        [
            fsum((p - (n == outcome)) ** 2 for n, p in enumerate(forecast))
            for forecast, outcome in zip(
                method(entrant.method).forecast(episode.before(tick), entrant.state),
                outcomes,
                strict=True,
            )
            if outcome != UNSEEN
        ]
        for entrant in entrants
    ]


def race(
    holder: Params, challengers: Sequence[Params], episodes: Sequence[Episode], workers: Workers
) -> list[Standing]:
    """Each challenger against the holder, on a sample that widens only while it is close."""
    running = list(challengers)
    standings: dict[str, Standing] = {}
    saved: dict[str, dict[int, list[float]]] = {each.method: {} for each in challengers}
    done: list[tuple[int, int]] = []
    scale = max(USUAL_MACHINES // max((len(e.machines) for e in episodes), default=1), 1)
    for count, ticks in STAGES:
        sample = [
            (n, back)
            for n in range(min(scale * count, len(episodes)))
            for back in range(1, ticks + 1)
        ]
        new = [place for place in sample if place not in done]
        done += new
        tasks = [(episodes[n], back) for n, back in new]
        losses = workers.map(partial(brier_losses, [holder, *running]), tasks)
        for (n, _), (held, *others) in zip(new, losses, strict=True):
            for challenger, own in zip(running, others, strict=True):
                saved[challenger.method].setdefault(n, []).extend(map(sub, held, own))
        standings |= {c.method: _standing(c.method, saved[c.method]) for c in running}
        if not (running := [c for c in running if _is_close(standings[c.method])]):
            break
    return list(standings.values())


def _standing(name: str, saved: dict[int, list[float]]) -> Standing:
    leads = [fsum(spins) / len(spins) for spins in saved.values() if spins]
    first, second = (Lead.of(leads[half::2]).mean for half in (0, 1))
    return Standing(name, sum(map(len, saved.values())), *Lead.of(leads), (first, second))


def _is_close(standing: Standing) -> bool:
    """Whether noise may hide a material lead, or have made one."""
    error = standing.error or 0.0
    return MATERIAL - error < standing.lead < 2 * DECISIVE * error


def beats_holder(standing: Standing) -> bool:
    """Ahead on both halves of the episodes, and by more than chance."""
    return min(standing.halves) > 0 and Lead(standing.lead, standing.error).is_decisive()
