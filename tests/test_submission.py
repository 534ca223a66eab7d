"""Writing a submission, reading one, and checking it as the organizers do."""

import math
from random import Random

import pytest
from kit_files import TEXTS, write_kit, write_split

from model.contest.kit import read_kit
from model.contest.submission import read_forecasts, submission_text
from model.entry import check
from model.errors import HouseEdgeError, Notice

HEADER, ROW = "query_id,p_0,p_1,p_2,p_5,p_20\n", "0.2,0.2,0.2,0.2,0.2"
GOOD = HEADER + "".join(f"q{n},{ROW}\n" for n in (1, 2, 3, 4))


@pytest.fixture
def faults(tmp_path):
    public = write_kit(tmp_path, splits=["test"])
    write_split(public / "validation", {"queries.csv": TEXTS["queries.csv"].replace("\nq", "\nv")})
    write_split(public / "train", {"queries.csv": "broken"})

    def found(text):
        (tmp_path / "s.csv").write_bytes(text.encode(errors="surrogateescape"))
        return check.check_csv(tmp_path / "s.csv", read_kit(public))

    return found


def test_written_rows_are_sorted_positive_and_close():
    random, forecasts = Random(1), {"sure": (1.0, 0.0, 0.0, 0.0, -0.0)}
    for _ in range(2000):
        weights = [random.random() ** 30 for _ in range(5)]
        forecasts[f"q{random.random()}"] = tuple(w / math.fsum(weights) for w in weights)
    header, *lines, end = submission_text(forecasts).split("\n")
    assert (header + "\n", end) == (HEADER, "")
    assert [line.split(",")[0] for line in lines] == sorted(forecasts)
    for query_id, *cells in (line.split(",") for line in lines):
        values = [*map(float, cells)]
        assert {len(cell) for cell in cells} == {11}
        assert min(values) > 0
        assert abs(math.fsum(values) - 1) < 1e-8
        assert values == pytest.approx(forecasts[query_id], abs=1.01e-9, rel=0)


@pytest.mark.parametrize(
    "forecast",
    [(math.nan, 1, 0, 0, 0), (1, 0, math.nan, 0, 0), (1.1, -0.1, 0, 0, 0), (0.1,) * 5, (0.5, 0.5)],
)
def test_an_invalid_forecast_is_never_written(forecast):
    with pytest.raises(HouseEdgeError, match="q1: found"):
        submission_text({"q1": forecast})


def test_rounded_rows_are_rescaled_with_a_notice(tmp_path):
    (tmp_path / "s.csv").write_text(GOOD + "q5,0.333,0.333,0.333,0,0\n")
    with pytest.warns(Notice, match="would refuse.*1, the first on line 6"):
        forecasts = read_forecasts(tmp_path / "s.csv")
    assert forecasts["q5"] == pytest.approx((1 / 3, 1 / 3, 1 / 3, 0, 0), abs=1e-15)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        submission_text({f"q{n}": (1.0, 0.0, 0.0, 0.0, 0.0) for n in (1, 2, 3, 4)}),
        "\ufeff" + GOOD.replace("\n", "\r\n"),
        GOOD.rstrip(),
        GOOD.replace("q1", '"q1"').replace("q2", "q?").replace("q3", "q2").replace("q?", "q3"),
        GOOD.replace("p_0,p_1", "p_1,p_0"),
        GOOD.replace(ROW, "1,0,0,0,0e0"),
        GOOD.replace("0.2\n", "0.2000009\n"),
    ],
)
def test_what_the_organizers_accept(faults, text):
    assert faults(text) == []


def indexed(name):
    return "".join(f"{n - 1 if n else name},{line}" for n, line in enumerate(GOOD.splitlines(True)))


