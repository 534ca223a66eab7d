"""Share pure functions' work between this process and a few others.

Each worker is one process at the end of one pipe, which needs no semaphores and so no /dev/shm.
As the functions are pure, whatever a worker cannot do is simply done here instead.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..errors import HouseEdgeError

if TYPE_CHECKING:
    from .worker import Worker

T = TypeVar("T")
R = TypeVar("R")
MOST_DEFAULT_JOBS = 4  # reading a split is serial, so more gain little
HANDFUL = 16  # so few items do not repay starting a process
WORKERS_PART = 0.9  # of an even share: a quick worker comes back for more, a slow one holds us up
LARGEST_CHUNK = 128  # bounds the memory of what is in transit
CGROUP = Path("/sys/fs/cgroup")
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # v2, v1


def default_jobs() -> int:
    """The cores that this process may really use, up to a few."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(min(cores or 1, _quota(), MOST_DEFAULT_JOBS)))


def _quota() -> float:
    """How many cores' worth of time the container grants."""
    for names in QUOTA_FILES:
        try:
            quota, period = map(int, b" ".join((CGROUP / n).read_bytes() for n in names).split())
        except (OSError, ValueError):  # no such file, or the quota is "max"
            continue
        if quota > 0:
            return quota / period
    return math.inf


class Workers:
    """`jobs` processes in all, this one included. The others start when first needed.

    Functions, their arguments and their results must be picklable.

    >>> with Workers(2) as workers:
    ...     power = workers.start(pow, 2, 10)
    ...     workers.map(abs, [-1, 2, -3]), power()
    ([1, 2, 3], 1024)
    """

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and not (hasattr(jobs, "__index__") and jobs >= 1):
            raise HouseEdgeError(
                f"found {jobs!r} workers, expected a whole number of 1 or more; "
                "Workers() uses the cores that there are"
            )
        self.jobs = default_jobs() if jobs is None else int(jobs)
        self._pool: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._pool:
            self._pool.pop().stop()

    def start(self, function: Callable[..., R], *args: Any) -> Callable[[], R]:
        """Begin a call elsewhere. Calling what is returned gives its result, error and warnings."""
        call = partial(function, *args)
        worker = self._free_worker(may_start=True)
        return cache(worker.begin(call) if worker else call)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """`function` of each item, in order.

        This process takes one item at a time; a worker that falls free takes a share of the rest.
        """
        items = list(items)
        parts: list[Callable[[], list[R]]] = []
        done = 0
        while left := len(items) - done:
            share = min(round(WORKERS_PART * left / self.jobs), LARGEST_CHUNK)
            if share and (worker := self._free_worker(may_start=left > HANDFUL)):
                parts.append(worker.begin(partial(_each, function, items[done : done + share])))
                done += share
            else:
                parts.append([function(items[done])].copy)
                done += 1
        return [result for part in parts for result in part()]

    def _free_worker(self, may_start: bool) -> "Worker | None":
        for worker in self._pool:
            if worker.is_free():
                return worker
        if not may_start or len(self._pool) + 1 >= self.jobs:
            return None
        try:
            from .worker import Worker  # multiprocessing is slow to import, and not always there

            self._pool.append(Worker())
        except (ImportError, OSError):
            self.jobs = len(self._pool) + 1
            return None
        return self._pool[-1]


@contextmanager
def sharing(workers: Workers | int | None) -> Iterator[Workers]:
    """The caller's own workers, which stay as they are, or that many for the time being."""
    if isinstance(workers, Workers):
        yield workers
    else:
        with Workers(1 if workers is None else workers) as own:
            yield own


def _each(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]


SERIAL = Workers(1)
