"""What a refit changed, against the stored parameters."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import hypot, isclose, log, sqrt
from typing import NamedTuple

from ..episode import Forecast
from ..mechanism import Mechanism
from ..methods.registry import JOINT, method
from ..params import Params
from ..rule import Rule
from ..support.numerics import normalised
from ..words import changes_in_words, counted, rule_in_words
from .constants import ShownConstant, fitted_values
from .markup import Html, card, row, table, tag
from .rules import diagram, rule_grid, rule_shares
from .text import capitalised

# In standard errors of the difference. Each error takes the other constants as known, so it runs
# small, and a dozen are compared: at 3, a constant that has not moved is flagged too often.
CLEAR_MOVE = 4
CLEAR_PART = 0.3  # of the larger value, without errors; refits of a ramp of 16 give 15 to 19
CLEAR_SHIFT = 0.1  # for shares, which have no standard error
SAME_SETTING = 0.02  # two fits of one period differ by far less than this part of it
TIME_SCALES = ("switch_rate", "offset_memory", "ramp")  # their errors grow with their values


class Change(NamedTuple):
    what: str
    stored: str
    refitted: str
    clear: bool  # whether this is more than the noise between two fits


def novel_rules(params: Params, other: Params) -> list[Rule]:
    """The rules that the joint model has in `params` but not in `other`, with either sign."""
    if not params.method == other.method == JOINT:
        return []
    known = {rule.canonical() for rule in rule_shares(other.state)}
    return [r for r in rule_shares(params.state) if r.canonical() not in known]


def novel_effects(params: Params, other: Params) -> list[ShownConstant]:
    """The same for its effects."""
    if not params.method == other.method == JOINT:
        return []
    known = fitted_values(other)
    effects = [each for each in fitted_values(params) if each.effect]
    return [new for new in effects if not any(_is_same(old, new) for old in known)]


def changes(stored: Params, used: Params) -> list[Change]:
    """Every difference that shows at the page's precision, but for the novel rules."""
    if stored.method != used.method:
        return [Change("Method", stored.method, used.method, True)]
    if used.method != JOINT:
        before, after = (" ".join(method(p.method).describe(p.state)) for p in (stored, used))
        found = [Change("State", before, after, False)]
    else:
        noise = _share_noise(stored, used)
        found = [*_constants(stored, used, noise), _ways(stored.state, used.state)]
        found += [*_shares(stored.state, used.state, noise), *_types(stored.state, used.state)]
    return [change for change in found if change.stored != change.refitted]


def changes_card(stored: Params, used: Params) -> Html:
    """The clear changes in view, and the others folded away."""
    gone, new, found = novel_rules(stored, used), novel_rules(used, stored), changes(stored, used)
    clear, others = [c for c in found if c.clear], [c for c in found if not c.clear]
    caption = "What was learnt from this data, against the parameters stored from an earlier fit."
    if stored.method == used.method == JOINT:
        caption += " The rules are unchanged." * (not gone and not new)
        caption += " No constant clearly moved." * (not clear)
    summary = tag("summary", counted(len(others), "other difference"))
    return card(
        "What changed",
        caption,
        [_rule_strip(verdict, rules) for verdict, rules in (("gone", gone), ("new", new)) if rules],
        _table(clear) if clear else None,
        tag("details", summary, _table(others)) if others else None,
        wide=True,
    )


def _rule_strip(verdict: str, rules: list[Rule]) -> Html:
    items = [tag("div", diagram(r), tag("small", capitalised(rule_in_words(r)))) for r in rules]
    return tag(
        f"div.strip.{verdict}", tag("h4", capitalised(verdict)), tag("div", rule_grid(items))
    )


def _table(found: list[Change]) -> Html:
    rows = [row(what, stored, refitted) for what, stored, refitted, _ in found]
    return table("changes", ["", "Stored", "Refitted"], rows)


def _share_noise(*fits: Params) -> float:
    """Two standard errors of a share of n episodes are at most 1/√n."""
    episodes = [max(fit.findings.episodes, 1) for fit in fits if fit.findings]
    return max([CLEAR_SHIFT, *[1 / sqrt(count) for count in episodes]])


def _constants(stored: Params, used: Params, noise: float) -> Iterator[Change]:
    """A constant that is idle in either is left out. An effect that one lacks is absent there."""
    for old, new in product(fitted_values(stored), fitted_values(used)):
        if _is_same(old, new):
            yield Change(new.words, old.text, new.text, _moved(old, new, noise))
    yield from (Change(new.words, "absent", new.text, True) for new in novel_effects(used, stored))
    yield from (Change(old.words, old.text, "absent", True) for old in novel_effects(stored, used))


def _is_same(old: ShownConstant, new: ShownConstant) -> bool:
    match old.effect, new.effect:
        case (term, float(then) | int(then), _), (other, float(now) | int(now), _) if term == other:
            return isclose(then, now, rel_tol=SAME_SETTING)
    return old.name == new.name


def _moved(before: ShownConstant, after: ShownConstant, noise: float) -> bool:
    if isinstance(before.value, dict):
        return any(abs(p - after.value.get(name, p)) > noise for name, p in before.value.items())
    if isinstance(before.value, tuple):
        return _shifted(before.value, after.value, noise)
    old, new = before.value or 0, after.value or 0
    if not (before.error or after.error):
        return bool(abs(new - old) > CLEAR_PART * max(abs(old), abs(new)))
    if after.name in TIME_SCALES:
        if not (old and new):
            return True
        return abs(log(new / old)) > CLEAR_MOVE * hypot(before.error / old, after.error / new)
    return bool(abs(new - old) > CLEAR_MOVE * hypot(before.error, after.error))


def _ways(old: Mechanism, new: Mechanism) -> Change:
    """Only gaining or losing the chain or a return is clear: a flip's level is a constant."""
    then, now = (capitalised("; ".join(changes_in_words(each))) or "Nothing" for each in (old, new))
    before, after = ((bool(each.chain), bool(each.return_after)) for each in (old, new))
    return Change("What a change does", then, now, before != after)


def _shares(old: Mechanism, new: Mechanism, noise: float) -> Iterator[Change]:
    before = rule_shares(old)
    for rule, now in rule_shares(new).items():
        if then := before.get(rule):
            what = f"Share of machines with {rule_in_words(rule)}"
            yield Change(what, f"{then:.0%}", f"{now:.0%}", abs(now - then) > noise)


def _types(old: Mechanism, new: Mechanism) -> Iterator[Change]:
    def text(weights: Forecast) -> str:
        return " · ".join(f"{share:.1%}" for share in normalised(weights)) or "absent"

    for kind in new.payout_weights | old.payout_weights:
        then, now = (mechanism.payout_weights.get(kind, ()) for mechanism in (old, new))
        clear = not (then and now) or _shifted(normalised(then), normalised(now), CLEAR_SHIFT)
        yield Change(f"Payout weights of {kind}", text(then), text(now), clear)


def _shifted(old: Sequence[float], new: Sequence[float], noise: float) -> bool:
    return any(abs(a - b) > noise for a, b in zip(old, new, strict=True))