@pytest.mark.parametrize(
    ("text", "rules", "place"),
    [
        ("", [check.WRONG_HEADER], "line 1: no column query_id"),
        ("Title\n" + GOOD, [check.WRONG_HEADER], "line 1: no column query_id"),
        ("\n" + GOOD, [check.BLANK_LINE], "line 1"),
        (GOOD + "\n", [check.BLANK_LINE], "line 6"),
        (GOOD.replace("\n", "\r\r\n"), [check.BLANK_LINE], "line 2"),
        (GOOD.replace("q2", '"q"2'), [check.NOT_CSV], "line 3"),
        (GOOD[:-4] + '"0.2', [check.NOT_CSV], "line 5"),
        (GOOD.replace("p_5", "P_5"), [check.WRONG_HEADER], "line 1: no column p_5"),
        (GOOD.replace("p_5", " p_5"), [check.WRONG_HEADER], "line 1: no column p_5"),
        (GOOD.replace("\n", ",x\n"), [check.WRONG_HEADER], "line 1: an extra column 'x'"),
        (indexed(""), [check.INDEX_COLUMN], "line 1: ',query_id"),
        (indexed("Unnamed: 0"), [check.INDEX_COLUMN], "line 1: 'Unnamed: 0,"),
        (GOOD.replace(",", ";").replace(".", ","), [check.NOT_COMMAS], "line 1: 'query_id;p_0"),
        (GOOD.replace(",", "\t"), [check.NOT_COMMAS], "line 1"),
        (GOOD.replace("q2,0.2,", "q2,"), [check.WRONG_WIDTH], "line 3: 5 cells, expected 6"),
        (GOOD.replace("q2,0.2", "q2,nan"), [check.NOT_A_NUMBER], "line 3: p_0 is 'nan'"),
        (GOOD.replace("q2,0.2", "q2,"), [check.NOT_A_NUMBER], "line 3: p_0 is ''"),
        (GOOD.replace(ROW, "1.0000001,0,0,0,0"), [check.OUT_OF_RANGE], "line 2: p_0 is '1.0"),
        (GOOD.replace(ROW, "1,-1e-12,0,0,0"), [check.OUT_OF_RANGE], "line 2: p_1 is '-1e-12'"),
        (GOOD.replace("q2,0.2", "q2,0.1999"), [check.ROUNDED], "line 3: the sum is 0.9999"),
        (GOOD.replace("q2,0.2", "q2,0.2000011"), [check.ROUNDED], "line 3"),
        (GOOD.replace("q2,0.2", "q2,0.7"), [check.WRONG_SUM], "line 3: the sum is 1.5"),
        (GOOD + f"q2,{ROW}\n", [check.REPEATED], "line 6: 'q2', as on line 3"),
        (GOOD.replace(f"q3,{ROW}\n", ""), [check.MISSING], "'q3'"),
        (GOOD.replace("q3", "Q3 "), [check.MISSPELLED, check.MISSING], "line 4: 'Q3 '"),
        (GOOD.replace("\nq", "\nround2-"), [check.UNKNOWN, check.MISSING], "line 2: 'round2-1'"),
        (GOOD + f"\udce9,{ROW}\n", [check.NOT_UTF8, check.UNKNOWN], "line 6: the byte 0xe9"),
        pytest.param(GOOD + '"' + "x\n" * 99_999, [check.NOT_CSV], "line 6", id="open quote"),
    ],
)
def test_what_the_organizers_refuse(faults, text, rules, place):
    found = faults(text)
    assert [fault.requirement for fault in found] == rules
    assert found[0].places[0].startswith(place)


def test_the_size_limit_is_exact(faults, monkeypatch):
    monkeypatch.setattr(check, "MAX_SUBMISSION_BYTES", len(GOOD))
    assert faults(GOOD) == []
    assert [fault.requirement for fault in faults(GOOD + "\n")] == [check.TOO_LARGE]


def test_another_splits_ids_are_recognised(faults):
    assert str(faults(GOOD.replace("\nq", "\nv"))[0]).splitlines() == [
        "A query is from the validation split, not from test:",
        "  line 2: 'v1'",
        "  line 3: 'v2'",
        "  line 4: 'v3'",
        "  and 1 more",
        "  To mend it: Predict with --split test, or check with --split validation.",
    ]


def test_one_run_lists_every_kind_of_fault(faults):
    text = (
        indexed("").replace("q1,0.2", "q1,0.1999").replace("q2,0.2", "q2,inf").replace("q4", "q3")
    )
    rules = [check.INDEX_COLUMN, check.ROUNDED, check.NOT_A_NUMBER, check.REPEATED, check.MISSING]
    assert [fault.requirement for fault in faults(text)] == rules
