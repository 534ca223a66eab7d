"""`explain`, against what the simulator hid."""

import csv
from math import fsum
from pathlib import Path
from statistics import correlation, median
from unittest.mock import Mock

import pandas
import pytest
from commands import ROOT

from model import HouseEdgeError, explain, fit, forecast, read_params
from model.diagnostics import screen
from model.errors import Notice
from model.inference import posterior

SHIPPED = ROOT / "params.json"
PARAMS = read_params(SHIPPED)
FORECAST = ["p_0", "p_1", "p_2", "p_5", "p_20"]


@pytest.fixture(scope="module")
def simulations(small_splits):
    return small_splits["validation"]


@pytest.fixture(scope="module")
def episodes(simulations):
    return [simulated.episode for simulated in simulations]


@pytest.fixture(scope="module")
def rows(episodes):
    return explain(episodes, PARAMS)


def test_the_rows_tell_the_hidden_truth(simulations, rows):
    cases = [(s, truth) for s in simulations for truth in s.truths]
    full = [(row, *case) for row, case in zip(rows, cases, strict=True)]
    assert sum(row["condition"] == s.condition for row, s, _ in full) >= 0.9 * len(rows)
    full = [(row, s, truth) for row, s, truth in full if s.condition != "short_history"]
    for row, _, truth in full:
        assert row["lags"] == " ".join(map(str, truth.rule.lags))
        assert 0.9 < row["p_rule"] <= 1
        assert (row["change_tick"] is None) == (row["p_changed"] < 0.5) == (truth.flip is None)
    for condition, ticks in (("shared_change", 1), ("drift", 5)):
        errors = [row["change_tick"] - t.flip for row, s, t in full if s.condition == condition]
        assert median(map(abs, errors)) <= ticks
    assert correlation(*zip(*[(row["offset"], t.offset) for row, _, t in full], strict=True)) > 0.4


def test_the_forecasts_are_those_of_forecast(episodes, rows):
    found = {row["query_id"]: tuple(map(row.get, FORECAST)) for row in rows}
    assert found == forecast(episodes, PARAMS)


def test_the_ticks_add_up_to_the_machine_and_follow_the_hot_state(simulations, episodes, rows):
    frame = pandas.DataFrame(explain(episodes, PARAMS, by="tick"))
    ticks = frame.groupby("query_id")
    for row in rows:
        own = ticks.get_group(row["query_id"])
        assert list(own.tick) == list(range(row["cutoff"]))
        assert fsum(own.p_change) == pytest.approx(row["p_changed"], abs=0.01)
        if row["p_changed"] > 0.99:
            assert own.tick[own.p_changed >= row["p_changed"] / 2].min() == row["change_tick"]
    assert frame.payout.count() == sum(episode.seen_spins() for episode in episodes)
    hot = [state for s in simulations for _ in s.truths for state in s.hot[:-1]]
    assert correlation(hot, list(frame.p_hot)) > 0.5


def test_a_machine_outside_the_model_is_given_no_rule(episodes):
    episode = episodes[0]
    odd = episode.machines[0]._replace(spins=bytes([4]) * episode.cutoff)
    row, *_ = explain(episode._replace(machines=(odd, *episode.machines[1:])), PARAMS)
    assert (row["lags"], row["rule"], row["p_changed"]) == ("", "outside the model", 0)


def test_another_method_gives_only_its_forecasts(episodes, rows):
    params = fit(episodes, "pooled")
    with pytest.warns(Notice, match="pooled infers no rules"):
        row, *_ = explain(episodes[0], params)
    assert (list(row), row["lags"]) == (list(rows[0]), None)
    assert tuple(map(row.get, FORECAST)) == forecast(episodes[0], params)[row["query_id"]]
    for by, message in (("tick", "infers no rules"), ("spin", "expected 'machine' or 'tick'")):
        with pytest.raises(HouseEdgeError, match=message):
            explain(episodes, params, by=by)


def test_the_command_infers_once_and_its_file_can_be_scored(cli, small_kit, rows, monkeypatch):
    inferred = Mock(wraps=screen.infer)
    for module in (posterior, screen):
        monkeypatch.setattr(module, "infer", inferred)
    flags = ("--split", "validation", "--params", SHIPPED, "--no-refit", "--jobs", 1)
    cli("explain", "--data", small_kit, "--out", "machines.csv", *flags)
    assert inferred.call_count == 16
    written = pandas.read_csv("machines.csv")
    pandas.testing.assert_frame_equal(
        written, pandas.DataFrame(rows).sort_values("query_id", ignore_index=True), atol=1e-8
    )
    assert " of 60 points" in cli("score", "--data", small_kit, "machines.csv").out


def test_a_bare_log_is_explained_and_text_opens_no_formula(cli, small_kit):
    log = small_kit / "test/history.csv"
    cli("explain", "--data", log, "--out", "machines.csv", "--params", SHIPPED, "--no-refit")
    _, *lines = Path("machines.csv").read_text().splitlines()
    cells = [cell for row in csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC) for cell in row]
    assert len(lines) == 64
    assert "1 3" in cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells if isinstance(cell, str))
