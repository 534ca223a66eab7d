"""check and verify on entries that are not ours: sound ones, and each way of being broken."""

import errno
import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from commands import ROOT, contents, posix_only, run
from zips import BROKEN, RECIPE, with_files, write_zip

from model.cli import main
from model.entry.rules import check_zip

COPY_SAMPLE = """\
import os, shutil, sys
data, out = sys.argv[2], sys.argv[4]
shutil.copyfile(f"{data}/test/sample_submission.csv", out)
"""


@pytest.fixture
def submission(small_kit, tmp_path):
    return shutil.copy(small_kit / "test/sample_submission.csv", tmp_path / "submission.csv")


@pytest.fixture
def verify(small_kit, submission, tmp_path, capsys, monkeypatch):
    """Verify an entry with this predict.py, or the one already written: exit code and output."""
    scratch, entry = tmp_path / "scratch space", tmp_path / "entry.zip"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def run(code=None, *flags, command=RECIPE["command"], kit=small_kit):
        if code is not None:
            recipe = json.dumps(RECIPE | {"command": command})
            write_zip(entry, {"predict.py": code, "reproduce.json": recipe})
        words = ["verify", entry, "--data", kit, "--submission", submission, *flags]
        status = main(list(map(str, words)))
        assert not list(scratch.iterdir())
        return status, "".join(capsys.readouterr())

    return run


def nudge(submission, changes):
    """Add to values, by row and column; the ID of the last row changed."""
    rows = [line.split(",") for line in submission.read_text().splitlines()]
    for (row, column), change in changes.items():
        rows[row][column] = repr(float(rows[row][column]) + change)
    submission.write_text("".join(",".join(row) + "\n" for row in rows))
    return rows[row][0]


@pytest.mark.parametrize("case", BROKEN)
def test_each_broken_rule_fails_check_and_verify(case, verify, small_kit, tmp_path, capsys):
    write, words = BROKEN[case]
    write(entry := tmp_path / "entry.zip")
    (fault,) = check_zip(entry)
    assert words in fault.requirement.fault
    assert main(["check", "--data", str(small_kit), str(entry)]) == 1
    assert words in capsys.readouterr().out
    status, printed = verify()
    assert status == 1
    assert words in printed


def test_what_is_just_within_the_rules_is_accepted(tmp_path):
    names = ["lib/", "lib/a b.py", ".hidden", "..a", "console.py", "com10", "é", "a/README.md"]
    names += ["sample_submission.csv", "old/submission.csv", "A/x", "\x7f", *map(str, range(4985))]
    files = dict.fromkeys(names, "") | {"README.md": "x" * 65_536}
    files["reproduce.json"] = json.dumps(RECIPE | {"command": ["python"] * 63 + ["x" * 4096]})
    assert check_zip(write_zip(tmp_path / "entry.zip", files)) == []


def test_check_lists_every_kind_of_fault_with_its_first_places(small_kit, tmp_path, capsys):
    with_files(*(f"a:{n}" for n in range(9)), "nul")(entry := tmp_path / "no suffix")
    assert main(["check", "--data", str(small_kit), str(entry)]) == 1
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("'a:0'", "and 6 more", "'nul'", "To mend it"))


def test_anyones_entry_is_verified_and_its_readme_is_only_remarked_on(verify):
    status, printed = verify(COPY_SAMPLE + "exit()")
    assert status == 0
    assert "byte for byte" in printed
    assert "omits the round (main)" in printed


def test_a_zipped_kit_is_given_to_the_entry_as_a_folder(verify, small_kit, tmp_path):
    kit = shutil.make_archive(tmp_path / "kit", "zip", small_kit.parent)
    assert verify(COPY_SAMPLE, kit=kit)[0] == 0


def test_paths_are_substituted_inside_words(verify):
    code = "import sys; sys.argv[1:] = '='.join(sys.argv[1:]).split('=')\n" + COPY_SAMPLE
    command = ["python3", "/submission/predict.py", "--data=/data", "--out=/output/submission.csv"]
    assert verify(code, command=command)[0] == 0


def test_a_changed_forecast_fails_and_the_worst_row_is_named(verify, submission):
    query_id = nudge(
        submission, {(2, 1): 2e-8, (2, 2): -2e-8, (5, 1): 1e-8, (5, 2): 3e-8, (5, 3): -4e-8}
    )
    status, printed = verify(COPY_SAMPLE)
    assert status == 1
    assert f"more than 1e-08: 2; the worst row is {query_id}, whose p_2" in printed


