"""Each command as its users meet it: arguments, streams, messages and exit codes."""

import io
import json
import shutil
import sys
from hashlib import sha256

import pytest
from commands import ROOT, contents, copy_product, python, run

from model.cli import fit
from model.cli.console import Console
from model.cli.dispatch import COMMANDS
from model.params import read_params
from model.version import VERSION

POOLED = ("--method", "pooled")


@pytest.mark.parametrize("command", [(), *zip(COMMANDS)], ids=str)
def test_help_opens_with_an_example_and_version_works(cli, command):
    assert cli(*command, "--help").out.startswith("example: ")
    assert cli(*command, "--version").out == f"house-edge {VERSION}\n"


def test_no_command_lists_them_all_and_verify_warns_of_its_rights(cli):
    assert all(f"\n  {command} " in cli().out for command in COMMANDS)
    assert "code with your rights" in cli("verify", "--help").out.lower()


@pytest.mark.parametrize(
    "words",
    [
        "forecast",
        "predict --data kit",
        "predict --data kit --out f --jobs 0",
        "predict --data kit --out f --method guess",
        "predict --data kit --out f --split dev",
        "simulate --out kit --episodes 1 2",
        "simulate --out kit --episodes 1 2 -3",
    ],
)
def test_usage_errors_exit_with_2(cli, words):
    assert "usage:" in cli(*words.split(), code=2).err


def test_bad_input_is_one_line_and_exit_code_1(cli):
    printed = cli("predict", "--data", "nowhere", "--out", "f.csv", code=1)
    assert printed == ("", "error: nowhere: no such file or folder\n")


def test_predict_closes_with_rows_path_and_checksum(cli, small_kit, tmp_path):
    words = ("predict", "--data", small_kit, "--out", "f.csv", *POOLED)
    loud, quiet = cli(*words), cli(*words, "-q")
    checksum = sha256((tmp_path / "f.csv").read_bytes()).hexdigest()
    assert loud.out == ""
    assert loud.err == "Forecasting test...\n" + quiet.err
    assert quiet.err.endswith(f"Wrote 64 rows to f.csv (SHA-256 {checksum})\n")


def test_a_splits_folder_sets_the_split(cli, small_kit):
    named = cli("predict", "--data", small_kit, "--split", "validation", "--out", "-", *POOLED)
    implied = cli("predict", "--data", small_kit / "validation", "--out", "-", *POOLED)
    assert named.out == implied.out
    assert named.out.count("\n") == 1 + 16 * 8


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_notice_is_one_line_even_when_quiet(cli, small_kit, tmp_path, jobs):
    kit = shutil.copytree(small_kit, tmp_path / "kit")
    history = kit / "train/history.csv"
    episode, machine, *_ = history.read_text().splitlines()[1].split(",")
    history.write_text(history.read_text() + f"{episode},{machine},999,5\n")
    printed = cli("predict", "--data", kit, "--out", "-", "-q", "--jobs", jobs, *POOLED)
    (line,) = (line for line in printed.err.splitlines() if "cutoff" in line)
    assert line.startswith("note: ")


def test_no_refit_needs_parameters(cli, small_kit):
    assert "--params" in cli("predict", "--data", small_kit, "--out", "-", "--no-refit", code=1).err


def test_predict_score_compare_and_check_fit_together(cli, small_kit):
    data = ("--data", small_kit)
    for method in ("pooled", "global"):
        cli("predict", *data, "--split", "validation", "--method", method, "--out", method)
    assert "30.000 of 60 points" in cli("score", *data, "pooled").out
    worse = json.loads(cli("score", *data, "global", "--json").out)["technical_points"]
    overall = json.loads(cli("compare", *data, "pooled", "global", "--json").out)["overall"]
    assert overall["difference"] == pytest.approx(worse - 30, abs=1e-5)
    assert "B - A" in cli("compare", *data, "pooled", "global").out
    assert "would accept" in cli("check", *data, "pooled", "--split", "validation").out
    assert "from the validation split" in cli("check", *data, "pooled", code=1).out


def test_fit_finds_the_one_usual_kit_and_names_it(cli, small_kit, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "USUAL_KITS", ("./data", "./public"))
    assert "neither" in cli("fit", code=1).err
    shutil.copytree(small_kit, "public")
    assert "of public" in cli("fit", *POOLED).err
    assert read_params("params.json").method == "pooled"
    (tmp_path / "data").mkdir()
    assert "both" in cli("fit", code=1).err


def test_fit_replaces_its_own_parameters_but_not_another_programs(cli, small_kit, tmp_path):
    words, params = ("fit", "--data", small_kit, *POOLED), tmp_path / "params.json"
    params.write_text('{"learning_rate": 0.1}')
    assert "--out" in cli(*words, code=1).err
    assert params.read_text() == '{"learning_rate": 0.1}'
    cli(*words, "--out", params)
    whole = params.read_text()
    for own in (whole[:200].encode(), whole.encode("utf-16")):
        params.write_bytes(own)
        cli(*words)
        assert params.read_text() == whole


@pytest.mark.parametrize("version", ["3.9", "3.10"])
@pytest.mark.parametrize("program", ["predict.py", "fit_train.py", "-mmodel"])
def test_an_old_python_gets_one_line(version, program):
    (line,) = run(python(version), "-B", program, cwd=ROOT, code=1).stderr.splitlines()
    assert b"needs Python 3.11" in line


def test_parameters_on_stdout_are_not_mixed_with_the_account(cli, small_kit):
    assert json.loads(cli("fit", "--data", small_kit, "--out", "-", *POOLED).out)["method"]


