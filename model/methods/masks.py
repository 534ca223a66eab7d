"""A machine's history as sets of ticks, each one big integer, and questions that they answer."""

from collections.abc import Iterable
from math import fsum
from typing import NamedTuple

from ..episode import Machine
from ..fast.bits import SpinSets, below, flags, with_lags_seen


class Masks(NamedTuple):
    """Bit t of each set stands for tick t."""

    cutoff: int
    seen: int
    wins: int
    bigs: int  # the wins that paid 2 or more

    @classmethod
    def of(cls, machine: Machine) -> "Masks":
        return cls(*SpinSets.of(machine.spins))

    def parity_cells(self, lags: tuple[int, ...]) -> tuple[int, int]:
        """The ticks, up to the cutoff, at which an even and an odd number of the `lags` won.

        A tick with an unseen lag is in neither, and so is every tick if there are no lags.
        """
        known = with_lags_seen(below(self.cutoff + 1), self.seen, lags) if lags else 0
        odd = 0
        for lag in lags:
            odd ^= self.wins << lag
        return known & ~odd, known & odd

    def size_cells(self, lag: int | None) -> tuple[int, int]:
        """The ticks that came `lag` after a payout of 2 or more, and after a smaller one."""
        if lag is None:
            return 0, 0
        return self.bigs << lag, (self.seen ^ self.bigs) << lag

    def ticks_from(self, tick: int) -> int:
        """Every tick from `tick` up to and including the cutoff."""
        return below(self.cutoff + 1) ^ below(tick)

    def swapped(self, first: int, second: int, tick: int) -> int:
        """The ticks of `first` before `tick`, and those of `second` from then on."""
        return first & below(tick) | second & self.ticks_from(tick)

    def at_cutoff(self, ticks: int) -> int:
        """1 if the spin to be forecast is among `ticks`, else 0."""
        return ticks >> self.cutoff & 1

    def flags(self, ticks: int) -> bytes:
        """A 1 or a 0 for each tick below the cutoff, in order."""
        return flags(ticks, self.cutoff)


class Association(NamedTuple):
    """The score test of a logistic slope at 0. Those of separate tables add up."""

    score: float
    information: float

    @classmethod
    def of(cls, trials: int, successes: int, marked: int) -> "Association":
        """Whether, among the ticks in `trials`, the `marked` ones are `successes` more often."""
        successes &= trials
        marked &= trials
        n, k, m = trials.bit_count() or 1, successes.bit_count(), marked.bit_count()
        both = (successes & marked).bit_count()
        return cls(both - m * k / n, m * (n - m) * k * (n - k) / n**3)

    @classmethod
    def total(cls, parts: Iterable["Association"]) -> "Association":
        return cls(*map(fsum, zip((0, 0), *parts, strict=True)))

    def scaled(self, step: float) -> "Association":
        """The test for a quantity that is `step` higher at the marked ticks, rather than 1."""
        return Association(self.score * step, self.information * step * step)

    def chi_square(self) -> float:
        return self.score**2 / self.information if self.information else 0.0

    def slope(self) -> float:
        """The log odds ratio: one Newton step from 0, under a normal prior of spread 0.5."""
        return self.score / (self.information + 4)
