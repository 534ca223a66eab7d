"""The official score: R = mean over conditions of E / B, and points = max_points / (1 + R)."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..episode import Forecast
from ..errors import HouseEdgeError
from ..support.schema import to_data
from .answers import Answer, Answers, query_error
from .queries import expect_same_queries
from .submission import as_forecasts

CONDITIONS = ("stable", "short_history", "drift", "shared_change")
SMALLEST_REFERENCE_ERROR = 1e-9


class EpisodeScore(NamedTuple):
    """The mean error of an episode's queries."""

    error: float
    reference_error: float
    queries: int


class ConditionScore(NamedTuple):
    error: float  # E
    reference_error: float  # B
    loss_ratio: float
    episodes: int
    queries: int


@dataclass(frozen=True)
class Score:
    """The fields of the organizers' report. Iterating gives a row for each condition."""

    technical_points: float
    max_points: float
    mean_loss_ratio: float  # R
    round: str
    season_id: str
    by_condition: dict[str, ConditionScore]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({"condition": name, **part._asdict()} for name, part in self.by_condition.items())

    def json(self) -> str:
        return json_text(vars(self))

    def table(self) -> str:
        rows = [["condition", "episodes", "queries", "error", "reference", "loss ratio"]]
        for name, part in self.by_condition.items():
            figures = (f"{x:.6f}" for x in (part.error, part.reference_error, part.loss_ratio))
            rows.append([name, str(part.episodes), str(part.queries), *figures])
        return (
            f"{aligned(rows)}\n{self.technical_points:.3f} of {self.max_points:g} points "
            f"(mean loss ratio {self.mean_loss_ratio:.6f})\n"
        )


def score(answers: Answers, forecasts: Any) -> Score:
    """The score of forecasts for exactly the answers' queries: by query ID, or as a table."""
    if not isinstance(answers, Answers):
        found = type(answers).__name__
        raise HouseEdgeError(f"found {found} for the answers, expected `read_answers(kit)`")
    by_condition = {
        condition: _condition_score(episodes)
        for condition, episodes in episode_scores(answers, as_forecasts(forecasts)).items()
    }
    ratio = mean([part.loss_ratio for part in by_condition.values()])
    round_name, season_id, max_points, _ = answers.metadata
    return Score(points(ratio, max_points), max_points, ratio, round_name, season_id, by_condition)


def episode_scores(
    answers: Answers, forecasts: Mapping[str, Forecast]
) -> dict[str, list[EpisodeScore]]:
    """Each episode's errors, by condition; the contest's conditions come first."""
    expect_same_queries("the forecasts", forecasts, answers.queries)
    episodes: dict[tuple[str, str], list[tuple[Answer, Forecast]]] = {}
    for query_id, answer in answers.queries.items():
        key = answer.condition, answer.episode_id
        episodes.setdefault(key, []).append((answer, forecasts[query_id]))
    errors: dict[str, list[EpisodeScore]] = {condition: [] for condition in CONDITIONS}
    for (condition, _), pairs in sorted(episodes.items()):
        error = mean([query_error(forecast, answer.truth) for answer, forecast in pairs])
        reference = mean([answer.reference_error for answer, _ in pairs])
        errors.setdefault(condition, []).append(EpisodeScore(error, reference, len(pairs)))
    return {condition: found for condition, found in errors.items() if found}


def loss_ratio(error: float, reference_error: float) -> float:
    return error / max(reference_error, SMALLEST_REFERENCE_ERROR)


def points(ratio: float, max_points: float) -> float:
    return max_points / (1 + ratio)


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Lines of a table: the first column to the left, the others to the right."""
    first, *others = zip(*rows, strict=True)
    columns = [[cell.ljust(max(map(len, first))) for cell in first]]
    columns += [[cell.rjust(max(map(len, column))) for cell in column] for column in others]
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def json_text(record: Any) -> str:
    """A record as JSON. Unlike parameters, a score keeps all of its digits."""
    return json.dumps(to_data(record, digits=17), indent=2) + "\n"


def _condition_score(episodes: list[EpisodeScore]) -> ConditionScore:
    error = mean([episode.error for episode in episodes])
    reference = mean([episode.reference_error for episode in episodes])
    queries = sum(episode.queries for episode in episodes)
    return ConditionScore(error, reference, loss_ratio(error, reference), len(episodes), queries)
