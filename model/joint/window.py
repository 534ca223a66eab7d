"""A probability for every pattern of a machine's latest wins, packed into one big integer.

A rule that reaches back L ticks has 2^L patterns, each with a lane of its own. Bit (t mod L) of a
lane's number says whether tick t won, so a new tick simply overwrites the oldest. The patterns
fall into four *cells*, by X and by whether the spin at the size lag won.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..bits import below, where_rule_holds
from ..rule import Rule

CELLS = ((False, False), (False, True), (True, False), (True, True))  # (X is +1, size lag won)
MASS_BITS, CHANCE_BITS = 24, 16  # fixed-point precision of the patterns, and of their factors
LANE_BITS = MASS_BITS + CHANCE_BITS
LANE = below(LANE_BITS)

Chances = tuple[int, ...]  # a probability for each cell, in fixed point


def chances(probabilities: Iterable[float]) -> Chances:
    """Probabilities in fixed point, none of them quite 0 or 1."""
    return tuple(min(max(round(p * 2**CHANCE_BITS), 1), below(CHANCE_BITS)) for p in probabilities)


class _Layout(NamedTuple):
    """Which lanes are which, at one tick."""

    cells: list[int]
    oldest_lost: int  # the mass bits of the patterns whose oldest spin lost
    to_won: int  # how many bits from such a lane to its twin, whose oldest spin won


class Window:
    """Starts with all patterns equally likely, just before `tick`."""

    def __init__(self, rule: Rule, tick: int) -> None:
        self.layouts = _layouts(rule)
        self.tick = tick
        patterns = 1 << len(self.layouts)
        self.masses = _lanes(range(patterns)) * (below(MASS_BITS) // patterns)

    def pass_unseen(self, win: Chances) -> None:
        """P(pattern, new spin) = Σ_oldest P(oldest, pattern)·P(new spin | cell)."""
        cells, oldest_lost, to_won = self.layouts[self.tick % len(self.layouts)]
        masses = self.masses
        won = _weighted(masses, cells, win)
        won = (won + (won >> to_won)) >> CHANCE_BITS & oldest_lost
        lost = (masses + (masses >> to_won) & oldest_lost) - won
        self.masses = lost | won << to_won
        self.tick += 1

    def observe(self, won: bool, likelihood: Chances) -> float:
        """Take in a seen spin by Bayes' rule, and return its probability."""
        cells, oldest_lost, to_won = self.layouts[self.tick % len(self.layouts)]
        joint = _weighted(self.masses, cells, likelihood)
        before, after = self.masses % LANE, joint % LANE  # modulo LANE, lanes add up
        joint += joint >> to_won
        joint = joint >> max(after.bit_length() - MASS_BITS, 0) & oldest_lost
        self.masses = joint << to_won if won else joint
        self.tick += 1
        return after / (before << CHANCE_BITS)

    def cells(self) -> list[float]:
        """The probability of each of CELLS, at the coming tick."""
        cells, total = self.layouts[self.tick % len(self.layouts)].cells, self.masses % LANE
        return [(self.masses & cell) % LANE / total for cell in cells]


def _weighted(masses: int, cells: list[int], factors: Chances) -> int:
    (a, b, c, d), (p, q, r, s) = cells, factors
    return (masses & a) * p + (masses & b) * q + (masses & c) * r + (masses & d) * s


def _lanes(patterns: Iterable[int]) -> int:
    return sum(1 << pattern * LANE_BITS for pattern in patterns)


@lru_cache(maxsize=128)
def _layouts(rule: Rule) -> list[_Layout]:
    reach = max(rule.reach, 1)
    patterns = range(1 << reach)
    everywhere = _lanes(patterns) * below(MASS_BITS)
    won = [_lanes(p for p in patterns if p >> bit & 1) * below(MASS_BITS) for bit in range(reach)]
    layouts = []
    for tick in range(reach):
        holds = where_rule_holds(
            rule, {lag: won[(tick - lag) % reach] for lag in rule.lags}, everywhere
        )
        size_won = won[(tick - rule.size_lag) % reach] if rule.size_lag else 0
        cells = [
            everywhere & (holds if x else ~holds) & (size_won if w else ~size_won) for x, w in CELLS
        ]
        layouts.append(_Layout(cells, everywhere & ~won[tick], LANE_BITS << tick))
    return layouts
