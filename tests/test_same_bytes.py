"""params.json and the submission depend on the kit's content, and on nothing else."""

import platform
import random
import shutil
import sys

import pytest
from commands import ROOT, copy_product, python, run

from model.methods.registry import RIVALS

VERSIONS = ("3.11", "3.12", "3.13", "3.14")
NO_FMA = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"}
ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def outputs(kit, method, *, interpreter=sys.executable, code=ROOT, env=(), jobs=2):
    """A fit, and forecasts from the shipped parameters, which are stale and so get refitted."""
    flags = ("--data", kit, "--out", "-", "--jobs", jobs, *(["--method", method] if method else []))
    env = {"PYTHONHASHSEED": "0"} | dict(env)
    scripts = ("fit_train.py", "predict.py")
    return [run(interpreter, script, *flags, cwd=code, env=env).stdout for script in scripts]


@pytest.fixture(scope="module")
def expected(adaptation_kit):
    known = {}

    def of(method):
        if method not in known:
            known[method] = outputs(adaptation_kit, method)
            assert known[method][1].count(b"\n") == 1 + 8 * 8
        return known[method]

    return of


@pytest.mark.parametrize("version", VERSIONS)
def test_any_python(adaptation_kit, expected, version):
    assert outputs(adaptation_kit, None, interpreter=python(version)) == expected(None)


@pytest.mark.parametrize("method", [*RIVALS, "pooled_recent"])
def test_the_other_methods_with_much_changed_at_once(adaptation_kit, expected, method):
    other = python("3.13" if sys.version_info < (3, 12) else "3.11")  # sum() changed in 3.12
    env = NO_FMA | ASCII | {"PYTHONHASHSEED": "5"}
    assert outputs(adaptation_kit, method, interpreter=other, env=env, jobs=1) == expected(method)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's tunables")
def test_without_fused_multiply_add(adaptation_kit, expected):
    assert outputs(adaptation_kit, None, env=NO_FMA) == expected(None)


@pytest.mark.parametrize(
    ("env", "jobs"),
    [
        (ASCII | {"PYTHONHASHSEED": "1"}, 1),
        ({"LC_ALL": "tr_TR.UTF-8", "PYTHONIOENCODING": "cp1254", "PYTHONHASHSEED": "2"}, 3),
    ],
)
def test_any_hash_seed_locale_and_jobs(adaptation_kit, expected, env, jobs):
    assert outputs(adaptation_kit, None, env=env, jobs=jobs) == expected(None)


def test_rows_shuffled_in_every_file(adaptation_kit, expected, tmp_path):
    kit = shutil.copytree(adaptation_kit, tmp_path / "kit")
    for path in kit.rglob("*.csv"):
        header, *rows = path.read_bytes().splitlines(keepends=True)
        random.Random(1).shuffle(rows)
        path.write_bytes(b"".join([header, *rows]))
    assert outputs(kit, None) == expected(None)


def test_future_spins_injected(adaptation_kit, expected, tmp_path):
    kit = shutil.copytree(adaptation_kit, tmp_path / "kit")
    for queries in kit.glob("*/queries.csv"):
        with queries.with_name("history.csv").open("a") as history:
            for row in queries.read_text().splitlines()[1:]:
                _, episode, machine, *_, cutoff = row.split(",")
                history.writelines(f"{episode},{machine},{int(cutoff) + n},20\n" for n in range(3))
    assert outputs(kit, None) == expected(None)


def test_from_a_read_only_folder(adaptation_kit, expected, tmp_path):
    code = copy_product(tmp_path / "code")
    paths = {code, *code.rglob("*")}
    for path in paths:
        path.chmod(0o555)
    assert outputs(adaptation_kit, None, code=code) == expected(None)
    assert {code, *code.rglob("*")} == paths  # root could have written all the same
