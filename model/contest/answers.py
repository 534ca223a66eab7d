"""A split's answers. They are for scoring only: no forecaster imports this module."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..episode import PAYOUTS, Forecast
from ..errors import HouseEdgeError
from ..support.schema import from_data
from .files import File
from .kit import ANSWERS, METADATA, PRIVATE, Kit, Metadata, read_json, require_kit
from .queries import Query, expect_same_queries, read_per_query
from .submission import PROBABILITY_COLUMNS, parse_forecast, read_forecasts
from .table import Table

TARGET_COLUMNS = ("outcome", *PROBABILITY_COLUMNS)


class Answer(NamedTuple):
    """What the organizers know about one query."""

    episode_id: str
    condition: str
    truth: Forecast
    reference: Forecast
    reference_error: float  # against the true probabilities, even after `with_truth`
    outcome: int  # an index into PAYOUTS


@dataclass(frozen=True)
class Answers:
    """All that the score of a split depends on. Iterating gives a row for each query."""

    metadata: Metadata
    queries: dict[str, Answer]  # by query ID, sorted

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for query_id, (episode_id, condition, truth, _, _, outcome) in self.queries.items():
            ids = {"query_id": query_id, "episode_id": episode_id, "condition": condition}
            chances = dict(zip(PROBABILITY_COLUMNS, truth, strict=True))
            yield {**ids, **chances, "outcome": PAYOUTS[outcome]}

    def with_truth(self, forecasts: Mapping[str, Forecast]) -> "Answers":
        """Other truths for E, with B unchanged. Given the Bayes forecasts, R is the excess."""
        expect_same_queries("the forecasts", forecasts, self.queries)
        queries = {key: old._replace(truth=forecasts[key]) for key, old in self.queries.items()}
        return Answers(self.metadata, queries)

    def read_forecasts(self, path: Path | str | File) -> dict[str, Forecast]:
        """The forecasts in a file, which must be for exactly these queries."""
        forecasts = read_forecasts(path)
        expect_same_queries(str(path), forecasts, self.queries)
        return forecasts


def query_error(forecast: Forecast, truth: Forecast) -> float:
    """The sum of the five squared differences."""
    return math.fsum((p - q) * (p - q) for p, q in zip(forecast, truth, strict=True))


def read_answers(kit: Kit, split: str = "validation") -> Answers:
    """The answers in the split's folder or, for a simulated kit's test split, in `private`."""
    require_kit(kit)
    queries = kit.queries(split)
    if not queries:
        raise HouseEdgeError(f"{kit.file(split, 'queries.csv')}: no queries, so nothing to score")
    is_private = split == "test" and not kit.has_answers(split)
    files = _private_files(kit) if is_private else {name: kit.file(split, name) for name in ANSWERS}
    targets = read_per_query(files["targets.csv"], TARGET_COLUMNS, _target, queries)
    references = read_per_query(
        files["reference.csv"], PROBABILITY_COLUMNS, parse_forecast, queries
    )
    conditions = _read_conditions(files["conditions.csv"], queries)
    answers = {}
    for query_id, query in sorted(queries.items()):
        (truth, outcome), (reference, _) = targets[query_id], references[query_id]
        error = query_error(reference, truth)
        answers[query_id] = Answer(
            query.episode_id, conditions[query_id], truth, reference, error, outcome
        )
    return Answers(kit.metadata(), answers)


def _private_files(kit: Kit) -> dict[str, File]:
    private = kit.root.sibling(PRIVATE)
    metadata = private.child(METADATA)
    files = {name: private.child("test").child(name) for name in ANSWERS}
    for file in (*files.values(), metadata):
        if not file.exists():
            raise HouseEdgeError(
                f"{file}: no such file; the test split can be scored only with "
                f"the {PRIVATE} folder that simulate writes beside a kit"
            )
    # Every simulated kit has the same query IDs, so only the season tells whose answers these are.
    season_id = from_data(dict[str, Any], read_json(metadata), str(metadata)).get("season_id")
    if season_id != kit.metadata().season_id:
        raise HouseEdgeError(f"{private}: holds the answers of another kit than {kit.root}")
    return files


def _target(table: Table, cells: list[str]) -> tuple[Forecast, int]:
    return parse_forecast(table, cells[1:])[0], table.outcome("outcome", cells[0])


def _read_conditions(file: File, queries: dict[str, Query]) -> dict[str, str]:
    def convert(table: Table, cells: list[str]) -> tuple[str, int]:
        return table.name("condition", cells[0]).lower(), table.line

    rows = read_per_query(file, ["condition"], convert, queries)
    firsts: dict[str, tuple[str, int]] = {}
    for query_id, (condition, line) in rows.items():
        first, first_line = firsts.setdefault(queries[query_id].episode_id, (condition, line))
        if condition != first:
            raise HouseEdgeError(
                f"{file}, line {line}: condition is {condition!r}, "
                f"expected {first!r} as on line {first_line}: an episode has one condition"
            )
    return {query_id: condition for query_id, (condition, _) in rows.items()}