def test_rows_that_agree_once_rescaled_pass(verify, submission):
    nudge(submission, {(1, column): 1e-7 for column in range(1, 6)})
    assert verify(COPY_SAMPLE)[0] == 0


def test_an_entry_may_read_the_main_rounds_kit(verify, small_kit):
    command = [*RECIPE["command"], "/main_data"]
    code = COPY_SAMPLE + "open(sys.argv[5] + '/train/history.csv')"
    assert verify(code, "--main-data", small_kit, command=command)[0] == 0
    assert "--main-data" in verify(code, command=command)[1]


def test_an_entry_with_packages_cannot_be_rehearsed(verify, small_kit, tmp_path, capsys):
    files = {"predict.py": COPY_SAMPLE, "requirements.txt": "numpy\n"}
    entry = write_zip(tmp_path / "entry.zip", files)
    assert main(["check", "--data", str(small_kit), str(entry)]) == 0
    assert "cannot rehearse" in capsys.readouterr().err
    status, printed = verify()
    assert status == 1
    assert "cannot rehearse an entry with a requirements.txt" in printed
    write_zip(entry, files | {"requirements.txt": "# none\n"})
    assert verify()[0] == 0


@posix_only
def test_no_file_is_executable_in_the_rerun(verify):
    assert verify(COPY_SAMPLE + "assert not os.stat('predict.py').st_mode & 0o111")[0] == 0


def test_a_full_temporary_folder_is_named(verify, tmp_path, monkeypatch):
    def open_if_full(path, mode="r", *args, opened=Path.open, **options):
        if mode == "wb" and "data" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        return opened(path, mode, *args, **options)

    named = f"the temporary folder {tmp_path / 'scratch space'}"
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert f"{named} is full" in verify("exit(1)")[1]
    monkeypatch.setattr(Path, "open", open_if_full)
    assert f"{named}: No space left" in verify()[1]


def test_a_temporary_folder_that_the_locale_cannot_spell(small_kit, submission, tmp_path):
    (scratch := tmp_path / "тмп é").mkdir()
    entry = write_zip(tmp_path / "entry.zip", {"predict.py": COPY_SAMPLE})
    words = ("-m", "model", "verify", entry, "--data", small_kit, "--submission", submission)
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "TMPDIR": str(scratch)}
    assert b"Verified" in run(sys.executable, *words, cwd=ROOT, env=env).stdout


def test_a_change_within_the_tolerance_passes(verify, submission):
    query_id = nudge(submission, {(3, 1): 9e-9})
    status, printed = verify(COPY_SAMPLE)
    assert status == 0
    assert query_id in printed


def test_a_submission_that_would_be_refused_fails(verify, submission):
    nudge(submission, {(3, 1): 1e-4})
    status, printed = verify(COPY_SAMPLE)
    assert status == 1
    assert f"would refuse {submission}" in printed


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("import pytest", "only the standard library"),
        ("import subprocess; subprocess.check_call([sys.executable, '-m', 'pytest'])", "No module"),
        ("sys.exit(3)", "exit code 3"),
        ("os.remove(out)", "without writing /output/submission.csv"),
        ("open(out, 'w').write('query_id')", "would refuse the rerun's output"),
        ("os.chmod('.', 0o755); open('cache', 'w')", "'cache' in /submission"),
        ("os.chmod(data, 0o755); os.mkdir(data + '/cache')", "'cache' in /data"),
        ("open(out + '.log', 'w').truncate(2**25)", "32 MiB"),
    ],
)
def test_a_rerun_that_would_fail_in_the_container_fails(verify, small_kit, ending, words):
    before = contents(small_kit)
    status, printed = verify(COPY_SAMPLE + ending)
    assert status == 1
    assert words in printed
    assert contents(small_kit) == before


def test_pythonpath_does_not_lend_packages(verify, tmp_path, monkeypatch):
    (tmp_path / "lent.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "No module named 'lent'" in verify(COPY_SAMPLE + "import lent")[1]


def test_an_unknown_program_is_named(verify):
    assert "cannot start 'no-such-program'" in verify("", command=["no-such-program"])[1]


@posix_only
def test_the_time_limit_ends_the_entry_and_its_children(verify, tmp_path):
    import fcntl

    lock = tmp_path / "lock"
    code = f"import fcntl, os, time\nfile = open({str(lock)!r}, 'w')\n"
    code += "fcntl.flock(file, fcntl.LOCK_EX); os.fork(); time.sleep(3600)"
    status, printed = verify(code, "--timeout", "1")
    assert status == 1
    assert "did not end within 1 s" in printed
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # granted once both processes have gone
