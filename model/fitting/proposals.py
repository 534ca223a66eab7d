"""From the leads of a scan to mechanisms that are worth a trial."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from ..episode import Machine
from ..mechanism import Changes, Effect, Mechanism, RuleShare
from ..rule import MAX_REACH
from .changes import FIRST_CHAIN
from .discovery import discover
from .em import Run, Sample
from .scans import Lead
from .start import FIRST_FLIPS, FIRST_TERMS, first_mechanism

Proposal = tuple[Hashable, Callable[[], Mechanism | None]]  # its name, and how to make it
WIDE_MACHINES = 120  # for the search to lag 16, which tries eight times as many parities
FEWEST_UNEXPLAINED = 3  # machines; fewer may be chance
FIRST_MEMORY = 100.0  # ticks: within a stride or two of any wander that a history could show
CLEAR_RULES = 20.0  # nats a machine, beyond which nothing else could pass for a rule


def proposals(run: Run, leads: Sequence[Lead], sample: Sample) -> Iterator[Proposal]:
    """The most promising first."""
    mechanism, statistics = run.best.mechanism, run.best.statistics
    rules = {rule.lags for rule, _ in mechanism.rules}
    machines = [
        (each.without_rule, episode.machines[each.number])
        for episode, own in zip(sample.episodes, statistics.residuals, strict=True)
        for each in own
    ]
    unexplained = [machine for chance, machine in machines if chance > 0.5]
    others = [machine for chance, machine in machines if chance <= 0.5]
    for lead in leads:
        if not lead.is_significant:
            continue
        match lead.subject:
            case Effect() as effect if effect.name not in [each.name for each in mechanism.effects]:
                yield effect.name, partial(_with_effect, mechanism, effect)
            case ():
                yield "wander", partial(_wandering, mechanism)
            case "strength":
                yield from _other_changes(mechanism)
            case tuple(lags) if lags in rules:
                yield from _other_changes(mechanism)
            case tuple():
                yield "rules", partial(_with_more_rules, mechanism, unexplained + others, sample)
    if len(unexplained) >= FEWEST_UNEXPLAINED:
        yield "rules", partial(_with_more_rules, mechanism, unexplained, sample)


def _with_effect(mechanism: Mechanism, effect: Effect) -> Mechanism:
    return mechanism._replace(effects=(*mechanism.effects, effect))


def _wandering(mechanism: Mechanism) -> Mechanism | None:
    spread = max(mechanism.offset_spread, FIRST_TERMS["offset_spread"])
    return (
        None
        if mechanism.offset_memory
        else mechanism._replace(offset_spread=spread, offset_memory=FIRST_MEMORY)
    )


def _other_changes(mechanism: Mechanism) -> Iterator[Proposal]:
    """Whatever the flips had learnt may be a distortion, so both start afresh."""
    if mechanism.strength and not mechanism.has("level_after"):
        yield "level", lambda: mechanism._replace(level_after=0.0, chain=None, **FIRST_FLIPS)
    if mechanism.strength and not mechanism.chain:
        even = Changes(0.5, 0.5, 0.0)
        yield (
            "chain",
            lambda: mechanism._replace(chain=FIRST_CHAIN, changes=even, short_changes=even),
        )


def _with_more_rules(
    mechanism: Mechanism, machines: Sequence[Machine], sample: Sample
) -> Mechanism | None:
    """Search again, further back, among the machines that are explained least."""
    fresh = first_mechanism(
        sample.rates, discover(machines[:WIDE_MACHINES], sample.workers, MAX_REACH)
    )
    known = dict(mechanism.rules)
    new = {rule: share for rule, share in fresh.rules if rule not in known and rule.lags}
    if not new:
        return None
    rules = tuple(RuleShare(*each) for each in (known | new).items())
    if fresh.strength > 1.5 * mechanism.strength:  # the old rules were shadows of the new
        return fresh
    return mechanism._replace(rules=rules, size_tilt=mechanism.size_tilt or fresh.size_tilt)
