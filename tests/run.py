"""Run the tests: python tests/run.py [pytest's arguments]

The first run fetches the pinned development tools into .venv.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "tests" / "requirements.txt"
VENV = ROOT / ".venv"
INSTALLED = VENV / "installed-requirements.txt"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
# A file's tests stay together, to share its fits and its browser. Files go in their own order,
# as xdist's would leave those with few but slow tests to run alone at the end.
ON_ALL_CORES = (
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
)


def tools_are_current() -> bool:
    pins = REQUIREMENTS.read_bytes()
    return PYTHON.exists() and INSTALLED.exists() and INSTALLED.read_bytes() == pins


def install_tools() -> None:
    print(f"Installing the development tools into {VENV}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([PYTHON, *pip, "--requirement", REQUIREMENTS], check=True)
    INSTALLED.write_bytes(REQUIREMENTS.read_bytes())


def main() -> int:
    try:
        if not tools_are_current():
            install_tools()
    except subprocess.CalledProcessError:
        sys.exit("The tools could not be installed: see above. Debian also needs python3-venv.")
    return subprocess.call([PYTHON, "-m", "pytest", *ON_ALL_CORES, *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
