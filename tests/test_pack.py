"""pack: from a kit to an entry that check and verify accept, with nothing lost on the way."""

import json
import shutil
import sys
from hashlib import sha256
from zipfile import ZipFile

import pytest
from commands import ROOT, contents, run

from model.cli import main, pack
from model.entry import pack as entries
from model.entry.rules import read_readme
from model.errors import HouseEdgeError
from model.methods.registry import RIVALS
from model.support.output import Output

TEAM = "Équipe <b>_1_</b>\n# {round}"
POOLED = ("--method", "pooled")


def pack_into(folder, kit, *flags, name="entry.zip"):
    return main(list(map(str, ("pack", "--data", kit, "--out", folder / name, *flags))))


@pytest.fixture(scope="module", params=[POOLED, ()], ids=["pooled", "default"])
def packed(request, adaptation_kit, tmp_path_factory):
    """The walk-through, on a new round's kit as it is handed out: folder, flags and stdout."""
    folder = tmp_path_factory.mktemp("round")
    kit = shutil.make_archive(folder / "kit", "zip", adaptation_kit.parent)
    flags = ("--team", TEAM, *request.param)
    words = ("pack", "--data", kit, "--out", folder / "entry.zip", *flags)
    return folder, flags, run(sys.executable, "-m", "model", *words, cwd=ROOT).stdout.decode()


def test_pack_prints_both_checksums_and_the_score(packed):
    folder, _, printed = packed
    assert {path.name for path in folder.iterdir()} == {"kit.zip", "entry.zip", "submission.csv"}
    for path in (folder / "entry.zip", folder / "submission.csv"):
        assert f"{sha256(path.read_bytes()).hexdigest()}  {path}" in printed
    assert "of 20 points" in printed


def test_the_pair_passes_check_and_verify_without_remark(packed, capsys, monkeypatch):
    monkeypatch.chdir(packed[0])
    rerun = "verify entry.zip --submission submission.csv"
    for words in ("check entry.zip", "check submission.csv", rerun):
        assert main([*words.split(), "--data", "kit.zip", "-q"]) == 0
    assert capsys.readouterr().err == ""


def test_the_readme_is_filled_in_and_the_team_stays_text(packed, adaptation_kit):
    readme = read_readme(packed[0] / "entry.zip")
    assert "\n    Team:              Équipe <b>_1_</b> # {round}\n" in readme
    assert "Round:             adaptation" in readme
    assert json.loads((adaptation_kit / "metadata.json").read_text())["season_id"] in readme
    assert sha256((packed[0] / "submission.csv").read_bytes()).hexdigest() in readme
    assert entries.FITTED_ON_TRAIN.train in readme


def test_the_same_inputs_give_the_same_zip(packed, adaptation_kit, tmp_path):
    folder, flags, _ = packed
    assert pack_into(tmp_path, adaptation_kit, *flags, "--jobs", 1) == 0
    with ZipFile(folder / "entry.zip") as archive:
        assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    assert (tmp_path / "entry.zip").read_bytes() == (folder / "entry.zip").read_bytes()


def test_a_refit_inside_the_entry_gives_its_parameters(packed, adaptation_kit, tmp_path):
    folder, flags, _ = packed
    shutil.unpack_archive(folder / "entry.zip", tmp_path)
    words = ("fit_train.py", "--data", adaptation_kit, "--out", "-", *flags[2:])
    refit = run(sys.executable, "-S", *words, cwd=tmp_path).stdout
    assert refit == (tmp_path / "params.json").read_bytes()
    for script in entries.SCRIPTS:
        assert (tmp_path / script).read_text() == (ROOT / script).read_text()


def test_the_zip_holds_only_what_the_rerun_and_a_refit_need(small_kit, tmp_path):
    assert pack_into(tmp_path, small_kit) == 0
    shutil.unpack_archive(tmp_path / "entry.zip", code := tmp_path / "code")
    program = (
        "import os, sys; from model.cli import main\n"
        "common = ['--data', sys.argv[1], '--out', os.devnull, '--jobs', '2', '-q']\n"
        "assert not main(['fit', *common])\n"
        f"for m in {RIVALS}: assert not main(['predict', '--method', m, *common])\n"
        "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('model')), sep='\\n')"
    )
    used = (
        run(sys.executable, "-B", "-c", program, small_kit, cwd=code).stdout.decode().splitlines()
    )
    unused = {path.relative_to(code).as_posix() for path in contents(code) if str(path) not in used}
    assert unused == {"README.md", "reproduce.json", "params.json", *entries.SCRIPTS}


