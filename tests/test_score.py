"""The official score, worked by hand, and the comparison of two forecasts."""

import json
from random import Random

import pytest
from kit_files import TEXTS, write_kit

from model.contest import compare as comparing
from model.contest.answers import Answer, Answers, read_answers
from model.contest.compare import compare
from model.contest.kit import Metadata, read_kit
from model.contest.score import CONDITIONS, score
from model.contest.submission import read_forecasts
from model.errors import HouseEdgeError

SURE_LOSS, EVEN = (1.0, 0.0, 0.0, 0.0, 0.0), (0.5, 0.5, 0.0, 0.0, 0.0)


@pytest.fixture
def answers(tmp_path):
    return read_answers(read_kit(write_kit(tmp_path)))


def made(episodes):
    """Answers and forecasts from each episode's condition and its queries' errors; B is 0.5."""
    queries, forecasts = {}, {}
    for number, (condition, errors) in enumerate(episodes):
        for n, error in enumerate(errors):
            miss = (error / 2) ** 0.5
            queries[f"q{number}-{n}"] = Answer(f"e{number:03}", condition, SURE_LOSS, EVEN, 0.5, 0)
            forecasts[f"q{number}-{n}"] = (1 - miss, miss, 0.0, 0.0, 0.0)
    return Answers(Metadata("main", "s1", 60), queries), forecasts


def contest(errors_a, errors_b, **options):
    """Compare two lists of episode errors, dealt to the conditions in turn."""
    (answers, a), (_, b) = (
        made([(CONDITIONS[n % 4], [error]) for n, error in enumerate(errors)])
        for errors in (errors_a, errors_b)
    )
    return compare(answers, a, b, **options)


def noise(count, seed):
    random = Random(seed)
    return [0.01 + 0.1 * random.random() for _ in range(count)]


def test_a_score_worked_by_hand(answers):
    # The errors of EVEN are 0, 11/128, 1/8 and 1/2; the reference's 1/2, 43/128, 9/8 and 1/2.
    result = score(answers, dict.fromkeys(answers.queries, EVEN))
    ratio = (11 / 107 + 5 / 13) / 2
    assert json.loads(result.json()) == {
        "technical_points": pytest.approx(40 / (1 + ratio), abs=1e-12),
        "max_points": 40,
        "mean_loss_ratio": pytest.approx(ratio, abs=1e-15),
        "round": "main",
        "season_id": "s1",
        "by_condition": {
            name: {
                "error": error,
                "reference_error": reference,
                "loss_ratio": error / reference,
                "episodes": 1,
                "queries": 2,
            }
            for name, error, reference in [
                ("stable", 11 / 256, 107 / 256),
                ("drift", 5 / 16, 13 / 16),
            ]
        },
    }
    assert result.table().splitlines() == [
        "condition  episodes  queries     error  reference  loss ratio",
        "stable            1        2  0.042969   0.417969    0.102804",
        "drift             1        2  0.312500   0.812500    0.384615",
        "",
        "32.162 of 40 points (mean loss ratio 0.243710)",
    ]


def test_the_truth_gets_all_points_and_the_reference_half(answers):
    for field, points in (("truth", 40), ("reference", 20)):
        forecasts = {key: getattr(answer, field) for key, answer in answers.queries.items()}
        assert score(answers, forecasts).technical_points == points


def test_episodes_weigh_alike_and_so_do_conditions():
    result = score(*made([("stable", [0.1, 0.1, 0.1]), ("stable", [0.3]), ("novel", [0.5])]))
    assert result.by_condition["stable"] == pytest.approx((0.2, 0.5, 0.4, 2, 4))
    assert result.mean_loss_ratio == pytest.approx(0.7)


def test_a_perfect_reference_is_floored(tmp_path):
    answers = read_answers(read_kit(write_kit(tmp_path, {"reference.csv": TEXTS["targets.csv"]})))
    result = score(answers, dict.fromkeys(answers.queries, EVEN))
    assert result.by_condition["drift"].loss_ratio == 5 / 16 / 1e-9


def test_excess_swaps_the_truth_but_keeps_the_references_error(tmp_path):
    kit = read_kit(write_kit(tmp_path, {"bayes.csv": TEXTS["reference.csv"]}))
    answers = read_answers(kit).with_truth(read_forecasts(kit.file("validation", "bayes.csv")))
    excess = score(answers, dict.fromkeys(answers.queries, EVEN)).mean_loss_ratio
    assert excess == pytest.approx((0.5 / (107 / 256) + 0.5 / (13 / 16)) / 2)


def test_forecasts_must_be_for_the_splits_queries(answers, tmp_path):
    with pytest.raises(HouseEdgeError, match="no row for 'q2' and 2 more, expected the split's 4"):
        score(answers, {"q1": EVEN})
    (tmp_path / "s.csv").write_text(TEXTS["reference.csv"].replace("\nq", "\nt"))
    with pytest.raises(HouseEdgeError, match=r"s\.csv: .* another split or round"):
        answers.read_forecasts(tmp_path / "s.csv")


def test_a_small_steady_gain_is_found_because_episodes_are_paired():
    a = noise(40, 1)
    b = [error - 0.001 for error in a]
    result, swapped = contest(a, b), contest(b, a)
    assert (result.verdict, swapped.verdict) == ("b_better", "a_better")
    assert 0 < result.overall.low < result.overall.difference < result.overall.high
    assert swapped.overall.low == -result.overall.high
    assert result.table().endswith(comparing.VERDICTS["b_better"] + "\n")


def test_the_comparison_agrees_with_the_score():
    answers, a = made([(CONDITIONS[n % 4], [error]) for n, error in enumerate(noise(22, 2))])
    result = json.loads(compare(answers, a, dict.fromkeys(a, EVEN)).json())
    official = score(answers, a)
    assert result["overall"]["points_a"] == official.technical_points
    assert result["overall"]["difference"] == 30 - official.technical_points
    for name, part in official.by_condition.items():
        assert result["by_condition"][name]["points_a"] == 60 / (1 + part.loss_ratio)


def test_halves_share_out_every_condition():
    # B is worse in one condition alone, so only a stratified deal gives equal halves.
    halves = contest([0.1] * 24, [0.3, 0.1, 0.1, 0.1] * 6).halves
    assert halves["first"] == halves["second"]
    assert [half.episodes for half in contest([0.1] * 4, [0.2] * 4).halves.values()] == [2, 2]


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        (noise(20, 3), noise(20, 3), "same"),
        (noise(20, 3), [error + 1e-9 for error in noise(20, 3)], "same"),
        (noise(20, 3), noise(20, 3)[4:] + noise(20, 3)[:4], "unclear"),
        ([0.1] * 40, ([0.01] * 4 + [0.101] * 4) * 5, "unsteady"),
        ([0.2] * 15, [0.1] * 15, "too_few"),
        ([0.2], [0.1], "too_few"),
    ],
)
def test_other_verdicts(a, b, verdict):
    assert contest(a, b).verdict == verdict


def test_the_seed_fixes_the_interval():
    a, b = noise(16, 4), noise(16, 5)
    assert contest(a, b) == contest(a, b)
    assert contest(a, b, seed=1).overall.low != contest(a, b).overall.low


def test_the_interval_covers_a_true_difference_of_zero(monkeypatch):
    monkeypatch.setattr(comparing, "RESAMPLES", 200)
    trials = [contest(noise(24, 2 * n), noise(24, 2 * n + 1)).overall for n in range(150)]
    assert 0.88 < sum(trial.low < 0 < trial.high for trial in trials) / len(trials) < 0.99
