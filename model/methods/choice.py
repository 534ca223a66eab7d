"""Fitting the method that is asked for, or choosing one."""

import warnings
from collections.abc import Sequence
from operator import attrgetter

from ..episode import Episode, in_neutral_order, total_spins, without_copies
from ..errors import Notice
from ..findings import FITS, Findings, HeldOutResult
from ..support.workers import SERIAL, Workers
from .comparison import compare, is_better, without_held_out
from .own import OwnMethod
from .registry import BASELINES, JOINT, RIVALS, Fitted, Request, fitted, requested

RIVAL_EPISODES = 96  # enough to fit a rival for the comparison
# Spins that a fit saw flatter it by their share of a nat for each constant. At this share that is
# a nat in all, far below the comparison's noise, and not worth a second fit of the joint model.
HARMLESS_SHARE = 0.05


def fit(
    given: Sequence[Episode], request: Request | None, workers: Workers, compare_own: bool
) -> tuple[Fitted, Findings]:
    """Without a request, the joint model: unless it is in doubt, and a rival clearly beats it."""
    name, file = requested(request or JOINT)
    # The organizers define the baselines as counts of all that train holds.
    episodes = in_neutral_order(given) if name in BASELINES else _distinct(given)
    chosen, joint = fitted(name, file, episodes, workers)
    results: tuple[HeldOutResult, ...] = ()
    if file and compare_own:
        results = _against_joint({name: file}, None, episodes, workers)
    elif not request and joint and joint.verdict and joint.verdict.verdict != FITS:
        results = _against_joint(dict.fromkeys(RIVALS + BASELINES), chosen, episodes, workers)
        if best := max(filter(is_better, results), key=attrgetter("lead"), default=None):
            chosen, _ = fitted(best.method, None, episodes, workers)
    return chosen, Findings(len(given), total_spins(given), joint, results)


def _distinct(given: Sequence[Episode]) -> list[Episode]:
    episodes = without_copies(given)
    if copies := len(given) - len(episodes):
        notice = f"episodes that only repeat another, and are left out of the fit: {copies:,}"
        warnings.warn(notice, Notice, stacklevel=4)
    return episodes


def _against_joint(
    rivals: dict[str, OwnMethod | None],
    joint: Fitted | None,
    episodes: Sequence[Episode],
    workers: Workers,
) -> tuple[HeldOutResult, ...]:
    """`joint`, if there is one yet, was fitted on all the spins."""
    visible = [*map(without_held_out, episodes)]
    pending = workers.start(_fit_each, rivals, visible[:RIVAL_EPISODES])
    if not joint or total_spins(visible) < (1 - HARMLESS_SHARE) * total_spins(episodes):
        joint, _ = fitted(JOINT, None, visible, workers)
    return compare(joint, pending(), episodes, workers)


def _fit_each(rivals: dict[str, OwnMethod | None], episodes: Sequence[Episode]) -> list[Fitted]:
    return [fitted(name, file, episodes, SERIAL)[0] for name, file in rivals.items()]
