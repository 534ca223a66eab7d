"""Tables as people save them, and a clear error for the rest."""

import io
import tracemalloc
from random import Random

import pytest
from kit_files import EDITS, STYLES, TEXTS, everything, resave, write_kit

from model.contest import history, limits, queries, rows
from model.contest.kit import read_kit
from model.episode import Episode, Machine
from model.errors import HouseEdgeError, Notice

QUERY_HEADER, HISTORY_HEADER = (TEXTS[name].splitlines(True)[0] for name in [*TEXTS][:2])


def episodes(folder, changes=(), **options):
    return read_kit(write_kit(folder, changes)).episodes("validation", **options)


def refusal(folder, changes):
    with pytest.raises(HouseEdgeError) as caught:
        everything(write_kit(folder, changes))
    return str(caught.value)


def roster(episode_count, machines, cutoff):
    pairs = ((e, m) for e in range(episode_count) for m in range(machines))
    return QUERY_HEADER + "".join(f"q{e}-{m},e{e},m{m},steady,0,{cutoff}\n" for e, m in pairs)


def test_a_clean_split_is_read_in_content_order(tmp_path):
    q1 = Machine("q1", "m1", "steady", 1, bytes([0, 3, 0, 4]), 0)
    q2 = Machine("q2", "m2", "jackpot", -1, bytes([1, 5, 5, 2]), 4)
    q3 = Machine("q3", "m2", "steady", 0, bytes([5, 5, 5]), 1)
    q4 = Machine("q4", "m1", "balanced", 0, bytes([2, 0, 1]), 3)
    expected = [Episode("e2", 3, (q4, q3)), Episode("e1", 4, (q2, q1))]
    assert episodes(tmp_path, labels=True) == expected


def test_a_simulated_kit_is_read_as_it_was_played(small_kit, small_splits):
    def by_query(found):
        return {m.query_id: (e.episode_id, e.cutoff, m) for e in found for m in e.machines}

    played = [simulated.episode for simulated in small_splits["train"]]
    assert by_query(read_kit(small_kit).episodes("train", labels=True)) == by_query(played)


def test_the_order_owes_nothing_to_ids(tmp_path):
    def contents(found):
        return [[machine[2:] for machine in episode.machines] for episode in found]

    renamed = {name: text.replace("e2", "a2").replace("m2", "a2") for name, text in TEXTS.items()}
    renamed["queries.csv"] = renamed["queries.csv"].replace("q1", "z1")
    assert contents(episodes(tmp_path / "a", renamed)) == contents(episodes(tmp_path / "b"))


def test_episodes_need_neither_answers_nor_labels(tmp_path):
    spoiled = dict.fromkeys(["targets.csv", "bayes.csv", "labels.csv", "conditions.csv"], b"\xff")
    assert {m.label for e in episodes(tmp_path, spoiled) for m in e.machines} == {None}
    (tmp_path / "public/validation/labels.csv").unlink()
    found = read_kit(tmp_path).episodes("validation", labels=True)
    assert {m.label for e in found for m in e.machines} == {None}


@pytest.mark.parametrize("way", [*EDITS, *STYLES])
def test_each_way_of_saving_reads_the_same(tmp_path, way):
    saved = {name: resave(text, [way], Random(1)) for name, text in TEXTS.items()}
    assert saved != TEXTS
    assert everything(write_kit(tmp_path / "a", saved)) == everything(write_kit(tmp_path / "b"))


def test_empty_cells_may_come_and_go_at_the_end_of_a_row(tmp_path):
    ragged = TEXTS["history.csv"].replace("payout", "payout,note").replace(",20", ",20,,,")
    assert episodes(tmp_path / "a", {"history.csv": ragged}) == episodes(tmp_path / "b")


def test_ticks_numbered_from_one_are_refused_as_ambiguous(tmp_path):
    rows = HISTORY_HEADER + "e1,m1,1,0\ne1,m1,4,5\ne1,m2,3,1\ne2,m1,3,2\n"
    assert "numbered from 1" in refusal(tmp_path / "a", {"history.csv": rows})
    others = [rows + "e2,m2,0,0\n", rows + "e1,m1,5,0\n", rows.replace("e2,m1,3", "e2,m1,2")]
    for number, history_text in enumerate(others):
        with pytest.warns(Notice, match="left out"):
            episodes(tmp_path / str(number), {"history.csv": history_text})


def test_late_spins_are_counted_and_left_out(tmp_path):
    late = TEXTS["history.csv"] + "e2,m1,3,5\ne1,m1,4,0\ne1,m1,99999999999,\n"
    with pytest.warns(Notice, match="history.csv: left out 3 spins at or past the cutoff") as seen:
        assert episodes(tmp_path / "a", {"history.csv": late}) == episodes(tmp_path / "b")
    assert len(seen) == 1


