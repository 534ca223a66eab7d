"""params.json and the submission depend on the kit's content, and on nothing else."""

import random
import shutil
import sys
from contextlib import suppress

import pytest
from commands import ROOT, copy_product, python, run

from model.methods.registry import RIVALS

OTHER_VERSIONS = [f"3.{minor}" for minor in range(11, 16) if minor != sys.version_info.minor]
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


@pytest.fixture(scope="module")
def interpreters():
    """Each test of the default method also varies the Python. Ours stands in for a missing one."""
    found = [sys.executable] * 3
    for place, version in enumerate(OTHER_VERSIONS[:3]):
        with suppress(pytest.skip.Exception):
            found[place] = python(version)
    return found


@pytest.mark.parametrize("method", [*RIVALS, "pooled_recent"])
def test_the_other_methods_with_much_changed_at_once(adaptation_kit, expected, method):
    other = python("3.13" if sys.version_info < (3, 12) else "3.11")  # sum() changed in 3.12
    env = NO_FMA | ASCII | {"PYTHONHASHSEED": "5"}
    assert outputs(adaptation_kit, method, interpreter=other, env=env, jobs=1) == expected(method)


@pytest.mark.parametrize("version", OTHER_VERSIONS[3:])
def test_the_pythons_that_the_tests_below_leave_out(adaptation_kit, expected, version):
    assert outputs(adaptation_kit, None, interpreter=python(version)) == expected(None)


def test_one_job_in_ascii_without_fused_multiply_add(adaptation_kit, expected, interpreters):
    env = NO_FMA | ASCII | {"PYTHONHASHSEED": "1"}
    assert outputs(adaptation_kit, None, interpreter=interpreters[0], env=env, jobs=1) == expected(
        None
    )


def test_future_spins_injected_and_every_file_shuffled(
    adaptation_kit, expected, interpreters, tmp_path
):
    kit = shutil.copytree(adaptation_kit, tmp_path / "kit")
    for queries in kit.glob("*/queries.csv"):
        with queries.with_name("history.csv").open("a") as history:
            for row in queries.read_text().splitlines()[1:]:
                _, episode, machine, *_, cutoff = row.split(",")
                history.writelines(f"{episode},{machine},{int(cutoff) + n},20\n" for n in range(3))
    for path in kit.rglob("*.csv"):
        header, *rows = path.read_bytes().splitlines(keepends=True)
        random.Random(1).shuffle(rows)
        path.write_bytes(b"".join([header, *rows]))
    assert outputs(kit, None, interpreter=interpreters[1]) == expected(None)


def test_three_jobs_in_turkish_from_a_read_only_folder(
    adaptation_kit, expected, interpreters, tmp_path
):
    code = copy_product(tmp_path / "code")
    paths = {code, *code.rglob("*")}
    for path in paths:
        path.chmod(0o555)
    env = {"LC_ALL": "tr_TR.UTF-8", "PYTHONIOENCODING": "cp1254", "PYTHONHASHSEED": "2"}
    assert outputs(
        adaptation_kit, None, interpreter=interpreters[2], code=code, env=env, jobs=3
    ) == expected(None)
    assert {code, *code.rglob("*")} == paths  # root could have written all the same
