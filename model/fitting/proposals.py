"""From the leads of a scan to mechanisms that are worth a trial."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from ..episode import Machine
from ..mechanism import Changes, Effect, Mechanism, RuleShare
from ..rule import MAX_REACH
from ..win_rule import Search, Setting
from .changes import FIRST_CHAIN
from .discovery import discover
from .em import Run, Sample
from .scans import Lead
from .start import FIRST_FLIPS, FIRST_TERMS, first_mechanism

Proposal = tuple[Hashable, Callable[[], Mechanism | None]]  # its name, and how to make it
WIDE_MACHINES = 120  # for the search to lag 16, which tries eight times as many parities
FEWEST_UNEXPLAINED = 3  # machines; fewer may be chance
FIRST_MEMORY = 100.0  # ticks: within a stride or two of any wander that a history could show
FIRST_SPREAD = 0.25  # halfway to its bound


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
    for lead in sorted(leads, key=lambda lead: -round(lead.evidence, 6)):
        if not lead.is_significant:
            continue
        match lead.subject:
            case Effect() as effect if effect.name not in [each.name for each in mechanism.effects]:
                yield effect.name, partial(_with_effect, mechanism, effect)
            case ():
                yield "wander", partial(_wandering, mechanism)
            case "strength":
                yield from _other_changes(mechanism).items()
            case tuple(lags) if lags in rules:  # a known rule acts where it was not thought to
                yield from (
                    each for each in _other_changes(mechanism).items() if each[0] != "spread"
                )
            case tuple():
                yield "rules", partial(_with_more_rules, mechanism, unexplained + others, sample)
    for effect in mechanism.effects if sample.may_drop else ():
        for setting in _neighbours(effect):
            yield (
                effect._replace(setting=setting).name,
                partial(_with_setting, mechanism, effect, setting),
            )
    if len(unexplained) >= FEWEST_UNEXPLAINED:
        yield "rules", partial(_with_more_rules, mechanism, unexplained, sample)


def _with_effect(mechanism: Mechanism, effect: Effect) -> Mechanism:
    return mechanism._replace(effects=(*mechanism.effects, effect))


def _neighbours(effect: Effect) -> Sequence[Setting]:
    """Listed settings that differ by degree, which no score test tells apart."""
    settings = effect.declaration.settings
    if isinstance(settings, Search) or effect.declaration.scales_rule:
        return ()
    place = settings.index(effect.setting)
    return [*settings[max(place - 1, 0) : place], *settings[place + 1 : place + 2]]


def _with_setting(mechanism: Mechanism, old: Effect, setting: Setting) -> Mechanism | None:
    new = old._replace(setting=setting)
    effects = tuple(new if each == old else each for each in mechanism.effects)
    return (
        mechanism._replace(effects=effects)
        if len({e.name for e in effects}) == len(effects)
        else None
    )


def _wandering(mechanism: Mechanism) -> Mechanism | None:
    spread = max(mechanism.offset_spread, FIRST_TERMS["offset_spread"])
    return (
        None
        if mechanism.offset_memory
        else mechanism._replace(offset_spread=spread, offset_memory=FIRST_MEMORY)
    )


def _other_changes(mechanism: Mechanism) -> dict[str, Callable[[], Mechanism]]:
    """The cheapest first. What the flips had learnt may be a distortion, so that starts afresh."""
    if mechanism.chain or not mechanism.strength:
        return {}
    even = Changes(0.5, 0.5, 0.0)
    return {
        "level": lambda: mechanism._replace(level_after=0.0, **FIRST_FLIPS),
        "spread": lambda: mechanism._replace(strength_spread=FIRST_SPREAD),
        "chain": lambda: mechanism._replace(chain=FIRST_CHAIN, changes=even, short_changes=even),
    }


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
