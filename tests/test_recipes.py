"""The examples of docs/model.md and docs/extending.md work as written."""

import doctest
import json
import re
import sys
from fractions import Fraction
from math import prod
from pkgutil import resolve_name

import pytest
from commands import ROOT, copy_product, run

from model.inference.posterior import posterior
from model.rule import parity

MODEL, EXTENDING = (
    (ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("model", "extending")
)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", EXTENDING, re.DOTALL)


def session(page):
    """The names that a page's Python session leaves, once it has printed what the page shows."""
    examples = doctest.DocTestParser().get_doctest(page, {}, "the page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert attempted > failed == 0
    return examples.globs


def test_the_example_in_numbers():
    names = session(MODEL)
    spins, (found,) = names["spins"], posterior(names["episode"], names["mechanism"]).machines
    rows = [line.split("|")[1:-1] for line in MODEL.splitlines() if line.startswith("| (1,")]
    assert len(rows) == len(found.rules)
    for pair, sign, pushes, likelihood, probability, next_win in rows:
        a, b = map(int, pair.strip(" ()").split(","))
        up = [((spins[t - a] > 0) == (spins[t - b] > 0)) == (int(sign) > 0) for t in range(8, 13)]
        *wins, coming = [Fraction(3 if each else 1, 4) for each in up]
        chances = [p if spin else 1 - p for p, spin in zip(wins, spins[8:], strict=True)]
        assert pushes.strip(" `") == "".join("-+"[each] for each in up[:-1])
        assert (Fraction(likelihood), Fraction(next_win)) == (prod(chances), coming)
        assert float(probability) == round(found.rules[parity(a, b), int(sign)], 2)


def test_the_functions_and_files_that_the_pages_name_exist():
    modules = {
        path.stem: ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for folder in ("model", "model/fast", "model/inference")
        for path in (ROOT / folder).glob("*.py")
    }
    names = re.findall(r"(?:`|  )([a-z_]+)\.(?!py|json)([\w.]+)(?:`|$)", MODEL, re.MULTILINE)
    paths = re.findall(r"`((?:model|tests)/[\w/.]+)`", MODEL + EXTENDING)
    assert min(len(names), len(paths)) > 10
    for module, name in names:
        assert resolve_name(f"{modules[module]}:{name}")
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_a_term_added_to_the_win_rule_alone_is_fitted_stored_printed_and_drawn(tmp_path):
    win_rule = copy_product(tmp_path) / "model/win_rule.py"
    source = win_rule.read_text("utf-8")
    for lines in (block.splitlines(keepends=True) for block in blocks("diff")):
        before = "".join(line[1:] for line in lines if line[0] != "+")
        assert source.count(before) == 1
        source = source.replace(before, "".join(line[1:] for line in lines))
    win_rule.write_text(source, "utf-8")
    (tmp_path / "teased.json").write_text(*blocks("json"))

    commands = [line.split()[1:] for block in blocks("sh") for line in block.splitlines()]
    _, fit, _ = (run(sys.executable, *words, cwd=tmp_path) for words in commands)

    effects = json.loads((tmp_path / "teased-params.json").read_bytes())["state"]["effects"]
    (added,) = (effect for effect in effects if effect["term"] not in ("signal", "peers"))
    assert added == {"term": "paid_1", "setting": 2, "coefficients": [pytest.approx(1.2, abs=0.2)]}
    words = b"its own payout of exactly 1 at lag 2"
    assert words in fit.stdout
    page = (tmp_path / "report.html").read_bytes()
    assert words in page
    assert b"paid 1(2)" in page  # in the equation


def test_a_new_twist():
    session(EXTENDING)
