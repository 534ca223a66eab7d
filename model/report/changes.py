"""What a refit changed, against the stored parameters."""

from collections.abc import Iterator
from math import hypot
from typing import NamedTuple

from ..joint.win_rule import profiles
from ..mechanism import Mechanism
from ..methods import JOINT
from ..numerics import sigmoid
from ..params import Params
from .markup import Html, card, row, table, tag
from .rules import rule_shares
from .text import constant_name, constant_text, rule_name, rule_sentences
from .world import CONSTANTS, state_lines

CLEAR_MOVE = 3  # standard errors of the difference
ABSENT = "—"


class Change(NamedTuple):
    what: str
    stored: str
    refitted: str
    verdict: str = ""  # set if this is more than the noise between two fits
    detail: str = ""


def changes(stored: Params, used: Params) -> list[Change]:
    """Every difference that shows at the page's precision."""
    if stored.method != used.method:
        return [Change("Method", stored.method, used.method, "changed")]
    if used.method != JOINT:
        before, after = (" ".join(state_lines(params)) for params in (stored, used))
        found = [Change("State", before, after)]
    else:
        old, new = stored.state, used.state
        found = [*_rules(old, new), *_constants(stored, used), *_types(old, new)]
    return [change for change in found if change.stored != change.refitted]


def changes_card(stored: Params, used: Params) -> Html:
    """The clear changes in view, and the small ones folded away."""
    found = changes(stored, used)
    clear, small = [c for c in found if c.verdict], [c for c in found if not c.verdict]
    caption = "The stored parameters came from another kit, so they were fitted again. "
    if not clear:
        caption += "Nothing clearly changed." if used.method == JOINT else ""
    summary = tag("summary", f"Other differences ({len(small)})")
    return card(
        "What changed",
        caption,
        _table(clear) if clear else None,
        tag("details", summary, _table(small)) if small else None,
        wide=True,
    )


def _table(found: list[Change]) -> Html:
    rows = [
        row(
            [what, tag("small.detail", detail) if detail else None],
            stored,
            refitted,
            tag(f"span.badge.{verdict}", verdict) if verdict else None,
        )
        for what, stored, refitted, verdict, detail in found
    ]
    return table("changes", ["", "Stored", "Refitted", ""], rows)


def _rules(old: Mechanism, new: Mechanism) -> Iterator[Change]:
    before, after = (
        {r: f"{p:.0%} of machines" for r, p in rule_shares(m).items()} for m in (old, new)
    )
    for rule in after | before:
        change = _entry(rule_name(rule), before.get(rule), after.get(rule))
        yield change._replace(detail=rule_sentences(rule))


def _types(old: Mechanism, new: Mechanism) -> Iterator[Change]:
    def payouts(mechanism: Mechanism) -> dict[str, str]:
        return {
            kind: f"wins {sigmoid(profile.intercept):.0%}; {profile.big:.0%} of wins pay 2 or more"
            for (kind, regime), profile in profiles(mechanism).items()
            if not regime
        }

    before, after = payouts(old), payouts(new)
    return (_entry(f"Type {kind}", before.get(kind), after.get(kind)) for kind in after | before)


def _entry(what: str, before: str | None, after: str | None) -> Change:
    verdict = "new" if not before else "gone" if not after else ""
    return Change(what, before or ABSENT, after or ABSENT, verdict)


def _constants(stored: Params, used: Params) -> Iterator[Change]:
    for name in CONSTANTS:
        old, new = getattr(stored.state, name), getattr(used.state, name)
        if noise := hypot(_error(stored, name), _error(used, name)):
            moved = abs((new or 0) - (old or 0)) > CLEAR_MOVE * noise
        else:
            moved = name == "peer_lag" or bool(old) != bool(new)
        yield Change(constant_name(name), constant_text(old), constant_text(new), "moved" * moved)


def _error(params: Params, name: str) -> float:
    joint = params.findings and params.findings.joint
    return next((e.error or 0 for e in (joint.estimates if joint else ()) if e.name == name), 0)
