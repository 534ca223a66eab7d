"""Which parameters a prediction uses, what it records of them, and what it doubts."""

import json
import shutil
from random import Random

import pytest

from model import api
from model.contest.kit import read_kit
from model.episode import split_digest, total_spins
from model.errors import HouseEdgeError, Notice
from model.params import Origin, params_text, read_params
from model.prediction import predict
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts


@pytest.fixture
def public(adaptation_kit, tmp_path):
    return shutil.copytree(adaptation_kit, tmp_path / "public")


@pytest.fixture(scope="module")
def foreign(small_kit):
    """A fit on the main round's train split."""
    return predict(read_kit(small_kit), "test", None, method="pooled").params


def pooled(public, stored=None, split="test", **options):
    return predict(read_kit(public), split, stored, method="pooled", **options)


def keep_rows(path, choose):
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *choose(rows)]))


def test_another_kits_fit_gives_way_to_train_which_becomes_the_origin(public, foreign):
    kit, prediction = read_kit(public), pooled(public, foreign)
    train, season = kit.episodes("train", labels=True), kit.metadata().season_id
    assert prediction.params.state == api.fit(train, "pooled").state
    types = ("balanced", "jackpot", "steady")
    origin = Origin("adaptation", season, "train", 24, total_spins(train), types, True)
    assert (prediction.params.origin, prediction.doubts) == (origin, [])
    assert "refitted pooled in memory, on the train split" in prediction.notice


def test_a_fit_on_this_train_split_is_used_as_it_is_with_or_without_an_origin(public, foreign):
    own = pooled(public).params._replace(state=foreign.state)
    for stored in (own, own._replace(origin=None)):
        prediction = pooled(public, stored)
        assert (prediction.params, prediction.notice, prediction.fit) == (stored, None, None)


def test_a_digest_that_the_first_release_stamped_on_is_not_believed(public, foreign, tmp_path):
    stamp = {"format_version": 1, "train_digest": split_digest(read_kit(public).episodes("train"))}
    document = json.loads(params_text(foreign)) | stamp
    del document["origin"]
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert pooled(public, read_params(tmp_path / "old.json")).params == pooled(public).params


def test_an_episodes_forecast_does_not_depend_on_the_others(public):
    shutil.rmtree(public / "validation")
    together = predict(read_kit(public), "test", None, method="joint")
    name = together.episodes[0].episode_id
    for table in ("queries.csv", "history.csv"):
        keep_rows(public / "test" / table, lambda rows: [row for row in rows if name in row])
    alone = predict(read_kit(public), "test", None, method="joint").forecasts
    assert len(alone) == 8
    assert alone.items() <= together.forecasts.items()


def test_without_train_another_kits_fit_gives_way_to_the_histories(public, foreign):
    own = pooled(public).params
    shutil.rmtree(public / "train")
    assert pooled(public, own).params == own
    prediction = pooled(public, foreign)
    assert prediction.params.origin.split == "test"
    assert "no usable train split" in prediction.notice


def test_with_nothing_to_fit_on_the_stored_fit_stays_and_keeps_its_origin(public, foreign):
    shutil.rmtree(public / "train")
    keep_rows(public / "test/history.csv", lambda rows: rows[:50])
    assert pooled(public, foreign).params == foreign


@pytest.mark.filterwarnings("ignore:machines of a type")
def test_a_train_split_with_hardly_a_win_gives_way_to_the_histories(tmp_path):
    world = WORLDS["adaptation"]._replace(episodes=EpisodeCounts(1, 0, 24), machines=2)
    kit = read_kit(write_kit(tmp_path, world, 3))
    assert predict(kit, "test", None, method="experts").params.origin.split == "test"
    assert predict(kit, "test", None, method="pooled").params.origin.split == "train"


def test_pinned_parameters_are_never_refitted(public, foreign):
    assert pooled(public, foreign, refit=False).params == foreign
    with pytest.raises(HouseEdgeError, match="are for pooled, not joint"):
        predict(read_kit(public), "test", foreign, method="joint", refit=False)


def test_forecasting_train_reads_none_of_its_labels(public):
    kit, used = read_kit(public), pooled(public, split="train").params.state
    assert used == api.fit(kit.episodes("train"), "pooled").state
    assert used != api.fit(kit.episodes("train", labels=True), "pooled").state


@pytest.mark.parametrize(
    ("marks", "simulated"),
    [({}, False), ({"simulated": True}, True), ({"suite_version": "house-edge-simulator"}, True)],
)
def test_the_origin_says_whether_the_kit_was_simulated(public, marks, simulated):
    metadata = {"round": "main", "season_id": "s", "max_points": 60} | marks
    (public / "metadata.json").write_text(json.dumps(metadata))
    assert pooled(public).params.origin.simulated == simulated


def test_a_kit_without_metadata_is_of_no_known_round(public):
    (public / "metadata.json").unlink()
    assert pooled(public).params.origin[:3] == (None, None, "train")


@pytest.mark.parametrize(
    ("choose", "words"),
    [
        (lambda rows: [], "64 of 64 machines lack the spin just before the cutoff, and 64 have"),
        (lambda rows: rows[: len(rows) // 2], "of 64 machines"),
        (lambda rows: Random(1).sample(rows, len(rows) // 2), "of 64 machines"),
        (lambda rows: rows[:-10], "1 of 64 machines"),
    ],
    ids=["no rows", "half", "shuffled half", "last rows"],
)
def test_a_history_that_is_cut_short_is_forecast_and_doubted(public, choose, words):
    keep_rows(public / "test/history.csv", choose)
    prediction = pooled(public)
    assert len(prediction.forecasts) == 64
    assert words in prediction.doubts[0]


@pytest.mark.parametrize("ticks", [1, 10])
def test_histories_that_end_before_the_cutoffs_are_doubted(public, ticks):
    def later(row):
        rest, _, cutoff = row.rpartition(",")
        return f"{rest},{int(cutoff) + ticks}\n"

    keep_rows(public / "test/queries.csv", lambda rows: map(later, rows))
    assert "64 of 64 machines" in pooled(public).doubts[0]


def test_scattered_gaps_raise_no_doubt(public):
    keep_rows(public / "test/history.csv", lambda rows: Random(1).sample(rows, len(rows) * 9 // 10))
    assert pooled(public).doubts == []


@pytest.mark.parametrize("refit", [True, False])
def test_a_type_that_train_never_saw_gets_a_notice(public, refit):
    stored, queries = pooled(public).params, public / "test/queries.csv"
    queries.write_text(queries.read_text().replace(",jackpot,", ",jackpot.,", 2))
    with pytest.warns(Notice, match=r"never saw: 2 \('jackpot\.'\)"):
        assert pooled(public, stored, refit=refit).doubts == []
