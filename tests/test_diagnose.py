"""`diagnose` for every method, and what `predict` and `pack` do about a verdict."""

import json
import shutil
from math import log

import pandas
import pytest
from commands import ROOT

from model import diagnose, fit, forecast, predict, read_kit, read_params
from model.diagnostics import verdict
from model.methods.backtest import backtest
from model.simulate.kit import write_kit
from model.simulate.worlds import TWISTS, WORLDS, EpisodeCounts
from model.support.workers import SERIAL

SHIPPED = ROOT / "params.json"
PARAMS = read_params(SHIPPED)
PINNED = ("--params", SHIPPED, "--no-refit", "--jobs", 1)


@pytest.fixture(scope="module")
def episodes(small_kit):
    return read_kit(small_kit).episodes("test")


def kit_of(folder, world, train, test, seed=3):
    return write_kit(folder, world._replace(episodes=EpisodeCounts(train, 0, test)), seed)


def test_the_command_gives_a_backtest_and_a_verdict(cli, small_kit):
    lines = cli("diagnose", "--data", small_kit, *PINNED).out.splitlines()
    assert [line.split()[0] for line in lines[4:6]] == ["joint", "pooled_recent"]
    assert lines[-1].startswith("Verdict: fits.")


def test_the_json_has_the_findings_of_a_misfit(cli, adaptation_kit):
    found = json.loads(cli("diagnose", "--data", adaptation_kit, "--json", *PINNED).out)
    assert (found["verdict"], found["points"]) == ("misfit", found["findings"][0]["points"])
    assert found["findings"][0].keys() == {"check", "words", "points", "advice"}
    assert found["backtest"][0]["log_loss"] > 0.9


def test_a_bare_log_can_be_diagnosed(cli, small_kit):
    shutil.copy(small_kit / "test/history.csv", "log.csv")
    assert "Verdict: fits" in cli("diagnose", "--data", "log.csv", *PINNED).out


def test_a_data_frame_has_a_row_for_each_finding(adaptation_kit):
    diagnosis = diagnose(read_kit(adaptation_kit).episodes("test")[:2], PARAMS)
    assert list(pandas.DataFrame(diagnosis).words) == [each.words for each in diagnosis.findings]
    assert diagnosis.findings[0].words in diagnosis.line()


def test_the_backtest_scores_forecasts_from_before_each_spin(episodes):
    episode = episodes[0]
    earlier = forecast(episode.before(episode.cutoff - 1), PARAMS).values()
    pairs = [(p, m.spins[-1]) for p, m in zip(earlier, episode.machines, strict=True)]
    totals = [
        sum(-log(p[y]) for p, y in pairs),
        sum(-q * log(q) for p, _ in pairs for q in p),
        sum((q - (n == y)) ** 2 for p, y in pairs for n, q in enumerate(p)),
        sum(q * (1 - q) for p, _ in pairs for q in p),
    ]
    (trials,) = backtest([PARAMS.fitted], [episode], 8, SERIAL)
    assert trials.losses()[1:] == pytest.approx([8, *[x / 8 for x in totals]], abs=1e-5)


def test_a_baseline_is_a_misfit_where_there_are_rules(episodes):
    diagnosis = diagnose(episodes, fit(episodes, "pooled"))
    assert diagnosis.findings[0].words == "the joint model forecasts these spins better than pooled"
    assert 20 < diagnosis.points <= 30


@pytest.mark.parametrize(("power", "checks"), [(1, []), (4, ["backtest", "calibration"])])
def test_a_users_method_is_judged_by_its_own_forecasts(episodes, tmp_path, power, checks):
    (tmp_path / "mine.py").write_text(
        "import model\n"
        f"PARAMS = model.read_params({str(SHIPPED)!r})\n"
        "def fit(episodes): return None\n"
        "def forecast(episode, state):\n"
        f"    rows = [[p**{power} for p in f] for f in model.forecast(episode, PARAMS).values()]\n"
        "    return [[p / sum(row) for p in row] for row in rows]\n"
    )
    diagnosis = diagnose(episodes, fit(episodes, tmp_path / "mine.py", compare=False))
    assert [each.check for each in diagnosis.findings] == checks


@pytest.mark.parametrize("method", ["joint", "pooled"])
def test_histories_without_a_spin_are_too_little_data(episodes, method):
    params = PARAMS if method == "joint" else fit(episodes, method)
    for empty in ([], [episodes[0].before(0)]):
        diagnosis = diagnose(empty, params)
        assert (diagnosis.verdict, diagnosis.backtest) == ("too_little_data", ())
        assert "too little data" in diagnosis.text()


def test_predict_spares_the_full_tests_where_nothing_is_amiss(small_kit, monkeypatch):
    monkeypatch.delattr(verdict, "examine")
    assert predict(read_kit(small_kit), "test", PARAMS, refit=False).verdict is None


@pytest.mark.parametrize("world", [WORLDS["adaptation"], TWISTS["fades"]], ids=["rules", "changes"])
def test_predict_warns_of_pinned_parameters_and_keeps_them(cli, tmp_path, world):
    public = kit_of(tmp_path / "kit", world, 0, 8)
    assert "note: misfit, with about" in cli("predict", "--data", public, "--out", "-", *PINNED).err
    assert predict(read_kit(public), "test", PARAMS, refit=False).params == PARAMS


@pytest.fixture(scope="module")
def mixed_kit(tmp_path_factory, adaptation_kit):
    public = kit_of(tmp_path_factory.mktemp("mixed"), WORLDS["main"], 8, 0)
    shutil.copytree(adaptation_kit / "test", public / "test")
    return public


def test_a_mixed_kit_is_forecast_from_its_own_histories(mixed_kit):
    made = predict(read_kit(mixed_kit), "test", None)
    assert made.params.origin.split == "test"
    assert made.forecasts == forecast(made.episodes, made.params)
    assert "on the histories to forecast" in made.notice
    assert "different rounds" in made.doubts[0]


def test_pack_stops_on_a_mixed_kit_and_names_the_cause(cli, mixed_kit, tmp_path):
    error = cli("pack", "--data", mixed_kit, "--out", "entry.zip", "--jobs", 1, code=1).err
    assert "different rounds" in error.partition("error:")[2]
    assert not list(tmp_path.iterdir())


def test_a_misfit_on_both_splits_alike_is_only_reported(tmp_path):
    kit = read_kit(kit_of(tmp_path, WORLDS["adaptation"], 4, 4))
    train = kit.episodes("train")
    # Wrong rules, which pass for a fit on this train split
    stored = fit(train, "pooled")._replace(method="joint", state=PARAMS.state)
    made = predict(kit, "test", stored)
    assert (made.params, made.doubts, made.verdict.verdict) == (stored, [], "misfit")


@pytest.mark.parametrize(
    ("world", "count", "stays"),
    [("main", 1, True), ("main", 6, True), ("adaptation", 3, False), ("one-moved", 3, False)],
)
def test_without_train_stored_parameters_stay_only_if_they_fit(tmp_path, world, count, stays):
    made = predict(read_kit(kit_of(tmp_path, WORLDS[world], 0, count)), "test", PARAMS)
    assert (made.params == PARAMS) == stays
    assert made.notice.startswith("using the stored") == stays
