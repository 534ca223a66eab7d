"""Seeded properties: a faithful copy reads the same, and any damage is read or refused."""

from collections import Counter
from random import Random

import pytest
from kit_files import EDITS, STYLES, TEXTS, everything, pick, resave, write_kit, write_zip

from model.contest import history, plain_history, rows
from model.contest.kit import read_kit
from model.contest.score import score
from model.contest.submission import read_forecasts
from model.entry.check import check_csv
from model.episode import UNSEEN
from model.errors import HouseEdgeError

pytestmark = pytest.mark.filterwarnings("ignore::model.errors.Notice")
SCRAPS = [bytes([byte]) for byte in b',;\t"\r\n \0\xff-.e0159'] + [
    *(b"", b"nan", b"1e999", b"99999999999", b"\xef\xbb\xbf", b"m2", b"e2", b"q1", b"9" * 5000)
]


def mutated(content, random):
    for _ in range(pick([1, 1, 2, 4], random)):
        at, other = (pick(range(len(content) + 1), random) for _ in range(2))
        head, tail, scrap = content[:at], content[at:], pick(SCRAPS, random)
        changes = [head, head + content[other:], head + scrap + tail, head + scrap + tail[1:]]
        content = pick(changes, random)
    return content


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except HouseEdgeError as error:
        return str(error)


def some_ways(random):
    return [way for way in (*EDITS, *STYLES) if random.random() < 0.35]


@pytest.mark.parametrize("seed", range(4))
def test_any_faithful_copy_reads_the_same(tmp_path, monkeypatch, seed):
    random, expected = Random(seed), everything(write_kit(tmp_path))
    for _ in range(60):
        monkeypatch.setattr(rows, "BLOCK", pick([1, 20, 1 << 16], random))
        saved = {name: resave(text, some_ways(random), random) for name, text in TEXTS.items()}
        assert everything(write_kit(tmp_path, saved)) == expected, saved


@pytest.mark.parametrize("name", [*(f"validation/{name}" for name in TEXTS), "metadata.json"])
def test_any_mutation_is_read_or_refused(tmp_path, name):
    random, file, seen = Random(name), write_kit(tmp_path) / name, Counter()
    original = file.read_bytes()
    for _ in range(300):
        file.write_bytes(mutated(original, random))
        found = outcome(everything, tmp_path)
        seen[type(found)] += 1
        if isinstance(found, str):
            assert str(tmp_path) in found
            assert found.isprintable()
            continue
        episodes, answers = found
        for episode in episodes:
            assert {len(machine.spins) for machine in episode.machines} == {episode.cutoff}
            assert all(outcome <= UNSEEN for m in episode.machines for outcome in m.spins)
        result = score(answers, dict.fromkeys(answers.queries, (0.2,) * 5))
        assert 0 < result.technical_points <= result.max_points
    assert seen.keys() == {str, tuple}


def test_cached_cells_change_no_result_and_no_error(tmp_path, monkeypatch):
    random, kit = Random(5), read_kit(write_kit(tmp_path))
    for _ in range(500):
        text = resave(TEXTS["history.csv"], some_ways(random), random)
        kit.file("validation", "history.csv").path.write_bytes(mutated(text.encode(), random))
        cached = outcome(kit.episodes, "validation")
        with monkeypatch.context() as patch:
            patch.setattr(history, "CACHE_BYTES", 0)
            assert outcome(kit.episodes, "validation") == cached


def test_the_shortcut_changes_no_result_and_no_error(tmp_path, monkeypatch):
    random, kit = Random(8), read_kit(write_kit(tmp_path))
    header, *lines = TEXTS["history.csv"].splitlines(keepends=True)
    for _ in range(500):
        monkeypatch.setattr(rows, "BLOCK", pick([1, 20, 1 << 16], random))
        repeat = pick(["", pick(lines, random).rpartition(",")[0] + ",1\n"], random)
        text = mutated("".join([*sorted(lines), repeat]).encode(), random)
        kit.file("validation", "history.csv").path.write_bytes(header.encode() + text)
        found = outcome(kit.episodes, "validation")
        with monkeypatch.context() as patch:
            patch.setattr(plain_history, "MOST_TICKS", 0)
            assert outcome(kit.episodes, "validation") == found


def test_the_shortcut_reads_a_plain_history_alone(tmp_path, monkeypatch):
    kit = read_kit(write_kit(tmp_path))
    expected = kit.episodes("validation")
    header, *lines = TEXTS["history.csv"].splitlines(keepends=True)
    kit.file("validation", "history.csv").path.write_text("".join([header, *sorted(lines)]))
    monkeypatch.delattr(history.SpinReader, "_examine")
    assert kit.episodes("validation") == expected


def test_a_damaged_zip_is_read_right_or_refused(tmp_path):
    public = write_kit(tmp_path)
    random, path = Random(6), write_zip(tmp_path / "kit.zip", public)
    original, expected = path.read_bytes(), read_kit(public).episodes("validation")
    seen = Counter()
    for at in range(len(original)):
        path.write_bytes(original[:at] + bytes([pick(range(256), random)]) + original[at + 1 :])
        found = outcome(lambda: read_kit(path).episodes("validation"))
        seen[type(found)] += 1
        assert isinstance(found, str) or found == expected
    assert seen.keys() == {str, list}


def test_check_takes_any_bytes_and_what_it_passes_can_be_scored(tmp_path):
    random, kit, path = Random(7), read_kit(write_kit(tmp_path)), tmp_path / "submission.csv"
    passed = 0
    for _ in range(1000):
        path.write_bytes(mutated(TEXTS["reference.csv"].encode(), random))
        if not check_csv(path, kit, "validation"):
            passed += 1
            assert sorted(read_forecasts(path)) == ["q1", "q2", "q3", "q4"]
    assert 0 < passed < 200