def test_tables_may_have_no_rows(tmp_path):
    changes = {"history.csv": HISTORY_HEADER}
    assert [episode.seen_spins() for episode in episodes(tmp_path, changes)] == [0, 0]
    assert episodes(tmp_path, changes | {"queries.csv": QUERY_HEADER}) == []


PAYOUT = "expected one of 0, 1, 2, 5, 20"
# The file, the line, what is put there, and the rest of the message.
BAD_LINES = [
    ("history.csv", 1, "episode_id,machine_id,tick,prize", "no column payout in the header"),
    ("history.csv", 1, "episode_id,machine_id,tick,payout,Tick", "found the column tick twice"),
    ("history.csv", 4, "e1,m1,2", "the row 'e1,m1,2' is cut short, with no payout"),
    ("history.csv", 10, "e2", "the row 'e2' is cut short"),
    ("history.csv", 9, "e2,m1,1,0,5", "the row 'e2,m1,1,0,5' is too long: found 5 cells"),
    ("history.csv", 4, 'e1,"m1,2,0', "found an unclosed quote in 'e1,\"m1,2,0'"),
    ("history.csv", 10, 'e2,m1,2,"1', "found an unclosed quote"),
    ("history.csv", 5, "e1,m\udce9,3,20", "found the byte 0xe9, expected UTF-8"),
    ("history.csv", 1, "\udcff\udcfee\0p\0", "found the byte 0xff, expected UTF-8"),
    *(
        ("history.csv", 8, f"e2,m1,0,{cell}", f"payout is '{cell}', {PAYOUT}")
        for cell in ("3", "nan", "inf", "1_0", "2_0", "2.5", "-1", "٥", "0x5", "True")
    ),
    ("history.csv", 8, "e2,m1,0,", f"payout is empty, {PAYOUT}"),
    *(
        ("history.csv", 3, f"e1,m1,{cell},5", f"tick is '{cell}', expected a whole number of 0 or")
        for cell in ("-1", "1.5", "1_0", "nan", "1e999")
    ),
    ("history.csv", 3, 'e1,m1,"1,000",5', "tick is '1,000', expected either 1 or 1000"),
    ("history.csv", 7, "e1,m1,1,0", "payout is '0', expected 5, as in an earlier row for tick 1"),
    ("history.csv", 7, "e1,m1,1.0,20", "payout is '20', expected 5"),
    ("history.csv", 7, "e1,m3,1,0", "found the unknown machine 'm3' of episode 'e1'"),
    ("history.csv", 7, "e3,m2,1,0", "found the unknown machine 'm2' of episode 'e3'"),
    ("queries.csv", 4, "q1,e1,m1,steady,1,4", "query_id is 'q1', expected each query once"),
    ("queries.csv", 4, "q3,e1,m1,steady,1,4", "machine_id is 'm1', expected one query a machine"),
    ("queries.csv", 3, "q2,e1,m2,jackpot,0,5", "cutoff is '5', expected 4 as on line 2"),
    ("queries.csv", 2, "q1,e1,m1,steady,2,4", "signal is '2', expected a whole number from -1 to"),
    ("queries.csv", 2, "q1,e1,m1,steady,1,99999999999", "cutoff is '99999999999', expected a"),
    ("queries.csv", 2, "q1,e1,m1,,1,4", "machine_type is empty, expected a letter or digit"),
    ("queries.csv", 2, "=A1,e1,m1,steady,1,4", "query_id is '=A1', expected a letter or digit"),
    ("labels.csv", 3, "q2,4", f"outcome is '4', {PAYOUT}"),
    ("conditions.csv", 3, "q2,drift", "condition is 'drift', expected 'stable' as on line 2"),
    ("targets.csv", 2, "q1,e1,nan,0.5,0,0,0,0", "p_0 is 'nan', expected a number from 0 to 1"),
    ("reference.csv", 2, "q1,1.5,-0.5,0,0,0", "p_0 is '1.5', expected a number from 0 to 1"),
    ("reference.csv", 2, "q1,0.5,0.4,0,0,0", "the probabilities sum to 0.9, expected 1"),
]


@pytest.mark.parametrize("block", [rows.BLOCK, 7])
@pytest.mark.parametrize(("name", "number", "line", "message"), BAD_LINES)
def test_a_bad_line_is_named(tmp_path, monkeypatch, block, name, number, line, message):
    monkeypatch.setattr(rows, "BLOCK", block)
    lines = TEXTS[name].splitlines()
    lines[number - 1] = line
    content = "\r\n".join(lines).encode(errors="surrogateescape")
    found = refusal(tmp_path, {name: content})
    assert f"{name}, line {number}: {message}" in found
    assert "expected" in found
    assert "\n" not in found


def test_lines_are_counted_through_titles_and_quoted_breaks(tmp_path):
    text = 'Title\n\nepisode_id,machine_id,tick,payout,note\ne1,m1,0,0,"a\nb"\n\ne1,m1,1,7,\n'
    assert "line 7: payout is '7'" in refusal(tmp_path, {"history.csv": text})


