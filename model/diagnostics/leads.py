"""What a fit itself would look at, in words: its scan's leads, and the pull on its constants."""

from collections.abc import Iterator, Sequence

from ..fitting.leads import Lead, Return
from ..fitting.m_step import STRIDE
from ..fitting.newton import Derivatives
from ..mechanism import Effect, Mechanism
from ..rule import Lags
from ..win_rule import CONSTANTS, Search, Term
from .clue import PRECISE, REFIT, SIGNIFICANT, VAGUE, Clue

HIDDEN_CONSTANTS = ("hot_effect", "switch_rate", "offset_spread", "offset_memory", "ramp")
NAMED_RULES = 3  # as many as a round of the contest has


def lead_clues(mechanism: Mechanism, leads: Sequence[Lead], spins: int) -> Iterator[Clue]:
    """The leads must be in the scan's order, the most to gain first."""
    known, new = {rule.lags for rule, _ in mechanism.rules}, []
    for lead in leads:
        if not (lead.is_significant and lead.evidence > SIGNIFICANT):
            continue
        nats = lead.evidence, lead.gain / spins
        match lead.subject:
            case Effect() as effect:
                yield Clue(
                    _check(effect.declaration),
                    _effect_words(mechanism, effect),
                    REFIT,
                    *nats,
                    PRECISE,
                )
            case Return(ticks):
                words = f"a rule's strength shifts again, about {ticks} ticks after it changes"
                yield Clue("changes", words, REFIT, *nats)
            case ():
                yield Clue("time", "the machines' win rates wander over time", REFIT, *nats)
            case tuple(lags) if lags not in known:
                new.append((lags_in_words(lags), *nats))
            case tuple(lags):
                rule = f"the rule on lags {lags_in_words(lags)}"
                words = f"rules change in mid-history: machines flip, drop or take up {rule}"
                yield Clue("changes", words, REFIT, *nats, PRECISE)
            case _:
                words = (
                    "rules change their strength or flip their sign in ways that the model lacks"
                )
                yield Clue("changes", words, REFIT, *nats, VAGUE)
    if new:
        _, evidence, top = new[0]
        named = ", ".join(name for name, _, gain in new[:NAMED_RULES] if gain > top / 2)
        words = f"some machines' wins follow the lags {named}, for which the model has no rule"
        yield Clue("rules", words, REFIT, evidence, top)


def _check(term: Term) -> str:
    return "strength" if term.scales_rule else "time" if term.settings is Search.PERIODS else "wins"


def _effect_words(mechanism: Mechanism, effect: Effect) -> str:
    if effect.name in [each.name for each in mechanism.effects]:
        return f"the model has the wrong weight on {effect.words}"
    if effect.declaration.scales_rule:
        return f"the model lacks {effect.words} (about {effect.size:+.1f})"
    return f"a machine's wins follow {effect.words}, which the model lacks"


def lags_in_words(lags: Lags) -> str:
    return f"({','.join(map(str, lags))})"


def constant_clues(derivatives: Derivatives, spins: int) -> Iterator[Clue]:
    """A score test of each constant that no residual shows directly."""
    for name in HIDDEN_CONSTANTS:
        if score := derivatives.score.get(name):
            # Far from its peak, the evidence may bend either way.
            information = max(derivatives.information[name][name], abs(score) / STRIDE)
            nats, noun = score**2 / information / 2, CONSTANTS[name].words.partition(",")[0]
            words = f"the {noun} is {'higher' if score > 0 else 'lower'} than the model's"
            yield Clue("constants", words, REFIT, nats, nats / spins, PRECISE)
