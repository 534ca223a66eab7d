"""pack: from a kit to an entry that check and verify accept, with nothing lost on the way."""

import io
import json
import shutil
import sys
import threading
import time
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import pytest
from commands import ROOT, contents, copy_product, run

from model.cli import main
from model.cli import pack as pack_command
from model.entry import destination, pack
from model.entry.code import SCRIPTS
from model.entry.rules import read_readme
from model.errors import HouseEdgeError
from model.support.output import Output

TEAM = "Équipe <b>_1_</b>\n# {round}"
POOLED = ("--method", "pooled")


def pack_into(folder, kit, *flags, name="entry.zip"):
    return main(list(map(str, ("pack", "--data", kit, "--out", folder / name, *flags))))


@pytest.fixture
def unrehearsed(monkeypatch):
    """For tests of what pack replaces, in which the rerun would take most of the time."""
    monkeypatch.setattr(pack_command, "rehearse", lambda entry, kit: "not rehearsed")


@pytest.fixture(scope="module", params=[POOLED, ()], ids=["pooled", "default"])
def packed(request, adaptation_kit, tmp_path_factory):
    """The walk-through, on a new round's kit as it is handed out: folder, flags and stdout."""
    folder = tmp_path_factory.mktemp("round")
    kit = shutil.make_archive(folder / "kit", "zip", adaptation_kit.parent)
    flags = ("--team", TEAM, *request.param)
    words = ("pack", "--data", kit, "--out", folder / "entry.zip", *flags)
    done = run(
        sys.executable, "-m", "model", *words, cwd=ROOT, env={"LC_ALL": "C", "PYTHONUTF8": "0"}
    )
    return folder, flags, done.stdout.decode()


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
    assert "**train:** fitting `params.json`" in readme
    assert "**test:** no fitting" in readme
    assert "was not fitted on the main round's data" in readme
    assert "`pack` raised none" in readme


@pytest.mark.parametrize("packed", [POOLED], indirect=True)  # the next test repeats the default fit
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
    for script in SCRIPTS:
        assert (tmp_path / script).read_text() == (ROOT / script).read_text()


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("print('my step')", None),
        ("sys.argv += ['--params', 'mine.json']", "belongs in model/"),
        ("import time; time.sleep(60)", "did not end within 1 s"),
    ],
)
def test_the_entry_is_the_users_code_or_pack_says_why(small_kit, tmp_path, step, words):
    code = copy_product(tmp_path / "code")
    (code / "model/mine.py").write_text("ANSWER = 1\n")
    script = (code / "predict.py").read_text().replace("import sys\n", f"import sys\n{step}\n")
    (code / "predict.py").write_text(script)
    flags = ("--out", tmp_path / "entry.zip", *POOLED, "--timeout", 1 if "sleep" in step else 60)
    command = (sys.executable, "-m", "model", "pack", "--data", small_kit, *flags)
    done = run(*command, cwd=code, code=1 if words else 0)
    if words:
        assert words in done.stderr.decode()
        assert list(tmp_path.iterdir()) == [code]
    else:
        with ZipFile(tmp_path / "entry.zip") as archive:
            assert archive.read("predict.py").decode() == script
            assert archive.read("model/mine.py") == b"ANSWER = 1\n"


@pytest.mark.usefixtures("unrehearsed")
def test_another_entrys_submission_is_replaced_only_by_force(small_kit, tmp_path, capsys):
    assert pack_into(tmp_path, small_kit, *POOLED, name="final.ZIP") == 0
    assert pack_into(tmp_path, small_kit, *POOLED, name="copy.zip") == 0  # the same forecasts
    before = contents(tmp_path)
    for name in ("try.zip", "copy.zip"):
        assert pack_into(tmp_path, small_kit, "--method", "global", name=name) == 1
    assert "the submission of final.ZIP" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.usefixtures("unrehearsed")
def test_forecasts_that_no_entry_claims_are_kept(small_kit, tmp_path):
    shutil.copy(small_kit / "test/sample_submission.csv", tmp_path / "submission.csv")
    before = contents(tmp_path)
    assert pack_into(tmp_path, small_kit, *POOLED) == 1
    assert contents(tmp_path) == before


def tiny_entry(name):
    submission, buffer = f"forecasts of {name}".encode(), io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("README.md", f"fingerprint {sha256(submission).hexdigest()}")
    return pack.Entry(buffer.getvalue(), submission, "fingerprint", 1)


def test_of_two_packs_at_once_one_is_refused(tmp_path, monkeypatch):
    stage, refused = Output.stage, []
    monkeypatch.setattr(Output, "stage", lambda *args: (time.sleep(0.05), stage(*args)))

    def write(name):
        try:
            destination.Destination(tmp_path / name, [], force=False).write(tiny_entry(name))
        except HouseEdgeError:
            refused.append(name)

    threads = [threading.Thread(target=write, args=[name]) for name in ("a.zip", "b.zip")]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    (winner,) = {"a.zip", "b.zip"} - set(refused)
    assert {path.name for path in tmp_path.iterdir()} == {winner, "submission.csv"}
    assert (tmp_path / "submission.csv").read_bytes() == tiny_entry(winner).submission


@pytest.mark.parametrize("repack", [True, False])
@pytest.mark.parametrize("busy", ["entry.zip", "submission.csv"])
def test_a_file_that_is_open_elsewhere_leaves_both_alone(tmp_path, monkeypatch, busy, repack):
    place, replace = destination.Destination(tmp_path / "entry.zip", [], False), Path.replace
    if repack:
        place.write(tiny_entry("old"))
    before = contents(tmp_path)

    def replace_unless_busy(draft, target):
        if target.name == busy:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_busy)
    with pytest.raises(HouseEdgeError, match=f"{busy}: cannot be written"):
        place.write(tiny_entry("new"))
    assert contents(tmp_path) == before


@pytest.mark.usefixtures("unrehearsed")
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
@pytest.mark.usefixtures("unrehearsed")
def test_another_kit_with_the_same_ids_is_told_apart(small_kit, tmp_path, capsys, name):
    other = shutil.copytree(small_kit, tmp_path / "other")
    history = other / "test/history.csv"
    history.write_text(history.read_text().replace(",1\n", ",2\n", 1))
    assert pack_into(tmp_path, small_kit, *POOLED) == 0
    assert pack_into(tmp_path, other, *POOLED, name=name) == 1
    assert "--force" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["entry.zip", "submission.csv"])
@pytest.mark.usefixtures("unrehearsed")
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


@pytest.mark.usefixtures("unrehearsed")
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
