"""pack keeps the rules on data, or stops; and the entry's README says what really happened."""

import json
import shutil
from zipfile import ZipFile

import pytest
from commands import ROOT

from model.cli import main
from model.entry.rules import read_readme

POOLED = ("--method", "pooled")


def command(*words):
    return main(list(map(str, words)))


def as_released(public, folder):
    """A copy of a simulated kit, with the metadata of one of the organizers'."""
    copy = shutil.copytree(public, folder)
    metadata = json.loads((copy / "metadata.json").read_text())
    kept = {key: metadata[key] for key in ("round", "season_id", "max_points")}
    (copy / "metadata.json").write_text(json.dumps(kept))
    return copy


@pytest.fixture
def kit(adaptation_kit, tmp_path):
    return as_released(adaptation_kit, tmp_path / "kit")


@pytest.fixture
def pack(kit, tmp_path):
    """Pack the kit: the entry's README, or nothing if no entry was written."""

    def run(*flags):
        command("pack", "--data", kit, "--out", tmp_path / "entry.zip", *flags)
        return read_readme(tmp_path / "entry.zip")

    return run


@pytest.fixture
def doubted(pack, tmp_path, capsys):
    """Check that a doubt stops pack, even with --force, and is disclosed once it is allowed."""

    def run(doubt, *flags):
        assert not pack(*flags, "--force")
        assert not (tmp_path / "submission.csv").exists()
        error = capsys.readouterr().err.partition("error: ")[2]
        assert doubt in error
        assert "--allow-doubtful" in error
        readme = pack(*flags, "--allow-doubtful")
        assert doubt in readme.partition("## Doubts")[2]
        return readme

    return run


def packed(tmp_path, name):
    with ZipFile(tmp_path / "entry.zip") as archive:
        return archive.read(name)


def test_the_entry_is_the_train_fit_and_its_rerun_is_pinned(pack, kit, tmp_path):
    readme, fitted, forecasts = pack(*POOLED), tmp_path / "fitted.json", tmp_path / "fitted.csv"
    assert command("fit", "--data", kit, "--out", fitted, *POOLED) == 0
    assert command("predict", "--data", kit, "--params", fitted, "--out", forecasts) == 0
    assert forecasts.read_bytes() == (tmp_path / "submission.csv").read_bytes()
    assert packed(tmp_path, "params.json") == fitted.read_bytes()
    assert "--no-refit" in json.loads(packed(tmp_path, "reproduce.json"))["command"]
    assert "not marked as simulated" in readme


def test_a_fit_on_test_is_doubted_and_still_is_when_repacked(doubted, pack, kit, tmp_path):
    shutil.rmtree(kit / "train")
    readme = doubted("fitted on a test split", *POOLED)
    assert "**train:** no fitting" in readme
    assert "**test:** fitting" in readme
    (tmp_path / "kept.json").write_bytes(packed(tmp_path, "params.json"))
    (tmp_path / "entry.zip").unlink()
    assert not pack("--params", tmp_path / "kept.json")


def test_the_shipped_fit_is_doubted_on_a_released_kit_and_keeps_its_origin(doubted, tmp_path):
    readme = doubted("fitted on a simulated kit", "--no-refit")
    assert "**train:** no fitting" in readme
    assert "estimated from the public validation splits" in " ".join(readme.split())
    assert packed(tmp_path, "params.json") == (ROOT / "params.json").read_bytes()


def test_simulated_parameters_may_serve_a_simulated_kit(pack, kit, adaptation_kit):
    shutil.copy(adaptation_kit / "metadata.json", kit)
    assert "`pack` raised none" in pack("--no-refit")


def test_parameters_of_unknown_origin_are_doubted(doubted):
    old = ROOT / "tests/formats/1-pooled.json"
    readme = doubted("do not record their kit", "--params", old, "--no-refit")
    assert "It records no origin" in readme
    assert "**train:** perhaps" in readme


def test_the_main_rounds_fit_is_allowed_and_declared(pack, small_kit, tmp_path):
    main_kit, params = as_released(small_kit, tmp_path / "main"), tmp_path / "main.json"
    assert command("fit", "--data", main_kit, "--out", params, *POOLED) == 0
    readme = pack("--params", params, "--no-refit")
    assert "a fitted model from a main-round kit" in readme
    assert "**train:** no fitting" in readme
    assert packed(tmp_path, "params.json") == params.read_bytes()


def test_a_history_that_is_cut_short_is_doubted(doubted, kit):
    lines = (kit / "test/history.csv").read_text().splitlines(keepends=True)
    (kit / "test/history.csv").write_text("".join(lines[: len(lines) // 2]))
    doubted("the test history looks cut short", *POOLED)
