"""The steps in which inference takes an episode: one a tick, but few for a sparse beginning."""

from ..episode import MAX_LAG, UNSEEN, Episode
from .settings import SPARSE, SPARSE_STRIDE


class Timeline:
    def __init__(self, cutoff: int, dense_from: int = 0) -> None:
        self.cutoff, self.dense_from = cutoff, dense_from  # from there, each tick has its own step
        self.sparse_steps = -(-dense_from // SPARSE_STRIDE)
        self.shift = dense_from - self.sparse_steps  # a dense tick, less its step
        self.steps = cutoff - self.shift  # before the cutoff

    @classmethod
    def of(cls, episode: Episode) -> "Timeline":
        """Dense from the first few ticks that were mostly seen, if those before were sparse."""

        def seen(start: int, stop: int) -> float:
            unseen = sum([machine.spins.count(UNSEEN, start, stop) for machine in episode.machines])
            return 1 - unseen / ((stop - start) * len(episode.machines))

        starts = range(episode.cutoff % MAX_LAG, episode.cutoff, MAX_LAG)
        start = next((tick for tick in starts if seen(tick, tick + MAX_LAG) > 0.5), 0)
        while start and seen(start - 1, start) > 0.5:
            start -= 1
        is_sparse = start > SPARSE_STRIDE and seen(0, start) < SPARSE
        return cls(episode.cutoff, start if is_sparse else 0)

    def step(self, tick: int) -> int:
        return tick - self.shift if tick >= self.dense_from else tick // SPARSE_STRIDE

    def later(self, step: int, ticks: int) -> int:
        """The step that comes so many ticks after this one begins, or else the cutoff's."""
        return self.step(min(self.tick(step) + ticks, self.cutoff))

    def tick(self, step: int) -> int:
        """The first tick of a step.

        >>> [Timeline(cutoff=42, dense_from=40).tick(step) for step in range(5)]
        [0, 32, 40, 41, 42]
        """
        return step + self.shift if step >= self.sparse_steps else step * SPARSE_STRIDE
