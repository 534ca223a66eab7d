"""`params.json`: what is written comes back, and what is broken gets a clear error."""

import json
from math import fsum
from pathlib import Path
from random import Random

import pytest

from model import api
from model.episode import split_digest
from model.errors import HouseEdgeError
from model.methods.registry import METHOD_NAMES
from model.params import params_text, read_params
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts

SHIPPED = Path(__file__).parents[1] / "params.json"
WORLD = WORLDS["main"]._replace(episodes=EpisodeCounts(4, 0, 0), cutoffs=(90, 90), machines=3)
EPISODES = [simulated.episode for simulated in simulate_split(WORLD, "train", 1)]
ODD_VALUES = [
    0,
    1,
    -1,
    2,
    3,
    8,
    -8,
    0.5,
    1e-12,
    1e-5,
    128,
    1e6,
    1e300,
    10**400,
    None,
    True,
    "",
    [],
    {},
]


def read(tmp_path, content):
    path = tmp_path / "params.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_params(path)


@pytest.mark.parametrize("method", [None, *METHOD_NAMES])
def test_a_fit_survives_its_file_unchanged(tmp_path, method):
    params = api.fit(EPISODES, method)
    assert read(tmp_path, params_text(params)) == params


def test_the_shipped_file_is_current_and_owns_up_to_being_simulated():
    assert params_text(read_params(SHIPPED)) == SHIPPED.read_text()
    assert read_params(SHIPPED).origin.simulated


def test_a_file_from_before_changes_could_be_undone_still_opens(tmp_path):
    older = SHIPPED.read_text().replace('"return_after": null,', "")
    assert "return_after" not in older
    assert read(tmp_path, older.encode()) == read_params(SHIPPED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editors_encoding_and_line_ends_change_nothing(tmp_path, encoding):
    saved = SHIPPED.read_text().replace("\n", "\r\n").encode(encoding)
    assert read(tmp_path, saved) == read_params(SHIPPED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3, "novel": 0', "format 3, from a newer"),
        ('"format_version": 2', '"format_version": 0', "found format 0, expected 2"),
        ('"method": "joint"', '"method": "magic"', "found the method 'magic'"),
        ('"setting": 3', '"setting": 17', "found the setting 17, which peers cannot have"),
        ('"term": "peers"', '"term": "pears"', "found the term 'pears'"),
        ('"size_lag": 1', '"size_lag": "1"', "expected a whole number"),
        ('"offset_memory": null', '"memory": null', 'found "memory", expected one of the keys'),
        ('"offset_memory": null,', "", "the key 'offset_memory' is missing"),
        ('"offset_memory": null', '"offset_memory": NaN', "found NaN"),
        ('"offset_memory": null', '"offset_memory": 1e999', "found Infinity"),
        ('"name": "strength"', '"name": "rules"', "expected one of the model's constants"),
        ('"+--+"', '"+-"', "expected a table of 4"),
        ("[1, 3]", "[3, 1]", "in rising order"),
    ],
)
def test_a_bad_value_is_named(tmp_path, old, new, message):
    with pytest.raises(HouseEdgeError, match=r"params\.json") as caught:
        read(tmp_path, SHIPPED.read_text().replace(old, new, 1))
    assert message in str(caught.value)


@pytest.mark.parametrize("length", [0, 1, 300])
def test_a_truncated_file_is_refused(tmp_path, length):
    with pytest.raises(HouseEdgeError, match="cut short"):
        read(tmp_path, SHIPPED.read_bytes()[:length])


def slots(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def test_any_mutation_gives_valid_forecasts_or_our_error(tmp_path):
    random, accepted = Random(1), 0
    for _ in range(400):
        data = json.loads(SHIPPED.read_bytes())
        for _ in range(random.randint(1, 2)):
            holder, key = random.choice(list(slots(data["state"])))
            holder[key] = random.choice(ODD_VALUES)
        try:
            params = read(tmp_path, json.dumps(data))
        except HouseEdgeError:
            continue
        accepted += 1
        for forecast in api.forecast(EPISODES, params).values():
            assert min(forecast) >= 0
            assert fsum(forecast) == pytest.approx(1, abs=1e-9)
    assert 30 < accepted < 370


def test_editing_the_payout_weights_in_place_changes_the_forecasts():
    params = read_params(SHIPPED)
    before = api.forecast(EPISODES, params)
    for kind in params.state.payout_weights:
        params.state.payout_weights[kind] = (0.5, 0.1, 0.1, 0.1, 0.2)
    after = api.forecast(EPISODES, params)
    assert all(after[query_id] != forecast for query_id, forecast in before.items())
    api.forecast(EPISODES, read_params(SHIPPED))  # so that nothing of the edit is left over
    assert api.forecast(EPISODES, params) == after


def test_the_digest_follows_the_spins_and_nothing_else():
    first, *others = EPISODES
    reordered = first._replace(episode_id="x", machines=first.machines[::-1])
    assert split_digest([*others, reordered]) == split_digest(EPISODES)
    assert split_digest([first.before(first.cutoff - 1), *others]) != split_digest(EPISODES)
