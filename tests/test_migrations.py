"""A released `params.json` opens whole, and forecasts as it did. Never edit the files in formats/.

`1-forecasts.csv` has four simulated episodes, and what release 0.1.0 forecast from each file.
"""

import csv
import json
from itertools import groupby
from math import dist
from operator import itemgetter
from pathlib import Path

import pytest

from model import HouseEdgeError, forecast, params_text, read_params
from model.episode import Episode, Machine
from model.mechanism import Effect
from model.rule import Rule, parity

FORMATS = Path(__file__).parent / "formats"
ROWS = list(csv.DictReader((FORMATS / "1-forecasts.csv").read_text().splitlines()))


def released(method):
    return json.loads((FORMATS / f"1-{method}.json").read_bytes())


def opened(tmp_path, document):
    (tmp_path / "params.json").write_text(json.dumps(document))
    return read_params(tmp_path / "params.json")


def holds(new, old):
    """Whether `new` is `old`, but for added keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def rule_of(pattern):
    return parity(*pattern["lags"], size_lag=pattern["size_lag"])


def episodes():
    for name, rows in groupby(ROWS, itemgetter("episode")):
        machines = tuple(
            Machine(f"{name}:{n}", "m", r["type"], int(r["signal"]), bytes(map(int, r["spins"])))
            for n, r in enumerate(rows)
        )
        yield Episode(name, len(machines[0].spins), machines)


@pytest.mark.parametrize("method", ["joint", "beta_binomial", "experts", "pooled"])
def test_every_value_of_format_1_is_kept_and_no_origin_is_made_up(tmp_path, method):
    old = released(method)
    params = opened(tmp_path, old)
    if method == "joint":
        signal, peers, lag = map(old["state"].pop, ("signal_effect", "peer_effect", "peer_lag"))
        assert params.state.effects == (
            Effect("signal", None, (signal,)),
            Effect("peers", lag, (peers,)),
        )
        names = {"signal_effect": "signal", "peer_effect": f"peers {lag}"}
        for estimate in old["findings"]["joint"]["estimates"]:
            estimate["name"] = names.get(estimate["name"], estimate["name"])
    if method == "experts":
        patterns = old["state"].pop("patterns")
        assert params.state.rules == tuple(map(rule_of, patterns))
    if method == "beta_binomial":
        shares = [(rule_of(p["pattern"]), p["share"]) for p in old["state"].pop("patterns")]
        assert params.state.rules == (*shares, (Rule(), old["state"].pop("no_pattern")))
    new = json.loads(params_text(params))
    assert holds(new, old | {"format_version": 2, "origin": None})
    assert opened(tmp_path, new) == params


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("joint", 2e-5), ("beta_binomial", 2e-5), ("experts", 2e-5), ("pooled", 1e-9)],
)
def test_format_1_forecasts_as_it_did(tmp_path, method, tolerance):
    """A mean squared distance of 2e-5 is under 0.01 points."""
    now = forecast(episodes(), opened(tmp_path, released(method))).values()
    then = [[*map(float, row[method].split())] for row in ROWS]
    gap = sum(dist(*pair) ** 2 for pair in zip(now, then, strict=True)) / len(ROWS)
    assert gap < tolerance


def test_a_term_that_format_1_stored_as_zero_is_absent(tmp_path):
    old = released("joint")
    old["state"]["peer_effect"] = old["findings"]["joint"]["estimates"][5]["value"] = 0.0
    params = opened(tmp_path, old)
    assert [effect.name for effect in params.state.effects] == ["signal"]
    assert params.findings.joint.estimates[5].name == "peers"


@pytest.mark.parametrize(
    ("key", "value"),
    [("peer_lag", 17), ("peer_lag", "3"), ("signal_effect", None), ("peer_effect", [])],
)
def test_a_damaged_file_of_format_1_is_refused(tmp_path, key, value):
    old = released("joint")
    old["state"][key] = value
    with pytest.raises(HouseEdgeError, match=r"params\.json: state"):
        opened(tmp_path, old)
    del old["state"][key]
    with pytest.raises(HouseEdgeError, match=r"params\.json: state"):
        opened(tmp_path, old)


@pytest.mark.parametrize("method", ["beta_binomial", "experts"])
@pytest.mark.parametrize("lags", [[1, 2, 3, 4], [0], ["1"], 3, None])
def test_a_damaged_pattern_of_format_1_is_refused(tmp_path, method, lags):
    old = released(method)
    first = old["state"]["patterns"][0]
    first.get("pattern", first)["lags"] = lags
    with pytest.raises(HouseEdgeError, match=r"params\.json: state\.rules\[0\]"):
        opened(tmp_path, old)
