"""A user's own method is fitted, compared and packed like ours, and runs only when it is named."""

import json
import re
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from commands import ROOT, run

import model
from model import HouseEdgeError
from model.simulate.kit import write_kit
from model.simulate.worlds import EpisodeCounts
from model.support import worker

BLEND = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)[1]
COUNTS = """\
def fit(episodes):
    paid = [p for e in episodes for m in e.machines for p in [*m.payouts, m.next_payout]]
    spins = len(paid) - paid.count(None)
    return {"shares": tuple(paid.count(p) / spins for p in (0, 1, 2, 5, 20))}
def forecast(episode, state):
    assert all(machine.next_payout is None for machine in episode.machines)
    return [state["shares"] for machine in episode.machines]
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(COUNTS)
    return tmp_path / "mine.py"


@pytest.fixture(scope="module")
def small_kit(tmp_path_factory, small_world):
    world = small_world._replace(episodes=EpisodeCounts(20, 4, 4), cutoffs=(60, 60))
    return write_kit(tmp_path_factory.mktemp("short"), world, 1)


@pytest.fixture(scope="module")
def train(small_kit):
    return model.read_kit(small_kit).episodes("train", labels=True)


def test_it_sees_payouts_and_its_state_keeps_every_digit(mine, train, small_kit, tmp_path):
    files = [(small_kit / "train" / name).read_text() for name in ("history.csv", "labels.csv")]
    paid = re.findall(r",(\d+)$", "".join(files), re.MULTILINE)
    shares = [paid.count(payout) / len(paid) for payout in ("0", "1", "2", "5", "20")]
    params = model.fit(train, mine, compare=False)
    assert (params.method, params.state) == ("mine.py", {"shares": shares})
    assert set(model.forecast(train, params).values()) == {tuple(shares)}
    (tmp_path / "p.json").write_text(model.params_text(params))
    assert model.read_params(tmp_path / "p.json", mine) == params


def test_the_documented_blend_takes_ten_lines_and_blends(tmp_path, train):
    assert BLEND.count("\n") <= 10
    (tmp_path / "blend.py").write_text(BLEND)
    blend, joint, experts = (
        model.forecast(train[-1], model.fit(train[:4], method, compare=False))
        for method in (tmp_path / "blend.py", "joint", "experts")
    )
    for key, forecast in blend.items():
        assert forecast[0] == pytest.approx(0.9 * joint[key][0] + 0.1 * experts[key][0])


def test_fit_compares_it_and_each_command_takes_it(cli, mine, small_kit):
    flags = ("--data", small_kit, "--method", mine, "--jobs", 1)
    printed = cli("fit", *flags).out
    assert re.search(r"held out\n.*\n  mine\.py +-0\.[12]", printed)
    assert printed.endswith("Method: mine.py\n")
    for command in ("predict", "explain", "report"):
        assert "fitted" not in cli(command, *flags, "--out", "result").err
        assert "this is the input" in cli(command, *flags, "--out", mine, code=1).err
    assert "mine.py" in cli("diagnose", *flags).out
    assert "this is the input" in cli("fit", *flags, "--out", mine, code=1).err
    mine.write_text(COUNTS + "fit, forecast = lambda e: None, lambda e, s: [[0.2] * 5] * 8")
    assert "Method: mine.py" in cli("demo", "--episodes", 1, 1, 1, "--method", mine).out


def test_parameters_never_run_the_file_that_they_name(cli, mine, small_kit):
    mine.write_text(f"{COUNTS}\nopen('ran', 'w').close()\n")
    cli("fit", "--data", small_kit, "--method", "pooled")
    document = json.loads(Path("params.json").read_text())
    for name in ("mine.py", str(mine)):
        Path("params.json").write_text(json.dumps(document | {"method": name}))
        for command in ("predict", "explain", "report", "pack", "diagnose"):
            out = ("--out", "out.zip") * (command != "diagnose")
            error = cli(command, "--data", small_kit, *out, code=1).err
            assert "give --method path/to/mine.py" in error
    assert not Path("ran").exists()


def test_a_changed_file_is_fitted_anew_but_a_moved_one_is_not(cli, mine, small_kit, train):
    kit = model.read_kit(small_kit)
    stored = model.fit(train, mine, compare=False)
    Path("params.json").write_text(model.params_text(stored))
    Path("moved.py").write_bytes(b"\r\n".join(COUNTS.encode().split(b"\n")))
    assert model.predict(kit, "test", stored, method="moved.py").fit is None
    mine.write_text(COUNTS.replace("shares", "rates"))
    assert [*model.predict(kit, "test", stored, method=mine).params.state] == ["rates"]
    flags = ("--data", small_kit, "--method", mine, "--out", "-")
    assert "another version of mine.py" in cli("predict", *flags, "--no-refit", code=1).err
    assert len(model.forecast(train[0], stored)) == 8  # by the source that made this state


def test_a_spawned_worker_runs_it(mine, train, monkeypatch):
    monkeypatch.setattr(worker, "_start_method", lambda: "spawn")
    mine.write_text(
        "import os, house_edge\n"
        "fit = lambda episodes: os.getpid()\n"
        "forecast = lambda e, pid: [(pid == os.getpid(), pid != os.getpid(), 0, 0, 0)] * 8\n"
    )
    forecasts = model.forecast(train, model.fit(train, mine, compare=False), workers=2)
    assert {forecast[0] for forecast in forecasts.values()} == {0, 1}


def test_the_entry_carries_it_and_reruns_with_it(cli, small_kit):
    Path("my blend.py").write_text(BLEND.replace("joint", "pooled"))
    packed = cli("pack", "--data", small_kit, "--method", "my blend.py", "--out", "entry.zip")
    assert "byte for byte" in packed.out
    with ZipFile("entry.zip") as entry:
        assert entry.read("method/my_blend.py") == Path("my blend.py").read_bytes()
        command = json.loads(entry.read("reproduce.json"))["command"]
        readme = entry.read("README.md").decode()
    assert command[-3:] == ["--no-refit", "--method", "method/my_blend.py"]
    assert " ".join(command) in readme
    assert "the team's own method" in readme
    assert "fits nothing" not in readme


def test_what_it_prints_stays_out_of_the_submission(mine, small_kit):
    mine.write_text(f"print('hello')\n{COUNTS}")
    words = ("predict", "--data", small_kit, "--method", mine, "--out", "-")
    done = run(sys.executable, "-m", "model", *words, cwd=ROOT)
    assert done.stdout.startswith(b"query_id,")
    assert b"hello" in done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("forecast = lambda e, s: [[0.2] * 4] * 8", r"machine '.+': found \(0.2, .* five shares"),
        ("forecast = lambda e, s: [[float('nan')] * 5] * 8", "five shares of 1"),
        ("forecast = lambda e, s: [[0.2] * 5] * 7", r"each of episode.machines \(8 here\)"),
        ("forecast = lambda e, s: None", "found None, expected a list"),
        ("forecast = lambda e, s: dict.fromkeys(range(8))", "found {0: None.* expected a list"),
        ("forecast = lambda e, s: (1 / 0 for _ in 'a')", "line 8: ZeroDivisionError"),
        ("fit = lambda e: {1, 2}", "fit must return a JSON value: .* set"),
        ("fit = lambda e: [float('inf')]", "fit must return a JSON value"),
        ("del fit", r"expected a function `fit\(episodes\)`"),
        ("import no_such_module", "line 8: ModuleNotFoundError"),
        ("raise SystemExit(0)", "line 8: SystemExit"),
        ("def (", "SyntaxError.*line 8"),
    ],
)
def test_a_fault_in_it_is_a_clear_error(mine, train, line, message):
    mine.write_text(COUNTS + line)
    with pytest.raises(HouseEdgeError, match=rf"mine\.py.*{message}"):
        model.forecast(train[0], model.fit(train[0], mine, compare=False))


def test_a_missing_file_or_an_unknown_name_is_refused(cli, small_kit):
    words = ("predict", "--data", small_kit, "--out", "-", "--method")
    assert "lost.py: no such file" in cli(*words, "lost.py", code=1).err
    assert "or the path of your own .py file" in cli(*words, "magic", code=2).err
