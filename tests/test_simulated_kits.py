"""Whole simulated kits: their files, and the care taken in replacing one."""

import errno
from pathlib import Path

import pytest

from model.contest.answers import read_answers
from model.contest.kit import read_kit
from model.contest.score import score
from model.contest.split import in_content_order
from model.contest.submission import read_forecasts
from model.errors import HouseEdgeError
from model.methods import baselines
from model.simulate import tables
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts

TINY = WORLDS["main"]._replace(episodes=EpisodeCounts(1, 1, 1), cutoffs=(10, 12))


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def test_the_reader_gets_back_what_was_simulated(small_kit, small_splits):
    kit = read_kit(small_kit)
    for split in ("train", "validation"):
        played = [simulated.episode for simulated in small_splits[split]]
        assert kit.episodes(split, labels=True) == in_content_order(played)
    assert len(kit.episodes("test")) == 8
    names = sorted(path.name for path in (small_kit / "test").iterdir())
    assert names == ["history.csv", "queries.csv", "sample_submission.csv"]
    assert read_forecasts(small_kit / "test" / names[2]).keys() == kit.queries("test").keys()


def test_the_true_probabilities_score_full_points(small_kit, small_splits):
    truth = {
        machine.query_id: forecast
        for simulated in small_splits["validation"]
        for machine, forecast in zip(simulated.episode.machines, simulated.forecasts, strict=True)
    }
    assert score(read_answers(read_kit(small_kit)), truth).technical_points == pytest.approx(60)


def test_the_reference_is_the_pooled_baseline(adaptation_kit):
    kit = read_kit(adaptation_kit)
    state = baselines.fit(kit.episodes("train", labels=True))
    reference = read_forecasts(adaptation_kit / "validation" / "reference.csv")
    for episode in kit.episodes("validation"):
        forecasts = baselines.FORECASTERS["pooled"](episode, state)
        for machine, forecast in zip(episode.machines, forecasts, strict=True):
            assert forecast == pytest.approx(reference[machine.query_id], abs=1e-8)
    assert (kit.metadata().round, kit.metadata().max_points) == ("adaptation", 20)


def test_replacing_a_kit_gives_the_same_bytes_as_a_fresh_one(tmp_path):
    no_train = TINY._replace(episodes=EpisodeCounts(0, 1, 1))
    first = read_kit(write_kit(tmp_path / "a", TINY, 1)).metadata()
    second = read_kit(write_kit(tmp_path / "a", no_train, 2))
    write_kit(tmp_path / "b", no_train, 2)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert second.metadata().season_id != first.season_id
    assert not second.has("train")


def test_other_files_survive_a_replacement(tmp_path):
    public = write_kit(tmp_path, TINY, 1)
    notes = [folder / "notes.txt" for folder in (tmp_path, public, public / "train")]
    for path in notes:
        path.write_text("mine")
    write_kit(tmp_path, TINY._replace(episodes=EpisodeCounts(0, 1, 1)), 2)
    assert [path.read_text() for path in notes] == ["mine"] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metadata.json", '{"round": "main"}', "did not make"),
        ("metadata.json", "[1", "did not make"),
        ("metadata.json", None, "did not make"),
        ("test/history.csv", "the contest's data", "not as simulate wrote it"),
    ],
)
def test_a_foreign_or_edited_kit_is_left_alone(tmp_path, name, content, message):
    path = write_kit(tmp_path, TINY, 1) / name
    path.write_text(content) if content else path.unlink()
    before = contents(tmp_path)
    with pytest.raises(HouseEdgeError, match=message):
        write_kit(tmp_path, TINY, 2)
    assert contents(tmp_path) == before


def test_bad_places_and_worlds_are_refused(tmp_path):
    public = write_kit(tmp_path, TINY, 1)
    before = contents(tmp_path)
    for folder, world, message in [
        (public, TINY, "a kit's own files"),
        (public / "test", TINY, "a kit's own files"),
        (public / "metadata.json", TINY, "cannot write a kit"),
        (tmp_path, TINY._replace(episodes=EpisodeCounts(0, 0, 0)), "at least one episode"),
        (tmp_path, TINY._replace(episodes=EpisodeCounts(-1, 1, 1)), "train: found -1"),
    ]:
        with pytest.raises(HouseEdgeError, match=message):
            write_kit(folder, world, 2)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_old_kit(tmp_path, monkeypatch):
    def full_disk(forecast):
        raise OSError(errno.ENOSPC, "No space left")

    write_kit(tmp_path, TINY, 1)
    before = contents(tmp_path)
    monkeypatch.setattr(tables, "_cells", full_disk)
    with pytest.raises(HouseEdgeError, match="No space left"):
        write_kit(tmp_path, TINY, 2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [0, 7, 16, 23, 31])
def test_an_interrupt_while_files_move_leaves_the_old_kit(tmp_path, monkeypatch, moves):
    write_kit(tmp_path, TINY, 1)
    before, replace, countdown = contents(tmp_path), Path.replace, iter(range(moves, -99, -1))

    def interrupted(source, target):
        if next(countdown) == 0:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_kit(tmp_path, TINY, 2)
    assert contents(tmp_path) == before
