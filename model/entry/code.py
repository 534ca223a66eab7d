"""The code that goes into an entry: the two scripts and the package, as the user has them."""

import re
from pathlib import Path

from ..contest.files import reading
from ..errors import HouseEdgeError
from ..methods.own import OwnMethod

PACKAGE = Path(__file__).parents[1]
FOLDER = "model"  # the package's name in a checkout and in an entry
SCRIPTS = ("predict.py", "fit_train.py")


def entry_code() -> dict[str, bytes]:
    """Each file's content, by its name in the ZIP."""
    if PACKAGE.name == FOLDER:
        return _read(_modules(PACKAGE) | {name: PACKAGE.parent / name for name in SCRIPTS})
    code = _read(_modules(PACKAGE) | _installed_scripts())
    _refuse_local_changes(code)
    return code


def method_code(file: OwnMethod | None) -> dict[str, bytes]:
    """A user's own method as it ran, if there is one. In a folder, it can hide no other module."""
    if not (file and file.source):
        return {}
    return {"method/" + re.sub(r"[^\w.-]", "_", file.name, flags=re.ASCII): file.source}


def _modules(package: Path) -> dict[str, Path]:
    names = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
    # Editors keep their locks and checkpoints under hidden names.
    return {f"{FOLDER}/{name}": path for name, path in names.items() if "/." not in f"/{name}"}


def _installed_scripts() -> dict[str, Path]:
    """pyproject.toml installs the scripts as data files."""
    from importlib.metadata import files

    found = {
        file.name: Path(file.locate())
        for file in files("house-edge") or ()
        if file.parent.name == "house-edge"
    }
    if missing := [name for name in SCRIPTS if name not in found]:
        raise HouseEdgeError(f"this installation lacks {missing[0]}; pack from a checkout")
    return {name: found[name] for name in SCRIPTS}


def _refuse_local_changes(installed: dict[str, bytes]) -> None:
    """Whoever stands in a changed copy of House Edge means that code, not the installed one."""
    local = _read({name: Path(name) for name in SCRIPTS if Path(name).is_file()})
    if not any(b"model.cli" in text or b"house_edge" in text for text in local.values()):
        return
    for name, text in (local | _read(_modules(Path(FOLDER)))).items():
        if installed.get(name) != text:
            raise HouseEdgeError(
                f"{name}: not the installed code, which is what this command packs; "
                "to pack yours, run `python -m model pack` in a checkout that holds it"
            )


def _read(paths: dict[str, Path]) -> dict[str, bytes]:
    code = {}
    for name, path in paths.items():
        with reading(path):
            code[name] = path.read_bytes().replace(b"\r\n", b"\n")  # as git leaves it on Windows
    return code
