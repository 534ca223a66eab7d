"""Workers give the results of a plain loop, whatever happens to the processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import pytest

from model.errors import HouseEdgeError, Notice
from model.support import worker, workers
from model.support.workers import HANDFUL, SERIAL, Workers, default_jobs

ROOT = Path(__file__).parent.parent


def pid(_):
    return os.getpid()


def warn():
    warnings.warn("3 spins left out", Notice, stacklevel=1)
    return os.getpid()


def warn_and_refuse():
    warn()
    raise HouseEdgeError("history.csv: bad")


def fatal_elsewhere(parent, item):
    if os.getpid() != parent:
        os._exit(9)
    return item


@pytest.fixture(params=["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def pair(request, monkeypatch):
    monkeypatch.setattr(worker, "_start_method", lambda: request.param)
    with Workers(2) as pool:
        yield pool
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("jobs", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, HANDFUL + 1, 1000])
def test_map_keeps_the_order(jobs, count):
    with Workers(jobs) as pool:
        assert pool.map(partial(pow, 3), iter(range(count))) == [3**n for n in range(count)]


def test_a_handful_stays_here_until_the_pool_is_up_and_the_pool_starts_once(pair):
    assert set(pair.map(pid, range(HANDFUL))) == {os.getpid()}
    both = set(pair.map(pid, range(100)))
    assert len(both) == 2
    assert set(pair.map(pid, range(4))) == both


def test_serial_starts_nothing():
    assert {*SERIAL.map(pid, range(100)), SERIAL.start(os.getpid)()} == {os.getpid()}


def test_results_do_not_get_mixed_up(pair):
    first, second = pair.start(bytes, 10**6), pair.start(pow, 2, 3)
    assert pair.map(abs, range(-300, 0)) == list(range(300, 0, -1))
    assert (second(), first()) == (8, bytes(10**6))


def test_notices_and_errors_come_back_once(pair):
    with pytest.warns(Notice, match="3 spins") as caught:
        assert pair.start(warn)() != os.getpid()
        with pytest.raises(HouseEdgeError, match="bad"):
            pair.start(warn_and_refuse)()
    assert [each.category for each in caught].count(Notice) == 2  # a forced fork may warn too


def test_a_bug_is_raised_here_and_only_here(pair, capfd):
    with pytest.raises(ZeroDivisionError):
        pair.start(divmod, 1, 0)()
    assert capfd.readouterr().err == ""


def test_a_dying_workers_share_is_done_here(pair):
    assert pair.map(partial(fatal_elsewhere, os.getpid()), range(50)) == list(range(50))


def test_a_worker_killed_while_idle_is_done_without(pair):
    os.kill(pair.start(os.getpid)(), signal.SIGTERM)
    assert pair.map(abs, range(50)) == list(range(50))


def test_the_work_is_done_where_no_process_can_start(monkeypatch):
    def refuse(_):
        raise BlockingIOError("no more processes")

    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", refuse)
    with Workers(3) as pool:
        assert {*pool.map(pid, range(50)), pool.start(os.getpid)()} == {os.getpid()}


def test_the_work_is_done_without_multiprocessing(monkeypatch):
    monkeypatch.setitem(sys.modules, "model.support.worker", None)
    assert Workers(2).start(os.getpid)() == os.getpid()


def test_a_busy_worker_dies_with_its_killed_parent():
    program = (
        "import time; from model.support.workers import Workers;"
        "pool = Workers(2); pool.start(int)();"
        "result = pool.start(time.sleep, 120); print(flush=True); result()"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, **pipes) as parent:
        parent.stdout.readline()
        parent.kill()
        assert parent.communicate(timeout=30) == (b"", b"")  # the pipes end when both have


def test_leaving_does_not_wait_for_abandoned_work():
    with Workers(2) as pool:
        pool.start(time.sleep, 3600)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("cores", "files", "jobs"),
    [
        (3, {}, 3),
        (64, {"cpu.max": "max 100000\n"}, workers.MOST_DEFAULT_JOBS),
        (64, {"cpu.max": "200000 100000\n"}, 2),
        (64, {"cpu.max": "50000 100000\n"}, 1),
        (64, {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        (2, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
    ],
)
def test_default_jobs_respects_affinity_and_quotas(tmp_path, monkeypatch, cores, files, jobs):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(workers, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    assert default_jobs() == jobs
