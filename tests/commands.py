"""Run the product as its users do."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PREDICT = (sys.executable, ROOT / "predict.py")
REQUIRED_IN_CI = ("3.11", "3.13")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and files")


def run(*words, cwd=None, env=(), code=0):
    """The finished process, which must have ended with `code` and no traceback."""
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=os.environ | dict(env), capture_output=True, timeout=300
    )
    assert done.returncode == code, done.stderr.decode(errors="replace")
    assert b"Traceback" not in done.stderr
    return done


def copy_product(folder):
    """The scripts, the package and the shipped parameters, for tests that might change them."""
    shutil.copytree(ROOT / "model", folder / "model", ignore=shutil.ignore_patterns("__pycache__"))
    for path in (*ROOT.glob("*.py"), *ROOT.glob("params.json")):
        shutil.copy(path, folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@cache
def python(version):
    """That version's interpreter, from PATH or pyenv. Without it, the test is skipped."""
    if program := shutil.which(f"python{version}"):
        found = subprocess.run(
            [program, "-c", "import sys; print(sys.executable)"],
            env=os.environ | {"PYENV_VERSION": version},
            capture_output=True,
            text=True,
        )
        if found.returncode == 0:
            return found.stdout.strip()
    assert not (os.environ.get("CI") and version in REQUIRED_IN_CI), f"CI needs Python {version}"
    pytest.skip(f"no python{version} on PATH")
