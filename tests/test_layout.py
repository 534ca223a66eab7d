"""Imports point one way, between modules and between folders, wherever in a file they stand."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "model"


def imports(package):
    """Each (importer, imported) within a package, as paths of names below it."""
    for path in package.rglob("*.py"):
        importer = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                home = (*importer[: -node.level], *(node.module.split(".") if node.module else ()))
                for alias in node.names:
                    options = (*home, alias.name), (*home, alias.name, "__init__"), home
                    found = (o for o in options if Path(package, *o).with_suffix(".py").is_file())
                    yield importer, next(found, (*home, "__init__"))


def check_order(package):
    """Among the files and folders that share a folder, which rules out any other cycle too."""
    needs = defaultdict(set)
    for importer, imported in imports(package):
        depth = next(n for n in range(1, len(importer) + 1) if importer[:n] != imported[:n])
        needs[importer[:depth]].add(imported[:depth])
    TopologicalSorter(needs).prepare()


def test_no_import_makes_a_cycle():
    assert (("params",), ("methods", "registry")) in imports(PACKAGE)
    check_order(PACKAGE)


def test_a_cycle_through_a_folder_and_a_local_import_is_noticed(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "top.py").write_text("from .folder import a")
    (tmp_path / "folder/a.py").write_text("")
    (tmp_path / "folder/b.py").write_text("def f():\n    from ..top import name")
    with pytest.raises(CycleError):
        check_order(tmp_path)
