"""What every test of a scan takes and gives, and what a search makes of that."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ..fast.columns import Column
from ..mechanism import Effect, Mechanism
from ..rule import MAX_REACH, Lags
from ..win_rule import View
from .e_step import MachineResiduals

ALL_LAGS = range(1, MAX_REACH + 1)
FEW = 18  # machines of a batch that the costly tests see; what those look for is strong
Sums = dict[Any, list[float]]  # for each test, the sums that it needs; they add up over batches


class TestedMachine(NamedTuple):
    view: View
    found: MachineResiduals
    residuals: Column


class Return(NamedTuple):
    """Changes are undone after so many ticks."""

    ticks: int


class Lead(NamedTuple):
    """The result of one test."""

    subject: Effect | Return | Lags | str  # the last two are of a parity, and a constant's name
    evidence: float  # nats against there being nothing
    penalty: float  # what that must exceed, given how many such tests there are
    gain: float  # the nats that modelling it may gain, over all the machines scanned

    @property
    def is_significant(self) -> bool:
        return self.evidence > self.penalty


class Proposal(NamedTuple):
    """A mechanism that is worth a trial."""

    name: Hashable  # a search tries each once
    make: Callable[[], Mechanism | None]
    is_slight: bool = False
