"""From the leads of a scan to mechanisms that are worth a trial."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from ..episode import Machine
from ..mechanism import Changes, Effect, Mechanism, RuleShare
from ..rule import MAX_REACH
from ..win_rule import Search
from .changes import FIRST_CHAIN
from .discovery import discover
from .em import Run, Sample
from .leads import Lead
from .periods import near_periods
from .start import FIRST_FLIPS, FIRST_TERMS, first_mechanism

Proposal = tuple[Hashable, Callable[[], Mechanism | None]]  # its name, and how to make it
WIDE_MACHINES = 120  # for the search to lag 16, which tries eight times as many parities
FEWEST_UNEXPLAINED = 3  # machines; fewer may be chance
FIRST_MEMORY = 100.0  # ticks: within a stride or two of any wander that a history could show
FAINT = 1.0  # a strength below which streaks of luck can pass for a rule
FIRST_SPREAD = 0.25  # halfway to its bound


def proposals(run: Run, leads: Sequence[Lead], sample: Sample) -> Iterator[Proposal]:
    """The most promising first."""
    mechanism, statistics = run.best.mechanism, run.best.statistics
    rules = {rule.lags for rule, _ in mechanism.rules}
    machines = [
        (each.without_rule, episode.machines[each.number])
        for episode, own in zip(sample.episodes, statistics.residuals, strict=True)
        for each in own
        if any(each.variances)
    ]
    unexplained = [machine for chance, machine in machines if chance > 0.5]
    others = [machine for chance, machine in machines if chance <= 0.5]
    names = [effect.name for effect in mechanism.effects]
    if 0 < mechanism.strength < FAINT:  # wandering rates make streaks too, and are quick to try
        yield "no rules", lambda: _wandering(mechanism)._replace(strength=0.0)
    significant = [lead for lead in leads if lead.is_significant]
    for lead in sorted(significant, key=lambda lead: -round(lead.evidence, 6)):
        match lead.subject:
            case Effect() as effect if effect.name not in names:
                yield effect.name, partial(_with_effect, mechanism, effect)
            case () if not mechanism.offset_memory:
                yield "wander", partial(_wandering, mechanism)
            case "strength":
                yield from _other_changes(mechanism, ("level", "spread", "chain"))
            case (_, *_) as lags if lags in rules:  # a rule acts where it was not thought to
                yield from _other_changes(mechanism, ("level", "chain"))
            case (_, *_):
                yield (
                    "rules",
                    partial(_with_more_rules, mechanism, unexplained + others, sample, 0.0),
                )
    for effect in mechanism.effects if sample.may_drop else ():
        for other in _neighbours(effect):
            if other.name not in names:
                yield other.name, partial(_with_effect, mechanism, other, instead_of=effect)
    if len(unexplained) >= FEWEST_UNEXPLAINED:  # the scan does not try every rule that reaches far
        yield "rules", partial(_with_more_rules, mechanism, unexplained, sample, FAINT)


def _with_effect(mechanism: Mechanism, new: Effect, instead_of: Effect | None = None) -> Mechanism:
    kept = [effect for effect in mechanism.effects if effect != instead_of]
    return mechanism._replace(effects=(*kept, new))


def _neighbours(effect: Effect) -> list[Effect]:
    """At the next settings up and down, where they differ by too little for a scan to tell."""
    settings = effect.declaration.settings
    if settings is Search.PERIODS and isinstance(effect.setting, int | float):
        return [effect._replace(setting=period) for period in near_periods(effect.setting)]
    if isinstance(settings, Search) or effect.declaration.scales_rule:
        return []
    place = settings.index(effect.setting)
    return [effect._replace(setting=each) for n, each in enumerate(settings) if abs(n - place) == 1]


def _wandering(mechanism: Mechanism) -> Mechanism:
    spread = max(mechanism.offset_spread, FIRST_TERMS["offset_spread"])
    return mechanism._replace(offset_spread=spread, offset_memory=FIRST_MEMORY)


def _other_changes(mechanism: Mechanism, names: Sequence[str]) -> list[Proposal]:
    """What the flips had learnt may be a distortion, so that starts afresh."""
    even = Changes(0.5, 0.5, 0.0)
    others = {
        "level": lambda: mechanism._replace(level_after=0.0, **FIRST_FLIPS),
        "spread": lambda: mechanism._replace(strength_spread=FIRST_SPREAD),
        "chain": lambda: mechanism._replace(chain=FIRST_CHAIN, changes=even, short_changes=even),
    }
    return [(name, others[name]) for name in names if mechanism.strength and not mechanism.chain]


def _with_more_rules(
    mechanism: Mechanism, machines: Sequence[Machine], sample: Sample, least_strength: float
) -> Mechanism | None:
    """Search again, further back, among the machines that are explained least."""
    fresh = first_mechanism(
        sample.rates, discover(machines[:WIDE_MACHINES], sample.workers, MAX_REACH)
    )
    known = dict(mechanism.rules)
    new = {rule: share for rule, share in fresh.rules if rule not in known and rule.lags}
    if not new or fresh.strength < least_strength:
        return None
    rules = tuple(RuleShare(*each) for each in (known | new).items())
    if fresh.strength > 1.5 * mechanism.strength:  # the old rules were shadows of the new
        return fresh._replace(effects=mechanism.effects, offset_memory=mechanism.offset_memory)
    return mechanism._replace(rules=rules, size_tilt=mechanism.size_tilt or fresh.size_tilt)
