"""Run an entry's command as nearly as the organizers would, without Docker.

This is a rehearsal, not a sandbox: the entry's code has all of the user's rights.
"""

import os
import re
import stat
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ..errors import HouseEdgeError
from .process_tree import process_tree

READ_ONLY = ("submission", "data", "main_data")
MOUNTS = (*READ_ONLY, "output", "tmp")  # the container's folders, as a scratch one's
ROOM_MIB = {"output": 32, "tmp": 128}
MOUNTED_PATH = re.compile(rf"(?<![\w./-])/({'|'.join(MOUNTS)})(?![\w.-])")
PYTHON_NAME = re.compile(r"(.*/)?python(3(\.\d+)?)?")
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4096, 12


class RerunError(HouseEdgeError):
    """The entry's own code is at fault."""


def rerun(command: Sequence[str], root: Path, seconds: float) -> float:
    """Run `command` with `root`'s folders in place of the container's. Return its seconds."""
    for name in MOUNTS:
        (root / name).mkdir(exist_ok=True)
    for name in READ_ONLY:
        _make_read_only(root / name)
    before = {name: _listing(root / name) for name in READ_ONLY}
    taken = _run(command, root, seconds)
    for name in READ_ONLY:  # permissions bind neither root nor Windows
        if changed := before[name].items() ^ _listing(root / name).items():
            raise RerunError(
                f"the rerun changed {min(changed)[0]!r} in /{name}, which is read-only"
            )
    for name, room in ROOM_MIB.items():
        if sum(size for size, _ in _listing(root / name).values()) > room * 2**20:
            raise RerunError(f"the rerun left more in /{name} than the {room} MiB that fit")
    return taken


def _make_read_only(folder: Path) -> None:
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)  # no file is executable


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    """The size and time of change of everything under a folder."""
    found = ((path.relative_to(folder).as_posix(), path.lstat()) for path in folder.rglob("*"))
    return {
        name: (0, 0) if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_mtime_ns)
        for name, status in found
    }


def _run(command: Sequence[str], root: Path, seconds: float) -> float:
    python = _bare_python(root / "python")
    words = [MOUNTED_PATH.sub(lambda match: (root / match[1]).as_posix(), word) for word in command]
    if PYTHON_NAME.fullmatch(command[0]):
        words[0] = str(python)
    log, place = root / "log", {"cwd": root / "submission", "stdin": subprocess.DEVNULL}
    env, start = _environment(python, root / "tmp"), time.monotonic()
    with log.open("wb") as printed:
        try:
            with process_tree(words, env=env, stdout=printed, stderr=printed, **place) as process:
                while (code := process.poll()) is None:  # on Windows, `wait` is deaf to Ctrl-C
                    if time.monotonic() - start > seconds:
                        raise RerunError(f"the rerun did not end within {seconds:g} s")
                    time.sleep(0.01)
        except OSError as error:
            raise RerunError(f"the rerun cannot start {command[0]!r}: {error.strerror}") from None
    if code:
        raise RerunError(f"the rerun failed with exit code {code}{_last_words(log, root)}")
    return time.monotonic() - start


def _bare_python(folder: Path) -> Path:
    """This Python with empty site-packages. Unlike -S, that holds for the entry's children too."""
    # Outside UTF-8 mode, venv cannot write down a path that the locale lacks the letters for.
    words = [sys.executable, "-IBX", "utf8", "-m", "venv", "--without-pip", str(folder)]
    with process_tree(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        printed, _ = process.communicate()
    if process.returncode:
        raise OSError(printed.decode(errors="replace").strip())
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _environment(python: Path, tmp: Path) -> dict[str, str]:
    return {
        **{key: value for key, value in os.environ.items() if not key.startswith("PYTHON")},
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp)),
        "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
    }


def _last_words(log: Path, root: Path) -> str:
    """The end of what the rerun printed, with the container's paths."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        text = file.read().decode(errors="replace").replace(str(root), "")
    lines = [f"\n  | {line}" for line in text.splitlines()[-LOG_TAIL_LINES:]]
    if "ModuleNotFoundError" in text:
        lines.append("\nThe rerun has only the standard library and what is in the ZIP.")
    if not any((root / "main_data").iterdir()) and "main_data" in text:
        lines.append("\n/main_data was empty; give the main round's kit with --main-data.")
    return "".join(lines)
