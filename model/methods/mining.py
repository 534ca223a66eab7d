"""Find the lag patterns that machines follow, by chi-square tests that allow for a flip."""

from collections.abc import Iterable, Iterator, Sequence
from math import fsum, sqrt
from typing import NamedTuple

from ..episode import Episode
from ..rule import LAGS, MAX_RULE_LAGS, Lag, Lags
from .masks import Association, Masks

TRIAL_FLIPS = (0.2, 0.4, 0.55, 0.7, 0.85)  # fractions of the cutoff; no flip is tried as well
SIGNIFICANT = 18.0  # chance takes a chi-square this high once in 45,000 tests
MIN_FOLLOWERS, MIN_SHARE = 2, 0.08  # the share is of the commonest pattern's followers
SHORTLIST = 4  # the most patterns that one machine's forecast weighs


class Pattern(NamedTuple):
    """Wins follow the parity of the wins at `lags`; their sizes follow the payout at `size_lag`."""

    lags: tuple[Lag, ...] = ()
    size_lag: Lag | None = None

    def check(self) -> None:
        if len(self.lags) > MAX_RULE_LAGS:
            raise ValueError(f"expected at most {MAX_RULE_LAGS} lags")

    def words(self) -> str:
        lags = f"lags ({','.join(map(str, self.lags))})" if self.lags else "no lags"
        return f"{lags} with size lag {self.size_lag}" if self.size_lag else lags


class Match(NamedTuple):
    """How well a machine follows some lags, at the best of the trial flips."""

    chi_square: float
    lags: Lags
    hot: int  # the ticks in the cell that won more
    cold: int


def sample(episodes: Iterable[Episode], ticks: int) -> Iterator[Episode]:
    """The first episodes with any spins, until their machines have run for about `ticks`."""
    for episode in episodes:
        if ticks <= 0:
            return
        if episode.seen_spins():
            ticks -= episode.cutoff * len(episode.machines)
            yield episode


def matches(masks: Masks, candidates: Iterable[Lags]) -> list[Match]:
    """A match for each candidate, best first. Equal ones keep their order."""
    flips = [0, *(masks.ticks_from(int(share * masks.cutoff)) for share in TRIAL_FLIPS)]
    found = [_match(masks, lags, flips) for lags in candidates]
    return sorted(found, key=lambda match: -match.chi_square)


def _match(masks: Masks, lags: Lags, flips: list[int]) -> Match:
    # Association.of, in whole numbers and with the margins counted once: most of a fit is here.
    even, odd = masks.parity_cells(lags)
    trials = (even | odd) & masks.seen
    wins = masks.wins & trials
    n, k = trials.bit_count(), wins.bit_count()
    best, hot = 0.0, 0
    for flipped in flips:
        cell = (even ^ flipped) & trials
        m = cell.bit_count()
        lead = n * (cell & wins).bit_count() - m * k
        if lead and (contrast := lead * lead / (m * (n - m))) > best:
            best, hot = contrast, (cell if lead > 0 else trials ^ cell)
    return Match(best and best * n / (k * (n - k)), lags, hot, trials ^ hot)


def mine(machines: Sequence[Masks], candidates: list[Lags]) -> dict[Pattern, dict[int, Match]]:
    """The patterns that some machines clearly follow, each with its followers by index."""
    followers: dict[Lags, dict[int, Match]] = {lags: {} for lags in candidates}
    for index, masks in enumerate(machines):
        best = matches(masks, candidates)[0]
        if best.chi_square > SIGNIFICANT:
            followers[best.lags][index] = best
    enough = max(MIN_FOLLOWERS, MIN_SHARE * max(map(len, followers.values())))
    return {
        Pattern(lags, _size_lag([machines[index] for index in found])): found
        for lags, found in followers.items()
        if len(found) >= enough
    }


def _size_lag(machines: list[Masks]) -> int | None:
    """The lag whose payout best tells a big win from a small one, either way round."""

    def evidence(lag: int) -> float:
        tables = (Association.of(m.wins & m.seen << lag, m.bigs, m.bigs << lag) for m in machines)
        return fsum(table.chi_square() for table in tables)

    lag = max(LAGS, key=evidence)
    by_chance = len(machines) + 4 * sqrt(2 * len(machines))  # four deviations above the mean
    return lag if evidence(lag) > by_chance else None
