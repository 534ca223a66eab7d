"""From the leads of a scan to mechanisms that are worth a trial."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import fsum, sqrt
from operator import attrgetter
from typing import Any

from ..episode import Episode
from ..fast.columns import values
from ..mechanism import Effect, Mechanism, RuleShare
from ..win_rule import CONSTANTS, TERMS, View, views
from .change_proposals import (
    mild_changes,
    nearby_returns,
    other_change,
    return_at_step,
    returns_in_chain,
)
from .e_step import MachineResiduals, Statistics
from .em import Run, Sample
from .leads import Lead, Proposal, Return
from .mixture_weights import FEWEST_MEMBERS, PSEUDO_COUNT
from .opening import may_be_shadow, rediscovered
from .retune import retuned
from .scans import first_settings
from .start import FIRST_TERMS
from .structure import NO_RULE

FEWEST_STRAYS = 3  # machines that follow no rule; fewer may be chance
MOST_STRAYS = 0.9  # of them in one group: no coincidence, unless the group is most machines
IDLE_SHARE = 0.04  # of all machines; fewer strays are just the worst of a faint group
FIRST_MEMORY = 100.0  # ticks: within a stride or two of any wander that a history could show
FAINT = 1.0  # a strength below which streaks of luck can pass for a rule
IDLE = -0.8  # times the strength: the extra strength of a group whose machines seem to have no rule
MIMICKED = 0.25  # of the strength: a gap between groups that uneven strengths can give by chance
NEARLY_ABSENT = 0.15  # how far drawn paths can hold a spread or a level from having no effect
HINT = 3.0  # nats along a known rule in a pilot, which chance reaches about once in fifty fits
SLIGHT = 50.0  # nats in a pilot: a term with fewer moves no other constant far

Machines = Sequence[tuple[View, MachineResiduals]]


def proposals(run: Run, leads: Sequence[Lead], sample: Sample) -> Iterator[Proposal]:
    """The most promising first."""
    statistics = run.best.statistics
    mechanism = _without_unused_rules(run.best.mechanism, len(statistics.rules))
    names = [effect.name for effect in mechanism.effects]
    machines = partial(_machines, sample.episodes, statistics)
    rules = ("rules", *names)  # each new term makes them worth another look
    no_rules = []
    if 0 < mechanism.strength < FAINT and any(may_be_shadow(rule) for rule, _ in mechanism.rules):
        no_rules = [Proposal("no rules", lambda: _wandering(mechanism)._replace(strength=0.0))]

    for effect in mechanism.effects:
        other = retuned(effect, machines()) if effect.declaration.has_degrees else effect
        if other.name not in names:
            effects = tuple(other if each == effect else each for each in mechanism.effects)
            yield Proposal(other.name, partial(mechanism._replace, effects=effects))
    yield from returns_in_chain(mechanism, statistics)
    strays = sum(_is_stray(found) for own in statistics.residuals for found in own)
    if strays > max(FEWEST_STRAYS, IDLE_SHARE * len(statistics.rules)) and mechanism.strength:
        yield from _idle_groups(mechanism, machines())
    significant = sorted(
        (lead for lead in leads if lead.is_significant), key=_promise, reverse=True
    )
    terms = {
        new: Proposal(new.name, partial(_with_effect, mechanism, new, gain), gain < SLIGHT)
        for new, _, _, gain in significant
        if isinstance(new, Effect) and new.name not in names
    }
    known = [rule.lags for rule, _ in mechanism.rules if rule.lags]
    for subject, *_ in significant:
        match subject:
            case Effect():
                yield from [terms[subject]] if subject in terms else []
            case Return(ticks):  # a wrong level shows as one too
                yield from other_change(mechanism, "level_after")
                yield from return_at_step(mechanism, ticks, statistics)
            case () if not mechanism.offset_memory:
                yield from [*no_rules, Proposal("wander", partial(_wandering, mechanism))]
            case _ if subject == "strength" or subject in known:
                yield from other_change(mechanism, "level_after")
                # The next two can mimic a term that scales the rule, and would keep it out.
                scaling = [terms[new] for new in terms if new.declaration.scales_rule]
                yield from (each for each in scaling if not each.is_slight)
                if subject == "strength":
                    yield from other_change(mechanism, "strength_spread")
                yield from other_change(mechanism, "chain")
            case (_, *_):
                yield Proposal(rules, lambda: _with_more_rules(mechanism, machines(), sample, 0.0))
                if mechanism.has("level_after"):  # a rule thought faded still implies longer ones
                    yield from other_change(mechanism, "chain")
    yield from no_rules
    yield from nearby_returns(mechanism)
    yield from _doubtful(mechanism)
    if "strength" in [lead.subject for lead in significant]:
        yield from mild_changes(mechanism)
    has_hint = not sample.may_drop and any(
        lead.subject in known and lead.evidence > HINT for lead in leads
    )
    if has_hint and mechanism.has("level_after"):  # which can mimic most of a second flip
        yield from other_change(mechanism, "chain")
    # The scan does not try every rule that reaches far.
    if strays >= FEWEST_STRAYS:
        yield Proposal(
            rules, lambda: _with_more_rules(mechanism, machines()[:strays], sample, FAINT)
        )


def _promise(lead: Lead) -> float:
    """A block test's evidence understates what it shows, and its gain overlaps with others'."""
    is_term = isinstance(lead.subject, Effect)
    return round(lead.evidence if is_term else sqrt(lead.evidence * lead.gain), 6)


def _is_stray(found: MachineResiduals) -> bool:
    return found.without_rule > 0.5 and any(found.variances)


def _machines(episodes: Sequence[Episode], statistics: Statistics) -> Machines:
    """Those that follow no rule come first, and then those whose spins are least certain."""
    pairs = zip(map(views, episodes), statistics.residuals, strict=True)
    machines = [(seen[m.number], m) for seen, own in pairs for m in own if any(m.variances)]
    return sorted(machines, key=lambda m: (not _is_stray(m[1]), -round(fsum(m[1].variances), 3)))


def _without_unused_rules(mechanism: Mechanism, machines: int) -> Mechanism:
    """What an earlier trial has left without machines would only slow the next."""
    least = (FEWEST_MEMBERS + PSEUDO_COUNT) / (machines + PSEUDO_COUNT * len(mechanism.rules))
    kept = [each for each in mechanism.rules if each.share > least or each.rule == NO_RULE]
    return mechanism._replace(rules=tuple(kept))


def _with_effect(mechanism: Mechanism, new: Effect, gain: float) -> Mechanism:
    hot, rate = FIRST_TERMS["hot_effect"], FIRST_TERMS["switch_rate"]
    if mechanism.hot_effect > 2 * hot and gain >= SLIGHT:
        # So strong a hot state may have mimicked the term, and would be slow to let go.
        mechanism = mechanism._replace(hot_effect=hot, switch_rate=rate)
    return mechanism._replace(effects=(*mechanism.effects, new))


def _idle_groups(mechanism: Mechanism, machines: Machines) -> Iterator[Proposal]:
    """Where the strays are of one type or signal, their rules may only be faint.

    No scan shows that, as a machine without a rule has no residuals along it.
    """
    strays = [view for view, found in machines if _is_stray(found)]
    kinds = sorted({view.machine.kind for view in strays})
    for term in filter(attrgetter("scales_rule"), TERMS.values()):
        for setting in first_settings(term, kinds):
            effect = Effect(term.name, setting, (IDLE * mechanism.strength,))
            members = sum(values(term.columns(view, setting)[0])[-1] for view in strays)
            others = [each for each in mechanism.effects if each.name != effect.name]
            if members > MOST_STRAYS * len(strays):
                idle = partial(mechanism._replace, effects=(*others, effect))
                yield Proposal(("idle", effect.name), idle)


def _wandering(mechanism: Mechanism) -> Mechanism:
    spread = max(mechanism.offset_spread, FIRST_TERMS["offset_spread"])
    return mechanism._replace(offset_spread=spread, offset_memory=FIRST_MEMORY)


def _doubtful(mechanism: Mechanism) -> Iterator[Proposal]:
    """Without each part that the drawn paths have adapted to, and that the M-step so overrates."""
    if mechanism.offset_memory and mechanism.hot_effect:
        yield Proposal("no hot state", partial(mechanism._replace, hot_effect=0.0))
    for name in filter(mechanism.has, ("strength_spread", "level_after")):
        absent: dict[str, Any] = {name: CONSTANTS[name].absent}
        if abs(getattr(mechanism, name) - absent[name]) < NEARLY_ABSENT:
            yield Proposal(("no", name), partial(mechanism._replace, **absent))
    for effect in mechanism.effects if mechanism.strength_spread or mechanism.chain else ():
        if effect.declaration.scales_rule and abs(effect.size) < MIMICKED * mechanism.strength:
            others = tuple(each for each in mechanism.effects if each != effect)
            yield Proposal(("no", effect.name), partial(mechanism._replace, effects=others))


def _with_more_rules(
    mechanism: Mechanism, machines: Machines, sample: Sample, least_strength: float
) -> Mechanism | None:
    """Discover again, among the machines that are explained least."""
    fresh = rediscovered(mechanism.effects, [view for view, _ in machines], sample)
    known = dict(mechanism.rules)
    new = {rule: share for rule, share in fresh.rules if rule not in known and rule.lags}
    if not new or fresh.strength < least_strength:
        return None
    rules = tuple(RuleShare(*each) for each in (known | new).items())
    if fresh.strength > 1.5 * mechanism.strength:  # the old rules were shadows of the new
        return fresh._replace(offset_memory=mechanism.offset_memory)
    return mechanism._replace(rules=rules, size_tilt=mechanism.size_tilt or fresh.size_tilt)
