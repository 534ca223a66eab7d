"""The documented API, used as its page shows."""

import re
from pathlib import Path

import pytest

import model

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_example_runs(small_kit, tmp_path, monkeypatch, capsys):
    example = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    exec(example.replace("house_edge", "model").replace('"demo"', repr(str(small_kit))), {})
    assert float(re.search(r"([\d.]+) of 60 points", capsys.readouterr().out)[1]) > 58
    assert len(Path("forecasts.csv").read_text().splitlines()) == 1 + 16 * 8


@pytest.mark.parametrize("name", model.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(model, name).__name__ == name
    assert f"`{name}" in PAGE
