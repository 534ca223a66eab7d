"""Timing whole processes in passes, and printing Markdown tables."""

import csv
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from shutil import unpack_archive
from time import perf_counter
from typing import NamedTuple, TypeVar

from model.contest.kit import Kit, read_kit
from model.support.workers import default_jobs

R = TypeVar("R")
ROOT = Path(__file__).parents[1]
MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    peak_mib: float  # of the largest single process


def seconds(work: Callable[[], object], clock: Callable[[], float] = perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def unpacked(path: Path, scratch: Path) -> Kit:
    """A pass is defined on a plain file, so a ZIP is unpacked first."""
    if not path.is_dir():
        unpack_archive(path, scratch / path.stem)
    return read_kit(path if path.is_dir() else scratch / path.stem)


def one_pass(kit: Kit, clock: Callable[[], float] = perf_counter) -> float:
    """The unit of time: an empty `csv.reader` loop over the test history. The best of three."""

    def read() -> None:
        with kit.file("test", "history.csv").path.open(newline="", encoding="utf-8") as file:
            for _ in csv.reader(file):
                pass

    return min(seconds(read, clock) for _ in range(3))


def run(*arguments: object, repeats: int = 1) -> Cost:
    """Run Python with these arguments, from the checkout. The best of `repeats`."""
    costs = []
    for _ in range(repeats):
        start = perf_counter()
        command = [sys.executable, *map(str, arguments)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=ROOT, stdout=quiet, stderr=subprocess.PIPE) as process:
            assert process.stderr
            complaint = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed:\n{complaint}")
        costs.append(Cost(perf_counter() - start, usage.ru_maxrss / MAXRSS_PER_MIB))
    return min(costs)


def on_all_cores(work: Callable[..., R], cases: Iterable[Sequence[object]]) -> Iterator[R]:
    """`work(*case)` for each case, in order, as soon as it is known."""
    with ProcessPoolExecutor(default_jobs()) as pool:
        yield from pool.map(work, *zip(*cases, strict=True))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
