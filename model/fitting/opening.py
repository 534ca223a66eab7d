"""Where the search begins: with the rules, unless they may be mere shadows.

A strong term, or a rule that reaches further than was tried, shows up in discovery as rules of one
lag or as lopsided tables. EM would be slow among those, and might never leave them.
"""

from collections.abc import Sequence
from math import fsum

from ..fast.bayes_factors import Thinned
from ..mechanism import Effect, Mechanism, payout_weights
from ..rule import MAX_REACH, Rule, parity
from ..win_rule import View, views
from .discovery import Discovery, discover
from .em import Sample, hard_em
from .scans import scan
from .start import first_mechanism

WIDE_MACHINES = 100  # for the search to lag 16, which tries eight times as many parities
STRONG = 2.0  # nats a machine; a term with less cannot outbid even a faint rule
WIDE_OFFSETS = 1.0  # a spread that leaves room for what the rules do to win rates
MOST_STRONG = 3  # terms; the search finds any others


def may_be_shadow(rule: Rule) -> bool:
    """Terms and streaks do not look like a parity of several lags."""
    return len(rule.lags) == 1 or bool(rule.lags and rule.table != parity(*rule.lags).table)


def opening(discovery: Discovery, pilot: Sample) -> Mechanism:
    if not any(map(may_be_shadow, discovery.rules.weights)):
        return first_mechanism(pilot.rates, discovery)
    seen = [view for episode in pilot.episodes for view in views(episode)]
    return rediscovered(_strong_terms(pilot, STRONG * len(seen)), seen, pilot)


def _strong_terms(pilot: Sample, least: float) -> tuple[Effect, ...]:
    """Fitted without rules, whose signs cancel, or a hot state, which would mimic them."""
    weights = {kind: payout_weights(*rates) for kind, rates in pilot.rates.items()}
    mechanism = Mechanism(weights, offset_spread=WIDE_OFFSETS)
    rough = pilot._replace(tolerance=least / 4)
    run = hard_em(mechanism, rough)
    for _ in range(MOST_STRONG):
        names = [effect.name for effect in run.result.effects]
        found = [
            effect
            for effect, _, _, gain in scan(pilot.episodes, run.best.statistics, pilot.workers)
            if isinstance(effect, Effect) and effect.declaration.is_plain and gain > least
        ]
        if not found or found[0].name in names:
            break
        run = hard_em(run.result._replace(effects=(*run.result.effects, found[0])), rough)
    return run.result.effects


def rediscovered(effects: Sequence[Effect], machines: Sequence[View], sample: Sample) -> Mechanism:
    """A fresh start with these effects, and the rules that show, to lag 16, without their pull."""
    seen, thinned = machines[:WIDE_MACHINES], []
    for view in seen:
        terms = [effect.logits(view) for effect in effects if effect.declaration.is_plain]
        logits = map(fsum, zip([0.0] * view.cutoff, *terms, strict=False))
        thinned.append(Thinned.against(view.machine.spins, logits))
    discovery = discover([view.machine for view in seen], sample.workers, MAX_REACH, thinned)
    fresh, names = first_mechanism(sample.rates, discovery), [effect.name for effect in effects]
    return fresh._replace(effects=(*[e for e in fresh.effects if e.name not in names], *effects))
