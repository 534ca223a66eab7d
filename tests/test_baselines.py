"""The organizers' baselines, against a case worked by hand."""

import pytest

from model.episode import UNSEEN, Episode, Machine
from model.methods import baselines


def episode(*machines):
    return Episode("e", 3, tuple(Machine("q", "m", *machine) for machine in machines))


TRAIN = episode(("a", 1, bytes([0, 1, 1]), 4), ("b", 0, bytes([0, UNSEEN, 2])))
OLD = 2 ** (-2 / 24)  # the weight of tick 0 at a cutoff of 3
GLOBAL = [n / 8.5 for n in (2.5, 2.5, 1.5, 0.5, 1.5)]
CONTEXT = [(n + 12 * g) / 16 for n, g in zip((1, 2, 0, 0, 1), GLOBAL, strict=True)]


def test_counts_take_labels_and_skip_gaps():
    none = (0, 0, 0, 0, 0)
    counts = {"a": (none, none, (1, 2, 0, 0, 1)), "b": (none, (1, 0, 1, 0, 0), none)}
    assert baselines.fit([TRAIN]).counts == counts
    assert "Type a won 3 of 4 spins." in baselines.describe(baselines.fit([TRAIN]))


@pytest.mark.parametrize(
    ("name", "prior", "weight", "counts"),
    [
        ("global", GLOBAL, 1, (0, 0, 0, 0, 0)),
        ("context", CONTEXT, 1, (0, 0, 0, 0, 0)),
        ("empirical", GLOBAL, 1, (1, 0, 0, 1, 0)),
        ("recent", GLOBAL, 1, (1, 0, 0, OLD, 0)),
        ("pooled", CONTEXT, 20, (1, 0, 0, 1, 0)),
        ("pooled_recent", CONTEXT, 20, (1, 0, 0, OLD, 0)),
    ],
)
def test_formulas(name, prior, weight, counts):
    expected = [
        (weight * p + n) / (weight + sum(counts)) for p, n in zip(prior, counts, strict=True)
    ]
    query = episode(("a", 1, bytes([3, UNSEEN, 0])))
    (forecast,) = baselines.FORECASTERS[name](query, baselines.fit([TRAIN]))
    assert forecast == pytest.approx(expected, abs=1e-15)


def test_an_unseen_type_or_signal_gets_the_global_rates():
    query = episode(("new", 1, bytes(3)), ("a", -1, bytes(3)))
    for forecast in baselines.FORECASTERS["context"](query, baselines.fit([TRAIN])):
        assert forecast == pytest.approx(GLOBAL, abs=1e-15)
