"""Other accounts of how rules change: another level, a return, uneven strengths, or the chain."""

from collections.abc import Iterator
from functools import partial

from ..mechanism import Changes, Mechanism
from ..support.schema import Range
from .changes import FIRST_CHAIN, usual_durations
from .e_step import Statistics
from .leads import Proposal, Return
from .start import FIRST_FLIPS

FIRST_LEVEL = -0.3  # after a change: between a reversal and a mere weakening
MILD_LEVELS = (0.5, 1.5)  # from further off, EM takes a mild change for none
USUAL_LEVELS = Range(-1.0, 2.0)  # for a rough guess; EM may leave them
FIRST_SPREAD = 0.25  # halfway to its bound


def other_change(mechanism: Mechanism, name: str) -> list[Proposal]:
    """With the constant or the chain of this name, unless the mechanism has that already."""
    even = Changes(0.5, 0.5, 0.0)
    others = {
        "level_after": lambda: _at_level(mechanism, FIRST_LEVEL),
        "strength_spread": lambda: mechanism._replace(strength_spread=FIRST_SPREAD),
        "chain": lambda: mechanism._replace(chain=FIRST_CHAIN, changes=even, short_changes=even),
    }
    is_new = _has_flips(mechanism) and (name == "chain" or not mechanism.has(name))
    return [Proposal((name, bool(mechanism.return_after)), others[name])] if is_new else []


def mild_changes(mechanism: Mechanism) -> list[Proposal]:
    levels = MILD_LEVELS if _has_flips(mechanism) else ()
    return [Proposal(level, partial(_at_level, mechanism, level)) for level in levels]


def return_at_step(mechanism: Mechanism, ticks: int, statistics: Statistics) -> list[Proposal]:
    """For a step in the residuals, so many ticks after each change."""
    if now := mechanism.return_after:
        # An early step shows that the changes were started too soon, to end at the right time.
        return [_retimed(mechanism, ticks if 2 * ticks > now else now - ticks)]
    return [_undone(mechanism, ticks, statistics)] if _has_flips(mechanism) else []


def returns_in_chain(mechanism: Mechanism, statistics: Statistics) -> Iterator[Proposal]:
    """The chain's paths show even a change that is too brief for the flips to place."""
    if (chain := mechanism.chain) and (jumps := chain.mean_jumps()).new_rule < max(jumps):
        for ticks in usual_durations(statistics.counts):
            yield _undone(mechanism, ticks, statistics)


def nearby_returns(mechanism: Mechanism) -> list[Proposal]:
    now = mechanism.return_after
    return [_retimed(mechanism, near) for near in (max(now - 1, 1), now + 1)] if now else []


def _undone(mechanism: Mechanism, ticks: int, statistics: Statistics) -> Proposal:
    """Without a return, the level after a change was the mean of its true level and of 1."""
    ages = [len(m.pattern) - m.first_change for own in statistics.residuals for m in own]
    share = sum(min(age, ticks) for age in ages) / sum(ages)
    flips = _at_level(mechanism, USUAL_LEVELS.clamp(1 - (1 - mechanism.level_after) / share))
    return _retimed(flips._replace(chain=None), ticks)


def _retimed(mechanism: Mechanism, ticks: int) -> Proposal:
    return Proposal(Return(ticks), partial(mechanism._replace, return_after=ticks))


def _at_level(mechanism: Mechanism, level: float) -> Mechanism:
    """What the flips had learnt may be a distortion, so that starts afresh."""
    return mechanism._replace(level_after=level, **FIRST_FLIPS)


def _has_flips(mechanism: Mechanism) -> bool:
    return bool(mechanism.strength and not mechanism.chain)