def test_another_rounds_files_are_replaced_only_by_force(small_kit, adaptation_kit, tmp_path):
    assert pack_into(tmp_path, small_kit, *POOLED) == 0
    assert pack_into(tmp_path, small_kit, "--method", "global") == 0  # its own may be replaced
    before = contents(tmp_path)
    assert pack_into(tmp_path, adaptation_kit, *POOLED) == 1
    assert pack_into(tmp_path, adaptation_kit, *POOLED, name="second.zip") == 1
    assert contents(tmp_path) == before
    assert pack_into(tmp_path, adaptation_kit, *POOLED, "--force") == 0
    assert "adaptation" in read_readme(tmp_path / "entry.zip")


@pytest.mark.parametrize("name", ["entry.zip", "second.zip"])
def test_another_kit_with_the_same_ids_is_told_apart(small_kit, tmp_path, capsys, name):
    other = shutil.copytree(small_kit, tmp_path / "other")
    history = other / "test/history.csv"
    history.write_text(history.read_text().replace(",1\n", ",2\n", 1))
    assert pack_into(tmp_path, small_kit, *POOLED) == 0
    assert pack_into(tmp_path, other, *POOLED, name=name) == 1
    assert "--force" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["entry.zip", "submission.csv"])
def test_an_unknown_file_is_not_replaced(small_kit, tmp_path, name):
    (tmp_path / name).write_text("precious")
    assert pack_into(tmp_path, small_kit, *POOLED) == 1
    assert contents(tmp_path) == {tmp_path / name: b"precious"}


def test_even_force_spares_the_kit(small_kit, tmp_path, capsys):
    kit = shutil.make_archive(tmp_path / "entry", "zip", small_kit.parent)
    assert pack_into(tmp_path, kit, "--force") == 1
    assert "is the input" in capsys.readouterr().err


def test_nothing_is_written_if_the_rerun_differs(small_kit, tmp_path, monkeypatch, capsys):
    sample = (small_kit / "test/sample_submission.csv").read_text()
    monkeypatch.setattr(pack, "submission_text", lambda _: sample)
    assert pack_into(tmp_path, small_kit, *POOLED) == 1
    assert "the worst row" in capsys.readouterr().err
    assert contents(tmp_path) == {}


def test_a_disk_with_room_for_one_file_keeps_the_old_pair(small_kit, tmp_path, monkeypatch):
    assert pack_into(tmp_path, small_kit, *POOLED) == 0
    before, stage, staged = contents(tmp_path), Output.stage, []

    def stage_once(output, content):
        if staged:
            raise HouseEdgeError("No space left on device")
        staged.append(stage(output, content))

    monkeypatch.setattr(Output, "stage", stage_once)
    assert pack_into(tmp_path, small_kit, "--method", "global") == 1
    assert staged
    assert contents(tmp_path) == before


@pytest.mark.parametrize("method", [POOLED, ()], ids=["pooled", "default"])
def test_a_kit_with_only_a_test_split(adaptation_kit, tmp_path, capsys, method):
    ignore = shutil.ignore_patterns("train", "validation")
    kit = shutil.copytree(adaptation_kit, tmp_path / "kit", ignore=ignore)
    assert pack_into(tmp_path, kit, *method) == 0
    assert "points" not in capsys.readouterr().out
    assert entries.FITTED_ON_TEST.test in read_readme(tmp_path / "entry.zip")


def test_pinned_parameters_stay_pinned_in_the_rerun(small_kit, adaptation_kit, tmp_path):
    params = tmp_path / "main.json"
    assert main(["fit", "--data", str(small_kit), "--out", str(params), *POOLED]) == 0
    before = params.read_bytes()
    assert pack_into(tmp_path, adaptation_kit, "--params", params, "--no-refit") == 0
    with ZipFile(tmp_path / "entry.zip") as archive:
        assert json.loads(archive.read("params.json"))["state"] == json.loads(before)["state"]
    assert entries.PINNED.train in read_readme(tmp_path / "entry.zip")
    assert params.read_bytes() == before
