"""Run an entry's command as nearly as the organizers would, without Docker.

This is a rehearsal, not a sandbox: the entry's code has all of the user's rights.
"""

import os
import re
import signal
import stat
import subprocess
import sys
import venv
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import HouseEdgeError

MOUNTS = ("submission", "data", "output", "tmp")  # the container's folders, as a scratch one's
READ_ONLY = ("submission", "data")
ROOM_MIB = {"output": 32, "tmp": 128}
MOUNTED_PATH = re.compile(rf"(?<![\w./-])/({'|'.join(MOUNTS)})(?![\w.-])")
PYTHON_NAME = re.compile(r"(.*/)?python(3(\.\d+)?)?")
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4096, 12


def rerun(command: Sequence[str], root: Path, seconds: float) -> None:
    """Run `command` with `root`'s submission and data folders in place of the container's."""
    for name in MOUNTS:
        (root / name).mkdir(exist_ok=True)
    for name in READ_ONLY:
        _make_read_only(root / name)
    before = {name: _listing(root / name) for name in READ_ONLY}
    _run(command, root, seconds)
    for name in READ_ONLY:  # permissions bind neither root nor Windows
        if changed := before[name].items() ^ _listing(root / name).items():
            raise HouseEdgeError(
                f"the rerun changed {min(changed)[0]!r} in /{name}, which is read-only"
            )
    for name, room in ROOM_MIB.items():
        if sum(size for size, _ in _listing(root / name).values()) > room * 2**20:
            raise HouseEdgeError(f"the rerun left more in /{name} than the {room} MiB that fit")


def _make_read_only(folder: Path) -> None:
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    """The size and time of change of everything under a folder."""
    found = ((path.relative_to(folder).as_posix(), path.lstat()) for path in folder.rglob("*"))
    return {
        name: (0, 0) if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_mtime_ns)
        for name, status in found
    }


def _run(command: Sequence[str], root: Path, seconds: float) -> None:
    python = _bare_python(root / "python")
    words = [MOUNTED_PATH.sub(lambda match: (root / match[1]).as_posix(), word) for word in command]
    if PYTHON_NAME.fullmatch(command[0]):
        words[0] = str(python)
    log = root / "log"
    with log.open("wb") as printed:
        try:
            process = subprocess.Popen(
                words,
                cwd=root / "submission",
                env=_environment(python, root / "tmp"),
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,  # so that its own children can be ended with it
            )
        except OSError as error:
            raise HouseEdgeError(
                f"the rerun cannot start {command[0]!r}: {error.strerror}"
            ) from None
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise HouseEdgeError(f"the rerun did not end within {seconds:g} s") from None
    finally:
        _end(process)
    if code:
        raise HouseEdgeError(f"the rerun failed with exit code {code}{_last_words(log, root)}")


def _bare_python(folder: Path) -> Path:
    """This Python with empty site-packages. Unlike -S, that holds for the entry's children too."""
    windows = sys.platform == "win32"
    venv.create(folder, symlinks=not windows)
    return folder / ("Scripts/python.exe" if windows else "bin/python")


def _environment(python: Path, tmp: Path) -> dict[str, str]:
    return {
        **{key: value for key, value in os.environ.items() if not key.startswith("PYTHON")},
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp)),
        "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
    }


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # all of them have ended already
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _last_words(log: Path, root: Path) -> str:
    """The end of what the rerun printed, with the container's paths."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        text = file.read().decode(errors="replace").replace(str(root), "")
    lines = [f"\n  | {line}" for line in text.splitlines()[-LOG_TAIL_LINES:]]
    if "ModuleNotFoundError" in text:
        lines.append("\nThe rerun has only the standard library and what is in the ZIP.")
    return "".join(lines)
