"""Simulated kits shared by the whole test session. Copy one before changing it."""

import pytest

from model.cli import fit, forecasting, main
from model.simulate.kit import write_kit
from model.simulate.play import simulate_split
from model.simulate.worlds import WORLDS, EpisodeCounts

SEED = 11
SMALL = EpisodeCounts(train=24, validation=16, test=8)


@pytest.fixture(scope="session")
def small_world():
    """The main round's world, with few episodes."""
    return WORLDS["main"]._replace(episodes=SMALL)


@pytest.fixture(scope="session")
def small_kit(tmp_path_factory, small_world):
    """The `public` folder of a kit from `small_world`."""
    return write_kit(tmp_path_factory.mktemp("main"), small_world, SEED)


@pytest.fixture(scope="session")
def small_splits(small_world):
    """The simulations behind `small_kit`, hidden truth included, by split."""
    return {split: simulate_split(small_world, split, SEED) for split in SMALL._fields}


@pytest.fixture(scope="session")
def adaptation_kit(tmp_path_factory):
    """The `public` folder of an equally small kit from the adaptation round's world."""
    world = WORLDS["adaptation"]._replace(episodes=SMALL)
    return write_kit(tmp_path_factory.mktemp("adaptation"), world, SEED + 1)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder with no stored parameters: what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(forecasting, "DEFAULT_PARAMS", tmp_path / "params.json")
    monkeypatch.setattr(fit, "DEFAULT_PARAMS", tmp_path / "params.json")

    def command(*words, code=0):
        try:
            status = main(list(map(str, words)))
        except SystemExit as leaving:
            status = leaving.code
        printed = capsys.readouterr()
        assert status == code, printed.err
        return printed

    return command
