"""Forecasts to the contest's CSV, and back."""

import math
import reprlib
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, starmap
from typing import Any, Self

from ..episode import PAYOUTS, Episode, Forecast
from ..errors import HouseEdgeError, Notice
from .queries import read_per_query
from .table import Table, as_source

PROBABILITY_COLUMNS = tuple(f"p_{payout}" for payout in PAYOUTS)
COLUMNS = ("query_id", *PROBABILITY_COLUMNS)
SUM_TOLERANCE = 1e-6  # the organizers'
ROUNDING_TOLERANCE = 0.003  # ours, in reading: enough for a file rounded to three decimals
DECIMALS = 9
SMALLEST = 1e-9
ABOUT_ONE = 1 + SMALLEST / 10  # which is written as 1
ROW = "%s" + f",%.{DECIMALS}f" * len(PAYOUTS)


class Forecasts(dict[str, Forecast]):
    """Each query's forecast, by its ID."""

    @classmethod
    def of(cls, episodes: Iterable[Episode], by_episode: Iterable[Iterable[Forecast]]) -> Self:
        """From each episode's forecasts, in the order of its machines."""
        query_ids = Counter(m.query_id for episode in episodes for m in episode.machines)
        for query_id, count in query_ids.items():
            if count > 1:
                raise HouseEdgeError(
                    f"{count} machines share the query ID {query_id!r}, expected one each; "
                    "give them IDs of their own, or forecast their episodes in separate calls"
                )
        return cls(zip(query_ids, chain(*by_episode), strict=True))

    def rows(self) -> list[dict[str, Any]]:
        """With a submission's columns, for a data frame, which makes a dict's keys its columns.

        >>> Forecasts(q=(0.5, 0.5, 0, 0, 0)).rows()
        [{'query_id': 'q', 'p_0': 0.5, 'p_1': 0.5, 'p_2': 0, 'p_5': 0, 'p_20': 0}]
        """
        return [dict(zip(COLUMNS, (key, *own), strict=True)) for key, own in self.items()]


def submission_text(forecasts: Any) -> str:
    """The submission: sorted, with no payout at zero, and every value within 1e-9 of the forecast.

    >>> print(submission_text({"q": (0.75, 0.25, 0.0, 0.0, 0.0)}), end="")
    query_id,p_0,p_1,p_2,p_5,p_20
    q,0.750000000,0.250000000,0.000000001,0.000000001,0.000000001
    """
    rows = starmap(submission_row, sorted(as_forecasts(forecasts).items()))
    return "\n".join([",".join(COLUMNS), *rows, ""])


def submission_row(query_id: str, forecast: Forecast) -> str:
    # Each value is rounded on its own: spreading the remainder would magnify a last-bit change.
    return ROW % (query_id, *[p if p > SMALLEST else SMALLEST for p in forecast])


def as_forecasts(given: Any) -> dict[str, Forecast]:
    """A user's forecasts, checked: by query ID, or as a table with a submission's columns."""
    if isinstance(given, Mapping) and COLUMNS[0] not in given:
        return {key: as_forecast(values, str(key)) for key, values in given.items()}
    return read_forecasts(given)


def as_forecast(values: Any, name: str) -> Forecast:
    """Any five numbers that are probabilities, as floats. `name` stands for them in an error."""
    with suppress(TypeError, ValueError, OverflowError):
        values = tuple(values)
        in_range = len(values) == len(PAYOUTS) and 0 <= min(values) <= max(values) <= ABOUT_ONE
        if in_range and abs(math.fsum(values) - 1) <= SUM_TOLERANCE / 2:
            return tuple(map(float, values))
    raise HouseEdgeError(
        f"{name}: found {reprlib.repr(values)}, expected five shares of 1: "
        "the probabilities of 0, 1, 2, 5 and 20, none negative, which sum to 1"
    )


def read_forecasts(given: Any) -> dict[str, Forecast]:
    """The forecasts in a file or table with a submission's columns, each rescaled to sum to 1."""
    source = as_source(given, "the forecasts")
    rounded: list[str] = []

    def convert(table: Table, cells: list[str]) -> Forecast:
        forecast, total = parse_forecast(table, cells)
        if abs(total - 1) > SUM_TOLERANCE:
            rounded.append(f"{table.unit} {table.line}")
        return forecast

    forecasts = read_per_query(source, PROBABILITY_COLUMNS, convert)
    if rounded:
        notice = (
            f"{source}: rescaled rows that the organizers would refuse for not summing to 1 "
            f"({len(rounded):,}, the first on {rounded[0]})"
        )
        warnings.warn(notice, Notice, stacklevel=2)
    return forecasts


def parse_forecast(table: Table, cells: list[str]) -> tuple[Forecast, float]:
    """A row's probabilities, rescaled as the organizers' scorer does, and their sum before."""
    values = [*map(table.probability, PROBABILITY_COLUMNS, cells)]
    total = math.fsum(values)
    if abs(total - 1) > ROUNDING_TOLERANCE:
        raise table.error(f"the probabilities sum to {total:.9g}, expected 1")
    return tuple(value / total for value in values), total
