"""A spin log with no queries: what is asked of it, and the commands that take one."""

import shutil
from random import Random

import pytest
from kit_files import EDITS, STYLES, TEXTS, resave

from model import HouseEdgeError, read_kit, read_params, read_tables
from model.contest import bare_log
from model.contest.submission import read_forecasts
from model.episode import UNKNOWN_TYPE, UNSEEN
from model.errors import Notice

HEADER = "episode_id,machine_id,tick,payout\n"
LOG = TEXTS["history.csv"]


@pytest.fixture
def read(tmp_path):
    def machines(text, name="spins.txt"):
        (tmp_path / name).write_bytes(text.encode())
        episodes = read_kit(tmp_path / name).episodes("test")
        return {
            m.query_id: (e.cutoff, m.kind, m.signal, [*m.spins]) for e in episodes for m in e[2]
        }

    return machines


@pytest.mark.parametrize("name", ["history.csv", "no-suffix", "log.zip"])
def test_each_machine_is_asked_about_its_episodes_next_tick(read, name):
    assert read(LOG, name) == {
        "e1:m1": (4, UNKNOWN_TYPE, 0, [0, 3, 0, 4]),
        "e1:m2": (4, UNKNOWN_TYPE, 0, [1, UNSEEN, UNSEEN, 2]),
        "e2:m1": (3, UNKNOWN_TYPE, 0, [2, 0, 1]),
    }


@pytest.mark.parametrize("way", [*EDITS, *STYLES])
def test_a_log_may_be_saved_in_any_way(read, way):
    assert read(resave(LOG, [way], Random(0))) == read(LOG)


def test_a_machine_that_ends_early_is_counted(read):
    with pytest.warns(Notice, match="last tick for 1 of 2 machines"):
        assert read(HEADER + "e,a,2,0\ne,b,0,1\n")["e:b"][3] == [1, UNSEEN, UNSEEN]


def test_types_and_signals_in_the_log_are_used(read):
    typed = (
        HEADER.replace("\n", ",machine_type,signal\n") + "e,a,0,0,Steady,-1\ne,a,1,1,steady,-1\n"
    )
    assert read(typed)["e:a"][1:3] == ("steady", -1)
    assert read(typed.replace("machine_type", "note"))["e:a"][1:3] == (UNKNOWN_TYPE, -1)
    assert read(typed.replace("signal", "note"))["e:a"][1:3] == ("steady", 0)
    with pytest.raises(HouseEdgeError, match="line 4: 'a' differs from an earlier row"):
        read(typed + "e,a,2,0,steady,1\n")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no spins"),
        ("e,=m,0,0\n", "line 2: machine_id is '=m'"),
        ("e,m,1700000000,0\n", "line 2: tick is '1700000000', expected a whole number from 0 to"),
        ("e,m,0,0\ne,m,0,5\n", "line 3: payout is '5', expected 0"),
        ("a:b,c,0,0\na,b:c,0,0\n", "share the query ID 'a:b:c'"),
        pytest.param("".join(f"e,m{n},0,0\n" for n in range(129)), "line 130: too many", id="many"),
        ("e,a,600,0\ne,b,0,0\n", "txt: too many ticks"),
        ("e,a,600,0\ne,b,600,0\n", "line 3: too many ticks"),
    ],
)
def test_what_is_refused(read, monkeypatch, rows, message):
    monkeypatch.setattr(bare_log, "MAX_TICKS", 1000)
    with pytest.raises(HouseEdgeError, match=message):
        read(HEADER + rows)


@pytest.fixture
def log(small_kit, tmp_path):
    return shutil.copy(small_kit / "test" / "history.csv", tmp_path / "log.csv")


def test_fit_predict_and_report_take_a_log(cli, log, tmp_path):
    cli("fit", "--data", log, "--out", "p.json", "--method", "joint")
    params = read_params(tmp_path / "p.json")
    assert (params.origin.split, params.origin.types) == ("log", (UNKNOWN_TYPE,))
    assert params.is_fitted_on(read_tables(log))
    cli("predict", "--data", log, "--params", "p.json", "--out", "out.csv")
    assert len(read_forecasts(tmp_path / "out.csv")) == 8 * 8
    cli("report", "--data", log, "--params", "p.json", "--out", "out.html")
    assert "inferred 1" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["fit", "predict", "report"])
def test_the_log_is_never_overwritten(cli, log, command):
    before = log.read_bytes()
    cli(command, "--data", log, "--out", log.name, code=1)
    assert log.read_bytes() == before


def test_what_needs_a_kit_says_so(log):
    kit = read_kit(log)
    for need in (kit.metadata, lambda: kit.queries("test"), lambda: kit.episodes("train")):
        with pytest.raises(HouseEdgeError, match="a bare log, expected a kit"):
            need()


def test_fit_takes_a_lone_split_but_not_its_labels(cli, small_kit, tmp_path):
    folder = shutil.copytree(small_kit / "validation", tmp_path / "kit" / "validation")
    (folder / "labels.csv").write_text("not to be read")
    for data in (folder, folder.parent):
        cli("fit", "--data", data, "--out", "p.json", "--method", "pooled")
        assert read_params(tmp_path / "p.json").origin.split == "validation"
