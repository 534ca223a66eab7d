"""Simulated kits shared by the whole test session. Copy one before changing it."""

import pytest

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
