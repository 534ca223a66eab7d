"""Named worlds and world files."""

import json
from pathlib import Path

import pytest

from model.errors import HouseEdgeError
from model.simulate.worlds import WORLDS, EpisodeCounts, read_world
from model.support.schema import to_data

MANUAL = (Path(__file__).parent.parent / "docs" / "worlds.md").read_text(encoding="utf-8")


@pytest.fixture
def world_file(tmp_path):
    def load(content):
        path = tmp_path / "world.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return read_world(path)

    return load


@pytest.mark.parametrize("name", WORLDS)
def test_named_worlds_are_valid_and_documented(name, world_file):
    world = read_world(name)
    assert to_data(world_file(to_data(world))) == to_data(world)
    assert f"| `{name}` | {world.description} |" in MANUAL


def test_a_file_changes_only_what_it_names(world_file):
    changes = {"mechanism": {"strength": 1.5}, "episodes": {"test": 4}, "machines": 3}
    world, base = world_file({"base": "adaptation", **changes}), WORLDS["adaptation"]
    assert to_data(world.mechanism) == to_data(base.mechanism._replace(strength=1.5))
    assert (world.episodes, world.machines) == (EpisodeCounts(96, 96, 4), 3)
    assert (world.round, world.cutoffs) == (base.round, base.cutoffs)


def test_the_manuals_example_loads(world_file):
    world = world_file(MANUAL.split("```json")[1].split("```")[0])
    assert [share.rule.lags for share in world.mechanism.rules] == [(2, 6), (1, 3, 4)]
    assert list(world.mechanism.payout_weights) == ["fruit"]


def test_the_manuals_twist_loads(world_file):
    played = world_file(MANUAL.split("```json")[2].split("```")[0]).mechanism
    assert [term.kind for term in played.terms] == ["cycle", "payout"]
    assert (played.changed_level, played.return_after) == (0.2, 30)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ([], "expected an object"),
        ({"base": "mars"}, "found 'mars', expected one of: main"),
        ({"base": ["main"]}, "expected text"),
        ({"reels": 3}, "expected one of the keys"),
        ({"machines": 0}, "machines: found 0"),
        ({"cutoffs": [9, 3]}, "cutoffs to rise"),
        ({"cutoffs": [9, 100_000]}, "ticks in a split"),
        ({"round": "a,b"}, "the name 'a,b'"),
        ({"mechanism": 3}, "mechanism: found 3"),
        ({"mechanism": {"peer_lag": 17}}, "peer_lag: found 17"),
        ({"mechanism": {"payout_weights": {"=cmd": [1] * 5}}}, "the name '=cmd'"),
        ({"mechanism": {"change_lead": [100, 55]}}, "change_lead to rise"),
        ({"mechanism": {"terms": [{"kind": "moon", "effect": 1}]}}, "expected one of: cycle"),
        ({"mechanism": {"terms": [{"kind": "won", "effect": 1}]}}, "just effect, kind, lag"),
        ({"mechanism": {"terms": [{"kind": "won", "effect": 1, "lag": 1, "phase": 1}]}}, "just"),
        ({"mechanism": {"terms": [{"kind": "won", "effect": -9, "lag": 1}] * 3}}, "at most 20"),
        ({"mechanism": {"strength_by_type": {"stedy": 1}}}, "names 'stedy'"),
        ({"base": "one-rule", "mechanism": {"new_rule": True}}, "two different rules"),
        ('{"mechanism": {"strength": NaN}}', "strength: found NaN"),
    ],
)
def test_bad_files_are_refused(world_file, content, message):
    with pytest.raises(HouseEdgeError, match=message):
        world_file(content)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(HouseEdgeError, match="a world file or one of: main, adaptation"):
        read_world("mian")
