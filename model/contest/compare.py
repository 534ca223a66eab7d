"""Is forecast B really better than A, or did these episodes happen to suit it?"""

import math
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from ..episode import Forecast
from .answers import Answers
from .score import EpisodeScore, aligned, episode_scores, json_text, loss_ratio, mean, points

RESAMPLES = 2000
CONFIDENCE = 0.95
FEWEST_EPISODES = 16  # with fewer, the bootstrap's interval is much too narrow
DECIMALS = 4
NEGLIGIBLE = 0.5 * 10.0**-DECIMALS  # points
VERDICTS = {
    "same": "A and B score the same.",
    "too_few": "There are too few episodes to tell.",
    "unclear": "No clear difference: the interval includes zero.",
    "unsteady": "No steady difference: the interval excludes zero, but the halves disagree.",
    "a_better": "A is better than B: the interval lies below zero, and both halves agree.",
    "b_better": "B is better than A: the interval lies above zero, and both halves agree.",
}

Errors = tuple[float, float, float]  # of A, B and the reference, on one episode
Ratios = tuple[float, float]  # the loss ratios of A and B


class Difference(NamedTuple):
    """The points of A and B, and B - A with its interval."""

    points_a: float
    points_b: float
    difference: float
    low: float
    high: float
    episodes: int


class Comparison(NamedTuple):
    verdict: str  # a key of VERDICTS
    overall: Difference
    by_condition: dict[str, Difference]  # the points if the split held that condition alone
    halves: dict[str, Difference]
    max_points: float
    confidence: float
    resamples: int
    seed: int

    def json(self) -> str:
        return json_text(self)

    def table(self) -> str:
        rows = [["", "episodes", "A", "B", "B - A", f"{self.confidence:.0%} interval"]]
        halves = [(f"{name} half", half) for name, half in self.halves.items()]
        for name, part in [("overall", self.overall), *self.by_condition.items(), *halves]:
            scores = (f"{x:.{DECIMALS}f}" for x in (part.points_a, part.points_b))
            change, low, high = (
                f"{x:+z.{DECIMALS}f}" for x in (part.difference, part.low, part.high)
            )
            rows.append([name, str(part.episodes), *scores, change, f"{low} to {high}"])
        return f"{aligned(rows)}\nPoints are out of {self.max_points:g}. {VERDICTS[self.verdict]}\n"


class _Stratum(NamedTuple):
    """Episodes of one condition: their loss ratios, and those of each resample."""

    episodes: int
    ratios: Ratios
    resampled: list[Ratios]


def compare(
    answers: Answers, a: Mapping[str, Forecast], b: Mapping[str, Forecast], seed: int = 0
) -> Comparison:
    """B against A, by a bootstrap over episodes: paired, and within each condition."""
    max_points, draw = answers.metadata.max_points, Random(seed).random
    of_a, of_b = episode_scores(answers, a), episode_scores(answers, b)
    errors = {name: [*map(_paired, of_a[name], of_b[name])] for name in of_a}
    strata = {condition: _resample(episodes, draw) for condition, episodes in errors.items()}
    overall = _difference([*strata.values()], max_points)
    by_condition = {name: _difference([stratum], max_points) for name, stratum in strata.items()}
    halves = {
        name: _difference([_resample(episodes, draw) for episodes in half], max_points)
        for name, half in _halves([*errors.values()]).items()
    }
    verdict = _verdict(overall, [*by_condition.values()], [*halves.values()])
    return Comparison(
        verdict, overall, by_condition, halves, max_points, CONFIDENCE, RESAMPLES, seed
    )


def _paired(a: EpisodeScore, b: EpisodeScore) -> Errors:
    return a.error, b.error, a.reference_error


def _halves(conditions: list[list[Errors]]) -> dict[str, list[list[Errors]]]:
    """Deal the episodes out in turn, one condition after another."""
    halves: dict[str, list[list[Errors]]] = {}
    dealt = 0
    for episodes in conditions:
        for turn, name in enumerate(("first", "second"), dealt):
            if share := episodes[turn % 2 :: 2]:
                halves.setdefault(name, []).append(share)
        dealt += len(episodes)
    return halves


def _resample(episodes: list[Errors], draw: Callable[[], float]) -> _Stratum:
    size = len(episodes)
    # Drawing n of n would shrink the variance of a mean by (n - 1) / n; drawing n - 1 does not.
    picks = range(max(size - 1, 1))
    resampled = [_ratios([episodes[int(size * draw())] for _ in picks]) for _ in range(RESAMPLES)]
    return _Stratum(size, _ratios(episodes), resampled)


def _ratios(episodes: list[Errors]) -> Ratios:
    a, b, reference = map(mean, zip(*episodes, strict=True))
    return loss_ratio(a, reference), loss_ratio(b, reference)


def _difference(strata: list[_Stratum], max_points: float) -> Difference:
    def scored(conditions: Sequence[Ratios]) -> tuple[float, float]:
        a, b = map(mean, zip(*conditions, strict=True))
        return points(a, max_points), points(b, max_points)

    resamples = zip(*(stratum.resampled for stratum in strata), strict=True)
    changes = sorted(b - a for a, b in map(scored, resamples))
    tail = math.floor(RESAMPLES * (1 - CONFIDENCE) / 2)
    a, b = scored([stratum.ratios for stratum in strata])
    episodes = sum(stratum.episodes for stratum in strata)
    return Difference(a, b, b - a, changes[tail], changes[-1 - tail], episodes)


def _verdict(overall: Difference, conditions: list[Difference], halves: list[Difference]) -> str:
    if max(abs(overall.low), abs(overall.high)) < NEGLIGIBLE:
        return "same"
    if overall.episodes < FEWEST_EPISODES or min(part.episodes for part in conditions) < 2:
        return "too_few"
    if overall.low <= 0 <= overall.high:
        return "unclear"
    if any(half.difference * overall.low <= 0 for half in halves):
        return "unsteady"
    return "b_better" if overall.low > 0 else "a_better"
