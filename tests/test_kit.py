"""Finding a kit, in every shape in which it is handed over."""

import json
import os
import pickle
import zipfile

import pytest
from kit_files import METADATA, TEXTS, everything, write_kit, write_split, write_zip

from model.contest import files
from model.contest.kit import SPLITS, Metadata, read_kit
from model.errors import HouseEdgeError


@pytest.fixture
def public(tmp_path):
    return write_kit(tmp_path / "kit", splits=SPLITS)


def test_the_public_folder_and_the_one_above(public):
    assert everything(public.parent) == everything(public)
    kit = read_kit(str(public.parent))
    assert kit.split is None
    assert all(map(kit.has, SPLITS))
    assert kit.metadata() == Metadata("main", "s1", 40)


def test_a_stray_table_does_not_hide_the_splits(public):
    (public / "queries.csv").touch()
    assert read_kit(public).split is None


@pytest.mark.parametrize(
    "name",
    [
        "{}".format,
        "public/{}".format,
        "./round 2/kit/public/{}".format,
        "../../{}".format,
        "/{}".format,
        lambda relative: f"public/{relative}".replace("/", "\\"),
    ],
)
def test_a_zip_is_read_in_place(public, tmp_path, name):
    path = write_zip(tmp_path / "kit.zip", public, name)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/public/validation/._queries.csv", b"\0\5\26\7")
        archive.writestr("__MACOSX/public/validation/queries.csv", b"\0\5\26\7")
    before = sorted(tmp_path.rglob("*"))
    assert everything(path) == everything(public)
    assert sorted(tmp_path.rglob("*")) == before


def test_an_error_in_a_zip_names_the_member(tmp_path):
    write_kit(tmp_path / "kit", {"labels.csv": "query_id,outcome\nq1,3\n"})
    with pytest.raises(HouseEdgeError, match=r"kit\.zip/public/validation/labels\.csv, line 2"):
        everything(write_zip(tmp_path / "kit.zip", tmp_path / "kit"))


@pytest.mark.parametrize("split", SPLITS)
def test_a_splits_folder_sets_the_split_and_sees_its_neighbours(public, monkeypatch, split):
    monkeypatch.chdir(public / split)
    for path in (public / split, "."):
        kit = read_kit(path)
        assert (kit.split, kit.has("train"), kit.metadata().max_points) == (split, True, 40)


@pytest.mark.parametrize(("count", "split"), [(2, "test"), (3, "train"), (6, "validation")])
def test_a_lone_split_is_known_by_its_files(public, tmp_path, count, split):
    folder = write_split(tmp_path / "lone/data", dict([*TEXTS.items()][:count]))
    for path in (folder, write_zip(tmp_path / "lone.zip", folder)):
        kit = read_kit(path)
        assert (kit.split, [*kit.folders]) == (split, [split])
        assert kit.episodes(split) == read_kit(public).episodes(split)


def test_one_split_and_no_metadata_is_enough_to_forecast(tmp_path):
    write_split(tmp_path / "validation")
    kit = read_kit(tmp_path)
    assert len(kit.episodes("validation")) == 2
    assert not kit.has("train")
    assert not kit.has_answers("validation")
    with pytest.raises(HouseEdgeError, match=r"metadata\.json: no such file"):
        kit.metadata()
    with pytest.raises(HouseEdgeError, match="no test split, only validation"):
        kit.episodes("test")


def test_answers_need_all_of_their_files(public):
    (public / "test/reference.csv").unlink()
    assert [read_kit(public).has_answers(split) for split in SPLITS] == [True, True, False]


def test_a_kit_can_be_sent_to_another_process(public, tmp_path):
    for path in (public, write_zip(tmp_path / "kit.zip", public)):
        kit = read_kit(path)
        assert pickle.loads(pickle.dumps(kit)).episodes("test") == kit.episodes("test")


def test_a_kit_lists_its_files(public, tmp_path):
    tables = sorted(public.rglob("*.*"))
    (public / "submission.csv").touch()
    assert read_kit(public).paths() == read_kit(public / "test").paths() == tables
    path = write_zip(tmp_path / "kit.zip", public)
    assert read_kit(path).paths() == [path]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"round": "main", "seas', "not valid JSON"),
        ("[]", "expected an object"),
        ('{"round": "main", "season_id": "s1"}', "'max_points' is missing"),
        (json.dumps(METADATA | {"max_points": float("nan")}), "max_points: found NaN"),
        (json.dumps(METADATA | {"max_points": 0}), "max_points: found 0"),
        pytest.param(" " * 2_000_000, "too large", id="large"),
    ],
)
def test_bad_metadata(public, content, message):
    (public / "metadata.json").write_text(content)
    with pytest.raises(HouseEdgeError, match=f"metadata.json.*{message}"):
        read_kit(public).metadata()


def test_what_is_not_a_kit(public, tmp_path):
    (tmp_path / "empty").mkdir()
    write_kit(tmp_path / "kit/again")
    whole = write_zip(tmp_path / "kit.zip", public).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    cases = {
        tmp_path / "absent": "no such file or folder",
        tmp_path / "empty": "no kit here",
        write_zip(tmp_path / "empty.zip", tmp_path / "empty"): "no kit here",
        write_zip(tmp_path / "two.zip", tmp_path / "kit"): "holds kits in 'again/public' and",
        write_zip(tmp_path / "bz.zip", public, method=zipfile.ZIP_BZIP2): "unusually compressed",
        tmp_path / "cut.zip": "an undamaged ZIP",
        public / "test/queries.csv": "no column tick, payout in the header",
        os.devnull: "a device or a pipe",
    }
    for path, message in cases.items():
        with pytest.raises(HouseEdgeError, match=message):
            read_kit(path)


def test_a_zip_that_unpacks_too_far_is_refused_unread(public, tmp_path):
    path = write_zip(tmp_path / "kit.zip", public)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("padding", b"")
        archive.getinfo("padding").file_size = files.MAX_BYTES
    with pytest.raises(HouseEdgeError, match=r"unpacks to .* expected at most 4,294,967,296"):
        read_kit(path)


def test_a_change_inside_a_zip_is_noticed(public, tmp_path):
    path = write_zip(tmp_path / "kit.zip", public, method=zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"e1,m1,1,5", b"e1,m1,1,2"))
    with pytest.raises(HouseEdgeError, match="Bad CRC"):
        everything(path)