def test_a_line_break_does_not_vanish_from_a_cell(tmp_path):
    text = HISTORY_HEADER + 'e1,m1,0,"2\n0"\n'
    assert "payout is '2\\n0'" in refusal(tmp_path, {"history.csv": text})


def test_a_quote_in_an_unused_column_cannot_swallow_rows(tmp_path):
    text = 'episode_id,machine_id,tick,payout,note\ne1,m1,0,0,"a\ne1,m1,1,0,\ne1,m1,2,0,"b\n'
    assert "line 2: found an unclosed quote" in refusal(tmp_path, {"history.csv": text})


def test_a_possible_thousands_separator_is_not_guessed_at(tmp_path):
    text = "episode_id;machine_id;tick;payout\ne1;m1;1;5,000\ne1;m1;2.000;0\n"
    assert "line 3: tick is '2.000', expected either" in refusal(tmp_path, {"history.csv": text})
    found = episodes(tmp_path, {"history.csv": HISTORY_HEADER + "e1,m1,2.000,5.000\n"})
    assert found[1].machines[1].spins == bytes([5, 5, 3, 5])


@pytest.mark.parametrize("name", TEXTS)
def test_an_empty_or_missing_file_is_named(tmp_path, name):
    assert f"{name}, line 1: found no header, expected the columns" in refusal(tmp_path, {name: ""})
    if name != "labels.csv":
        (tmp_path / "public/validation" / name).unlink()
        with pytest.raises(HouseEdgeError, match=f"{name}: no such file"):
            everything(tmp_path)


@pytest.mark.parametrize("name", [*TEXTS][2:])
def test_each_table_must_have_the_splits_queries(tmp_path, name):
    found = refusal(tmp_path, {name: TEXTS[name].replace("q4", "q5")})
    assert f"{name}: found no row for 'q4', and a row for the unknown 'q5'" in found


def test_the_stated_limits_are_read(tmp_path):
    changes = {
        "queries.csv": roster(1, limits.MAX_MACHINES, limits.MAX_CUTOFF),
        "history.csv": HISTORY_HEADER + "e0,m0,99999,20\n",
    }
    (episode,) = episodes(tmp_path, changes)
    assert episode.cutoff * len(episode.machines) >= 10_000_000
    assert episode.machines[0].spins[-2:] == bytes([5, 4])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((1, 1, limits.MAX_CUTOFF + 1), "line 2: cutoff is '100001'"),
        ((1, limits.MAX_MACHINES + 1, 5), "line 130: too many machines in episode 'e0'"),
        ((501, 1, limits.MAX_CUTOFF), "line 502: the cutoffs add up to 50,100,000 ticks"),
    ],
)
def test_past_a_limit_is_refused(tmp_path, shape, message):
    assert message in refusal(tmp_path, {"queries.csv": roster(*shape)})


def test_too_many_queries_or_bytes_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_BYTES", 1000)
    assert "the file goes on" in refusal(tmp_path, {"history.csv": HISTORY_HEADER + "\n" * 1001})
    monkeypatch.setattr(queries, "MAX_QUERIES", 3)
    assert "line 5: too many queries" in refusal(tmp_path, {})


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        ("", "x", "line 1: found 'xxx.*expected at most 100,000 characters a line"),
        ("", "title\n", "line 1: no column episode_id"),
        (HISTORY_HEADER, ",", "line 2: found ',,,.*expected at most 100,000 characters a line"),
        (HISTORY_HEADER + '"', "x\n", "line 2: found an unclosed quote"),
        (HISTORY_HEADER + '"', 'x\n","', "line 2: found an unclosed quote"),
    ],
)
def test_endless_input_is_refused_early(start, unit, message):
    class Endless(io.BytesIO):
        def open(self):
            return self

        def close(self):
            self.reached = self.tell()

    file = Endless((start + unit * 3_000_000).encode())
    with pytest.raises(HouseEdgeError, match=message):
        history.read_history(file, [])
    assert file.reached < 500_000


def test_full_caches_change_nothing(tmp_path, monkeypatch):
    expected = episodes(tmp_path)
    monkeypatch.setattr(history, "CACHE_BYTES", 0)
    assert episodes(tmp_path) == expected


def test_memory_does_not_grow_with_the_rows(tmp_path):
    spins = (f"e0,m{m},{tick},5\n" for m in range(100) for tick in range(2000))
    changes = {"queries.csv": roster(1, 100, 2000), "history.csv": HISTORY_HEADER + "".join(spins)}
    kit = read_kit(write_kit(tmp_path, changes))
    tracemalloc.start()
    try:
        (episode,) = kit.episodes("validation")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert episode.seen_spins() == 200_000
    assert peak < 2 << 20
