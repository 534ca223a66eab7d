"""Signals, closed pipes and full disks lose nothing, and leave no file or process behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import PREDICT, ROOT, contents, posix_only, run
from zips import write_zip

pytestmark = posix_only
MODEL = (sys.executable, "-m", "model")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def start(*words, **options):
    """A process in a group of its own, as a shell starts it."""

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(words, process_group=0, preexec_fn=heed_ctrl_c, **PIPES | options)


@pytest.mark.parametrize(
    ("name", "whole_group", "code"),
    [
        ("SIGINT", True, 130),
        ("SIGTERM", False, 143),
        ("SIGTERM", True, 143),
        ("SIGKILL", False, -9),
    ],
)
def test_a_signal_in_mid_work(small_kit, tmp_path, name, whole_group, code):
    kit = shutil.copytree(small_kit, tmp_path / "kit")
    gate, out = kit / "train/history.csv", tmp_path / "submission.csv"
    gate.unlink()
    os.mkfifo(gate)  # whoever reads the train split waits here
    out.write_text("precious")
    before = contents(tmp_path)
    words = ("--data", kit, "--out", out, "--method", "pooled", "--jobs", "2", "-q")
    with start(*PREDICT, *words) as process, gate.open("wb"):
        (os.killpg if whole_group else os.kill)(process.pid, getattr(signal, name))
        _, errors = process.communicate(timeout=30)  # a stray worker would hold the pipes open
    assert (process.returncode, errors) == (code, b"interrupted\n" if code == 130 else b"")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_in_mid_rerun(small_kit, tmp_path, name, code):
    os.mkfifo(gate := tmp_path / "gate")
    (scratch := tmp_path / "scratch").mkdir()
    program = f"import time\nwith open({str(gate)!r}, 'w'): time.sleep(3600)"
    entry = write_zip(tmp_path / "entry.zip", {"predict.py": program})
    sample = small_kit / "test/sample_submission.csv"
    words = ("verify", entry, "--data", small_kit, "--submission", sample)
    env = os.environ | {"TMPDIR": str(scratch)}
    with start(*MODEL, *words, cwd=ROOT, env=env) as process, gate.open("rb") as held_open:
        os.killpg(process.pid, getattr(signal, name))
        assert held_open.read() == b""  # it ends when the entry's process does
        assert process.wait(30) == code
    assert not list(scratch.iterdir())


def test_ctrl_c_again_and_again_cuts_no_clean_up_short(small_kit, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    (scratch := tmp_path / "scratch").mkdir()
    program = f"import time\nopen({str(gate)!r}, 'w').close()\ntime.sleep(3600)"
    files = {f"many/{n}": "" for n in range(500)} | {"predict.py": program}
    entry, sample = write_zip(tmp_path / "e.zip", files), small_kit / "test/sample_submission.csv"
    words = ("verify", entry, "--data", small_kit, "--submission", sample)
    with start(*MODEL, *words, cwd=ROOT, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        gate.read_bytes()
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            time.sleep(0.001)
        assert process.returncode == 130
        assert b"Traceback" not in process.stderr.read()
    assert not list(scratch.iterdir())


def test_ctrl_c_does_not_reach_a_spawned_worker_while_it_starts():
    program = (
        "import os, signal, time; from model.support import worker\n"
        "worker._start_method = lambda: 'spawn'\n"
        "new = worker.Worker(); pid = new._process.pid\n"
        "for _ in range(20): os.kill(pid, signal.SIGINT); time.sleep(0.005)\n"
        "print(new.begin(os.getpid)() == pid)"
    )
    with start(sys.executable, "-c", program, cwd=ROOT) as process:
        assert process.communicate(timeout=30) == (b"True\n", b"")


def into_closed_pipe(*words):
    reading, writing = os.pipe()
    os.close(reading)
    with start(*words, stdout=writing, cwd=ROOT) as process:
        os.close(writing)
        return process.stderr.read().decode(), process.wait()


@pytest.mark.parametrize("out", ["-", "/dev/stdout"])
def test_a_closed_pipe_ends_predict_quietly(small_kit, out):
    words = ("--data", small_kit, "--out", out, "--method", "pooled", "-q")
    errors, code = into_closed_pipe(*PREDICT, *words)
    assert code == 0
    assert all(line.startswith("note: ") for line in errors.splitlines())


def test_a_closed_pipe_changes_neither_a_verdict_nor_a_fit(small_kit, tmp_path):
    wrong = small_kit / "train/sample_submission.csv"
    refusal = f"error: the organizers would refuse {wrong}\n"
    assert into_closed_pipe(*MODEL, "check", "--data", small_kit, wrong) == (refusal, 1)
    words = ("fit", "--data", small_kit, "--method", "pooled", "--out", tmp_path / "p.json")
    assert into_closed_pipe(*MODEL, *words)[1] == 0
    assert (tmp_path / "p.json").exists()


def test_help_into_a_closed_pipe_is_quiet():
    assert into_closed_pipe(*PREDICT, "--help") == ("", 0)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_an_error(small_kit):
    words = ("--data", small_kit, "--method", "pooled", "--out")
    assert b"No space left" in run(*PREDICT, *words, "/dev/full", code=1).stderr
    scoring = (*MODEL, "score", "--data", small_kit, small_kit / "validation/reference.csv")
    with Path("/dev/full").open("wb") as full:
        for command in (scoring, (*PREDICT, *words, "-")):
            with start(*command, stdout=full, cwd=ROOT) as process:
                assert b"No space left" in process.stderr.readlines()[-1]
                assert process.wait() == 1