def test_simulate_takes_counts_and_a_world_file(cli, tmp_path):
    (tmp_path / "world.json").write_text('{"base": "adaptation", "machines": 2}')
    cli("simulate", "--out", "kit", "--world", "world.json", "--episodes", 4, 0, 3, "--seed", 5)
    metadata = json.loads((tmp_path / "kit/private/metadata.json").read_text())
    assert (metadata["world"]["round"], metadata["seed"]) == ("adaptation", 5)
    assert (tmp_path / "kit/public/test/queries.csv").read_text().count("\n") == 1 + 3 * 2
    assert not (tmp_path / "kit/public/validation").exists()


def test_demo_leaves_a_kit_a_submission_and_a_report(cli, tmp_path):
    printed = cli("demo", "--episodes", 16, 8, 4)
    assert "of 60 points" in printed.out
    assert "report.html" in printed.err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
    cli("check", "--data", "demo", "demo/submission.csv")
    assert cli("score", "--data", "demo", "demo/validation.csv").out in printed.out
    again = cli("demo", "--episodes", 4, 4, 2, "--world", "adaptation", *POOLED)  # over its own
    assert "10.000 of 20 points" in again.out


@pytest.mark.parametrize("command", ["demo", "simulate"])
def test_a_real_kit_is_never_overwritten(cli, small_kit, tmp_path, command):
    shutil.copytree(small_kit, "public")
    (tmp_path / "public/metadata.json").write_text('{"round": "main"}')
    before = contents(tmp_path)
    assert "did not make" in cli(command, "--out", ".", code=1).err
    assert contents(tmp_path) == before


def test_demo_spares_a_real_submission(cli, small_kit, tmp_path):
    (tmp_path / "submission.csv").write_text("query_id\nmine\n")
    assert "not from an earlier demo" in cli("demo", "--out", ".", code=1).err
    shutil.copytree(small_kit, "public")
    assert "not from an earlier demo" in cli("demo", "--out", ".", code=1).err


def test_report_writes_a_page(cli, small_kit):
    pinned = ("--params", ROOT / "params.json", "--no-refit")
    assert "<html" in cli("report", "--data", small_kit, "--out", "-", *pinned).out


@pytest.mark.parametrize("command", ["predict", "fit", "report"])
def test_no_command_overwrites_its_kit(cli, small_kit, tmp_path, command):
    shutil.copytree(small_kit, "public")
    shutil.make_archive("kit", "zip", small_kit.parent)
    before = contents(tmp_path)
    for data, out in (("public", "public/train/labels.csv"), ("kit.zip", "kit.zip")):
        assert "is the input" in cli(command, "--data", data, "--out", out, code=1).err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("out", ["params.json", "other.json"])
def test_predict_overwrites_no_parameters(cli, small_kit, tmp_path, out):
    (tmp_path / out).write_text("{}")
    printed = cli("predict", "--data", small_kit, "--params", "other.json", "--out", out, code=1)
    assert "is the input" in printed.err


@pytest.mark.parametrize("command", ["predict", "fit", "report", "pack"])
def test_the_output_is_tried_before_the_work_and_survives_a_failure(
    cli, small_kit, tmp_path, command
):
    kit = shutil.copytree(small_kit, tmp_path / "kit")
    (kit / "train/history.csv").write_text("broken")
    (tmp_path / "old.zip").write_text("precious")
    before = contents(tmp_path)
    assert "cannot be written" in cli(command, "--data", kit, "--out", "no/f.zip", code=1).err
    assert "history.csv" in cli(command, "--data", kit, "--out", "old.zip", *POOLED, code=1).err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("method", [POOLED, ()], ids=["pooled", "default"])
def test_the_scripts_work_from_anywhere_and_write_only_their_output(small_kit, tmp_path, method):
    code = copy_product(tmp_path / "code")
    run(sys.executable, code / "fit_train.py", "--data", small_kit, *method, cwd=tmp_path)
    before = contents(tmp_path)
    assert {path.suffix for path in before} <= {".py", ".json", ".typed", ".html", ".css", ".js"}
    done = run(sys.executable, code / "predict.py", "--data", small_kit, "--out", "f", cwd=tmp_path)
    assert b"note:" not in done.stderr  # the fit beside the scripts was used as it is
    assert contents(tmp_path) == before | {tmp_path / "f": (tmp_path / "f").read_bytes()}


def test_predict_imports_only_what_it_needs(small_kit, tmp_path):
    shutil.copytree(small_kit / "test", tmp_path / "test")
    words = ("--data", tmp_path, "--out", "-", "--no-refit")
    log = run(sys.executable, "-S", "-Ximporttime", ROOT / "predict.py", *words).stderr.decode()
    imported = {line.rpartition("| ")[2].strip() for line in log.splitlines()}
    assert "model.api" in imported
    heavy = {"multiprocessing", "zipfile", "tempfile", "subprocess", "dataclasses", "logging"}
    others = {"model.fitting", "model.simulate", "model.report", "model.contest.answers"}
    assert not imported & (heavy | others)


def test_a_legacy_console_encoding_is_no_obstacle(small_kit, tmp_path):
    file = shutil.copy(small_kit / "test/sample_submission.csv", tmp_path / "提出.csv")
    words = (sys.executable, "-m", "model", "check", "--data", small_kit, file)
    assert b"\\u63d0" in run(*words, cwd=ROOT, env={"PYTHONIOENCODING": "cp1252"}).stdout


def test_progress_is_redrawn_on_a_terminal_and_text_cannot_steer_it(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    console = Console()
    console.progress("One")
    console.progress("Two")
    console.note("Done\x1b[2J")
    assert terminal.getvalue() == "One...\r      \rTwo...\r      \rDone\\x1b[2J\n"
