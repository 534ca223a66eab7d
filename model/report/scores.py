"""The section on the score, for a split with answers."""

from collections.abc import Sequence
from heapq import nlargest
from math import sqrt
from typing import NamedTuple

from ..contest.answers import Answers, query_error
from ..contest.score import Score, mean, points, score
from ..contest.submission import Forecasts
from ..episode import LOSS, PAYOUTS, Episode
from ..methods import baselines
from ..methods.registry import REFERENCE
from ..support.numerics import argmax
from ..words import counted
from .charts import Plot, meter, probability_axis
from .markup import Html, card, episode_link, legend, row, table, tag
from .text import condition_name

BINS = 10
WORST = 10
Z_95 = 1.96


class Bin(NamedTuple):
    """The queries whose forecast chance of a win falls in one tenth of the range."""

    middle: float
    queries: int
    forecast: float  # their mean forecast
    won: float  # the share of them that won

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the chance behind `won`."""
        extra = Z_95**2 / self.queries
        half = sqrt(extra * self.won * (1 - self.won) + extra**2 / 4)
        centre = self.won + extra / 2
        return (centre - half) / (1 + extra), (centre + half) / (1 + extra)


def baseline_scores(
    answers: Answers, episodes: Sequence[Episode], state: baselines.PayoutCounts
) -> dict[str, Score]:
    """Each baseline's score. The kit's own reference stands for the baseline that it is."""
    scores = {
        name: score(answers, Forecasts.of(episodes, [forecast(each, state) for each in episodes]))
        for name, forecast in baselines.FORECASTERS.items()
        if name != REFERENCE
    }
    reference = {query_id: answer.reference for query_id, answer in answers.queries.items()}
    return scores | {f"{REFERENCE} (the reference)": score(answers, reference)}


def calibration(answers: Answers, forecasts: Forecasts) -> list[Bin]:
    groups: dict[int, list[tuple[float, bool]]] = {}
    for query_id, answer in answers.queries.items():
        win = 1 - forecasts[query_id][LOSS]
        groups.setdefault(min(int(win * BINS), BINS - 1), []).append((win, answer.outcome != LOSS))
    return [
        Bin((place + 0.5) / BINS, len(group), *map(mean, zip(*group, strict=True)))
        for place, group in sorted(groups.items())
    ]


def score_cards(
    answers: Answers, forecasts: Forecasts, scores: dict[str, Score], method: str
) -> list[Html]:
    """`scores` holds that of `method`, which made the forecasts, and the baselines'."""
    return [
        _standings_card(scores, method),
        _scatter_card(answers, forecasts),
        _calibration_card(calibration(answers, forecasts)),
        _worst_card(answers, forecasts),
    ]


def validation_card(result: Score) -> Html:
    """For a page on another split."""
    ratios = {"overall": result.mean_loss_ratio}
    ratios |= {name: part.loss_ratio for name, part in result.by_condition.items()}
    rows = [
        row(
            condition_name(name),
            f"{points(ratio, result.max_points):.2f}",
            f"{ratio:.1%}",
            marked=name == "overall",
        )
        for name, ratio in ratios.items()
    ]
    caption = (
        "The same parameters, on the kit's split with answers. The error is a share of that of "
        "the reference: the contest's baseline, which only counts past payouts."
    )
    header = ["Condition", f"Points of {result.max_points:g}", "Error"]
    return card("Score on validation", caption, table("validation", header, rows))


def _standings_card(scores: dict[str, Score], method: str) -> Html:
    def cells(result: Score) -> list[list[str]]:
        ratios = [result.mean_loss_ratio, *(c.loss_ratio for c in result.by_condition.values())]
        return [
            [f"{points(ratio, result.max_points):.3f}", tag("small", f" {ratio:.4f}")]
            for ratio in ratios
        ]

    rows = [
        row(name, meter(s.technical_points / s.max_points), *cells(s), marked=name == method)
        for name, s in sorted(scores.items(), key=lambda item: item[1].mean_loss_ratio)
    ]
    ours = scores[method]
    caption = (
        f"Points out of {ours.max_points:g}, each with its loss ratio: the squared error as a "
        "share of the reference's. A condition's points are what its ratio alone would earn."
    )
    header = ["Method", "", "Overall", *map(condition_name, ours.by_condition)]
    return card("Beside the baselines", caption, table("standings", header, rows), wide=True)


def _scatter_card(answers: Answers, forecasts: Forecasts) -> Html:
    clouds: dict[str, list[tuple[float, float]]] = {"full": [], "short": []}
    for query_id, answer in answers.queries.items():
        cloud = clouds["short" if answer.condition == "short_history" else "full"]
        cloud += zip(answer.truth, forecasts[query_id], strict=True)
    gap = mean([abs(true - ours) for cloud in clouds.values() for true, ours in cloud])
    plot = Plot(probability_axis("True probability"), probability_axis("Forecast probability"))
    caption = (
        "One dot for each payout of each query; a perfect forecast lies on the diagonal. "
        f"The mean gap is {100 * gap:.1f} percentage points."
    )
    marks = [plot.cloud(name, clouds[name]) for name in ("short", "full")]
    chart = plot.draw("square", caption, marks, plot.segment("ideal", (0, 0), (1, 1)))
    key = legend(full="Full history", short="Short history")
    return card("Forecast against truth", caption, chart, key)


def _calibration_card(bins: list[Bin]) -> Html:
    plot = Plot(probability_axis("Forecast chance of a win"), probability_axis("Share that won"))
    marks = [plot.segment("ideal", (0, 0), (1, 1))]
    for each in bins:
        (low, high), x = each.interval(), each.forecast
        title = f"{counted(each.queries, 'forecast')} near {x:.0%}: {each.won:.0%} won"
        marks += [
            plot.segment("margin", (x, low), (x, high)),
            plot.dot("point", (x, each.won), title),
            plot.text("note.count", (each.middle, 1), f"{each.queries:,}", dy=-8),
        ]
    caption = (
        f"Queries in {BINS} bins by their forecast, against the spins that followed. "
        "The number of queries stands above each bin."
    )
    key = legend(point="Share that won", margin="95% interval")
    return card("Calibration", caption, plot.draw("square", caption, marks), key)


def _worst_card(answers: Answers, forecasts: Forecasts) -> Html:
    errors = {key: query_error(forecasts[key], each.truth) for key, each in answers.queries.items()}
    largest = max(errors.values()) or 1

    def worst_row(query_id: str) -> Html:
        answer, forecast = answers.queries[query_id], forecasts[query_id]
        outcome = argmax([abs(p - q) for p, q in zip(forecast, answer.truth, strict=True)])
        return row(
            tag("a.id", query_id, href=episode_link(answer.episode_id, query_id)),
            condition_name(answer.condition),
            "Loss" if outcome == LOSS else f"Pays {PAYOUTS[outcome]}",
            f"{forecast[outcome]:.1%}",
            f"{answer.truth[outcome]:.1%}",
            f"{errors[query_id]:.4f}",
            meter(errors[query_id] / largest),
        )

    header = ["Query", "Condition", "Widest gap", "Forecast", "Truth", "Error", ""]
    caption = "The largest squared errors. Each links to its machine, in its episode."
    rows = map(worst_row, nlargest(WORST, errors, key=errors.__getitem__))
    return card("Where it went most wrong", caption, table("worst", header, rows), wide=True)
