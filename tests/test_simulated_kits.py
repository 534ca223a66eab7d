"""Whole simulated kits: their files, and the care taken in replacing one."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from model.cli import main
from model.contest.answers import read_answers
from model.contest.kit import read_kit
from model.contest.score import score
from model.contest.submission import read_forecasts
from model.episode import in_neutral_order
from model.errors import HouseEdgeError
from model.methods import baselines
from model.simulate import tables
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts, read_world

TINY = WORLDS["main"]._replace(episodes=EpisodeCounts(1, 1, 1), cutoffs=(10, 12))


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def test_the_reader_gets_back_what_was_simulated(small_kit, small_splits):
    kit = read_kit(small_kit)
    for split in ("train", "validation"):
        played = [simulated.episode for simulated in small_splits[split]]
        assert kit.episodes(split, labels=True) == in_neutral_order(played)
    assert len(kit.episodes("test")) == 8
    names = sorted(path.name for path in (small_kit / "test").iterdir())
    assert names == ["history.csv", "queries.csv", "sample_submission.csv"]
    assert read_forecasts(small_kit / "test" / names[2]).keys() == kit.queries("test").keys()


@pytest.mark.parametrize("split", ["validation", "test"])
def test_the_true_probabilities_score_full_points(small_kit, small_splits, split):
    truth = {
        machine.query_id: forecast
        for simulated in small_splits[split]
        for machine, forecast in zip(simulated.episode.machines, simulated.forecasts, strict=True)
    }
    assert score(read_answers(read_kit(small_kit), split), truth).technical_points == pytest.approx(
        60
    )


def test_the_private_answers_are_found_however_the_kit_is_named(tmp_path, monkeypatch):
    public = write_kit(tmp_path / "kit", TINY, 1)
    expected = read_answers(read_kit(public), "test")
    flat = shutil.make_archive(tmp_path / "flat", "zip", public.parent)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, "kit")
    monkeypatch.chdir(public / "test")
    for data in (public.parent, public / "test", ".", "..", flat, nested):
        assert read_answers(read_kit(data), "test") == expected


def test_score_and_compare_take_the_test_split(small_kit, capsys):
    private = small_kit.parent / "private/test/reference.csv"
    uniform = small_kit / "test/sample_submission.csv"
    flags = ["--data", str(small_kit), "--split", "test"]
    assert main(["score", *flags, str(private)]) == 0
    assert "30.000 of 60 points" in capsys.readouterr().out
    assert main(["compare", *flags, str(uniform), str(private)]) == 0
    assert "30.000" in capsys.readouterr().out


def test_missing_or_another_kits_answers_are_refused(tmp_path):
    kit = read_kit(write_kit(tmp_path / "a", TINY, 1))
    write_kit(tmp_path / "b", TINY, 2)
    shutil.rmtree(tmp_path / "a/private")
    with pytest.raises(HouseEdgeError, match="only with the private folder"):
        read_answers(kit, "test")
    (tmp_path / "b/private").rename(tmp_path / "a/private")
    with pytest.raises(HouseEdgeError, match="answers of another kit"):
        read_answers(kit, "test")


def test_public_tells_neither_the_seed_nor_the_world(tmp_path):
    """Two origins that play the same spins must give the same public bytes."""
    twin = TINY._replace(
        description="A secret", mechanism=TINY.mechanism._replace(return_after=999)
    )
    public = write_kit(tmp_path / "a", TINY, 987654321)
    assert contents(public) == contents(write_kit(tmp_path / "b", twin, 987654321))
    text = (public / "metadata.json").read_text()
    assert "987654321" not in text
    assert json.loads(text)["simulated"] is True
    assert json.loads(text)["suite_version"] == "experimentation-suite-v3"


def test_private_holds_enough_to_make_the_kit_again(tmp_path):
    write_kit(tmp_path / "a", WORLDS["several"]._replace(episodes=TINY.episodes), 7)
    origin = json.loads((tmp_path / "a/private/metadata.json").read_text())
    (tmp_path / "world.json").write_text(json.dumps(origin["world"]))
    write_kit(tmp_path / "b", read_world(tmp_path / "world.json"), origin["seed"])
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_forecasting_neither_reads_nor_overwrites_private(tmp_path, monkeypatch, capsys):
    def spying(path, *arguments, **options):
        opened.append(path.parts)
        return path_open(path, *arguments, **options)

    public, opened, path_open = write_kit(tmp_path, TINY, 1), [], Path.open
    predict = ["predict", "--data", str(public), "--jobs", "1", "--method", "pooled", "--out"]
    before = contents(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", spying)
        assert main([*predict, "-"]) == 0
    assert {parts[-3] for parts in opened if parts[-1].endswith(".csv")} == {"public"}
    assert main([*predict, str(tmp_path / "private/test/targets.csv")]) == 1
    assert contents(tmp_path) == before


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
    no_train = TINY._replace(episodes=EpisodeCounts(0, 1, 0))
    first = read_kit(write_kit(tmp_path / "a", TINY, 1)).metadata()
    second = read_kit(write_kit(tmp_path / "a", no_train, 2))
    write_kit(tmp_path / "b", no_train, 2)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert second.metadata().season_id != first.season_id
    assert not second.has("train")


def test_a_kit_of_release_0_1_is_replaced(tmp_path):
    metadata = write_kit(tmp_path / "a", TINY, 1) / "metadata.json"
    shutil.rmtree(tmp_path / "a/private")
    checksums = json.loads(metadata.read_text())["simulated_files"]
    metadata.write_text(json.dumps({"seed": 1, "simulated_files": checksums}))
    for name in "ab":
        write_kit(tmp_path / name, TINY, 2)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_other_files_survive_a_replacement(tmp_path):
    public = write_kit(tmp_path, TINY, 1)
    notes = [
        folder / "notes.txt" for folder in (tmp_path, public / "train", tmp_path / "private/test")
    ]
    for path in notes:
        path.write_text("mine")
    write_kit(tmp_path, TINY._replace(episodes=EpisodeCounts(0, 1, 0)), 2)
    assert [path.read_text() for path in notes] == ["mine"] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("public/metadata.json", '{"round": "main"}', "did not make"),
        ("public/metadata.json", "[1", "did not make"),
        ("public/metadata.json", None, "did not make"),
        ("public/test/history.csv", "the contest's data", "not as simulate wrote it"),
        ("private/metadata.json", '{"mine": 1}', "did not make"),
        ("private/metadata.json", None, "did not make"),
        ("private/test/targets.csv", "the contest's answers", "not as simulate wrote it"),
    ],
)
def test_a_foreign_or_edited_kit_is_left_alone(tmp_path, name, content, message):
    path = write_kit(tmp_path, TINY, 1).parent / name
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


@pytest.mark.parametrize("moves", [0, 7, 16, 23, 32])
@pytest.mark.parametrize("episodes", [(1, 1, 1), (1, 1, 0)])
def test_an_interrupt_while_files_move_leaves_the_old_kit(tmp_path, monkeypatch, moves, episodes):
    write_kit(tmp_path, TINY._replace(episodes=EpisodeCounts(*episodes)), 1)
    before, replace, countdown = contents(tmp_path), Path.replace, iter(range(moves, -99, -1))

    def interrupted(source, target):
        if next(countdown) == 0:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_kit(tmp_path, TINY, 2)
    assert contents(tmp_path) == before
