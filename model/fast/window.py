"""A probability for every pattern of a machine's latest wins, packed into one big integer.

A rule that reaches back L ticks has 2^L patterns, each with a lane of its own. Bit (t mod L) of a
lane's number says whether tick t won, so a new tick simply overwrites the oldest. The patterns
fall into four *cells*, by X and by whether the spin at the size lag won.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count, cycle, islice
from typing import NamedTuple

from ..rule import Rule
from .bits import below, where_rule_holds

CELLS = ((False, False), (False, True), (True, False), (True, True))  # (X is +1, size lag won)
# The fixed-point precision of the patterns, and of their factors: together, one digit of an `int`
MASS_BITS, CHANCE_BITS = 18, 12
LANE_BITS = MASS_BITS + CHANCE_BITS
LANE = below(LANE_BITS)


class Observation(NamedTuple):
    """One tick, as the window takes it in."""

    won: bool | None  # None if it was not seen
    chances: tuple[int, ...]  # by cell: of the result that was seen, or else of a win

    @classmethod
    def of(cls, won: bool | None, probabilities: Iterable[float]) -> "Observation":
        """In fixed point, with no chance quite 0 or 1."""
        rounded = (round(p * 2**CHANCE_BITS) for p in probabilities)
        return cls(won, tuple(min(max(n, 1), below(CHANCE_BITS)) for n in rounded))

    @classmethod
    def unseen(cls, losing: Iterable[float]) -> "Observation":
        return cls.of(None, [1 - p for p in losing])

    def probabilities(self) -> list[float]:
        return [chance / 2**CHANCE_BITS for chance in self.chances]


class _Layout(NamedTuple):
    """Which lanes are which, at one tick."""

    cells: list[int]
    oldest_lost: int  # the mass bits of the patterns whose oldest spin lost
    to_won: int  # how many bits from such a lane to its twin, whose oldest spin won


class Window(NamedTuple):
    """The distribution of the patterns, just before `tick`."""

    rule: Rule
    tick: int
    masses: int

    @classmethod
    def even(cls, rule: Rule, tick: int) -> "Window":
        patterns = 1 << len(_layouts(rule))
        every_lane = below(patterns * LANE_BITS) // LANE
        return cls(rule, tick, every_lane * (below(MASS_BITS) // patterns))

    def after(self, observations: Sequence[Observation]) -> tuple[dict[int, float], "Window"]:
        """Take in some ticks. Also gives P(spin | earlier spins) for each that was seen."""
        rule, first, masses = self
        total, seen = masses % LANE, {}  # modulo LANE, lanes add up
        layouts = islice(cycle(_layouts(rule)), first % len(_layouts(rule)), None)
        for tick, (won, (p, q, r, s)), layout in zip(count(first), observations, layouts):
            (a, b, c, d), oldest_lost, to_won = layout
            # P(pattern, result) = P(pattern)·P(result | its cell)
            joint = (masses & a) * p + (masses & b) * q + (masses & c) * r + (masses & d) * s
            # Adding each lane's twin sums the oldest spin out; its bit then goes to the new one.
            summed = joint + (joint >> to_won)
            if won is None:
                wins = summed >> CHANCE_BITS & oldest_lost
                masses = (masses + (masses >> to_won) & oldest_lost) - wins | wins << to_won
            else:  # Bayes' rule, rescaled by a power of 2
                evidence = joint % LANE
                seen[tick] = evidence / (total << CHANCE_BITS)
                excess = max(evidence.bit_length() - MASS_BITS, 0)
                masses, total = (summed >> excess & oldest_lost) << won * to_won, evidence >> excess
        return seen, Window(rule, first + len(observations), masses)

    def cells(self) -> list[float]:
        """The probability of each of CELLS, at the coming tick."""
        layouts, total = _layouts(self.rule), self.masses % LANE
        cells = layouts[self.tick % len(layouts)].cells
        return [(self.masses & cell) % LANE / total for cell in cells]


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
