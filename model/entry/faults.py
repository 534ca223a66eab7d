"""The organizers' rules that a file breaks, as a report."""

from collections.abc import Iterable
from typing import NamedTuple

PLACES_SHOWN = 3


class Requirement(NamedTuple):
    """What is wrong when a rule is broken, and how to mend it."""

    fault: str
    remedy: str


Breach = tuple[Requirement, str]  # the requirement, and where or by how much it is broken


class Fault(NamedTuple):
    """All breaches of one rule."""

    requirement: Requirement
    times: int
    places: tuple[str, ...]  # the first few

    def __str__(self) -> str:
        rest = self.times - len(self.places)
        lines = [
            *self.places,
            *[f"and {rest:,} more"] * (rest > 0),
            f"To mend it: {self.requirement.remedy}",
        ]
        return "\n  ".join([f"{self.requirement.fault}:", *lines])


def gather(breaches: Iterable[Breach]) -> list[Fault]:
    """One fault for each rule that is broken, in order of first breach."""
    faults: dict[Requirement, Fault] = {}
    for requirement, place in breaches:
        _, times, places = faults.get(requirement) or (requirement, 0, ())
        faults[requirement] = Fault(requirement, times + 1, (*places, place)[:PLACES_SHOWN])
    return [*faults.values()]
