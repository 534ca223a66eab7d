"""The rules that the fit found, and the evidence for them."""

from collections.abc import Sequence
from itertools import accumulate

from ..findings import PairEvidence, RuleEvidence
from ..mechanism import Mechanism
from ..rule import Rule
from ..support.numerics import normalised
from ..words import counted
from .markup import Html, card, facts, join, legend, row, table, tag
from .text import number, rule_name, rule_patterns, rule_sentences

RULES_IN_VIEW = 6
CLEAR_EVIDENCE = 200  # nats; less never gets the full colour, so noise stays pale
CELL = 32  # the width of one spin in a rule's diagram
SPINS_DRAWN = 8  # at that width; where a rule reaches further, the spins that it skips are narrower


def rule_shares(mechanism: Mechanism) -> dict[Rule, float]:
    """The share of machines that follow each rule, without those that follow none."""
    shares = normalised([share for _, share in mechanism.rules])
    return {rule: p for (rule, _), p in zip(mechanism.rules, shares, strict=True) if rule.lags}


def rule_cards(mechanism: Mechanism, found: Sequence[RuleEvidence]) -> Html:
    evidence = {each.rule: each.evidence for each in found}
    cards = [_rule_card(r, share, evidence.get(r)) for r, share in rule_shares(mechanism).items()]
    if not cards:
        caption = "No pattern in a machine's own earlier wins helps to forecast its next one."
        return card("No rule", caption, wide=True)
    return tag("div.wide", rule_grid(cards))


def rule_grid(items: Sequence[Html]) -> Html:
    """An item for each rule. Past the first few, they are folded away."""
    shown, rest = items[:RULES_IN_VIEW], items[RULES_IN_VIEW:]
    summary = tag("summary", counted(len(rest), "more rule"))
    more = tag("details", summary, tag("div.rules", rest)) if rest else None
    return join([tag("div.rules", shown), more])


def _rule_card(rule: Rule, share: float, evidence: float | None) -> Html:
    figures = [("Share of machines", f"{share:.0%}")]
    if evidence is not None:
        figures.append(("Evidence", f"{number(evidence, ',.0f')} nats"))
    return tag(
        "article.card.rule",
        tag("h3", rule_name(rule)),
        diagram(rule),
        tag("p", rule_sentences(rule)),
        _truth_table(rule),
        facts("pairs", figures),
    )


def diagram(rule: Rule) -> Html:
    """The last spins in a row, with an arc from each that matters to the next."""
    lags = range(max(rule.reach, SPINS_DRAWN), -1, -1)
    named, whole = {0, *rule.inputs}, (SPINS_DRAWN + 1) * CELL
    skipped = (whole - CELL * len(named)) // (len(lags) - len(named))
    widths = {lag: CELL if lag in named else skipped for lag in lags}
    ends = zip(lags, accumulate(widths.values()), strict=True)
    centres = {lag: end - widths[lag] // 2 for lag, end in ends}

    def spin(lag: int) -> Html:
        name = "used" if lag in rule.lags else "unused" if lag else "next"
        width, x = widths[lag] * 13 // 16, centres[lag]
        box = tag("rect", x=x - width // 2, y=46, width=width, height=26, rx=6)
        label = tag("text", str(lag or "?"), x=x, y=59) if widths[lag] > CELL / 2 else None
        return tag(f"g.{name}", box, label)

    def arc(lag: int) -> str:
        start, end = centres[lag], centres[0]
        top = 30 - (end - start) // 8
        return f"M{start} 46C{start} {top} {end} {top} {end} 46"

    return tag(
        "svg.diagram",
        tag("path", d="".join(map(arc, rule.lags))),
        map(spin, lags),
        tag("text.under", "next", x=centres[0], y=84),
        tag("text.under", "size", x=centres[rule.size_lag], y=84) if rule.size_lag else None,
        viewBox=f"0 0 {whole} 92",
        aria_hidden="true",
    )


def _truth_table(rule: Rule) -> Html:
    def chips(pattern: str) -> Html:
        return tag("span.chips", [tag(f"i.{letter}", letter) for letter in pattern])

    values = rule_patterns(rule).items()
    return facts("cells", [(chips(pattern), number(x, "+.0f")) for pattern, x in values])


def pair_map(pairs: Sequence[PairEvidence], rules: Sequence[RuleEvidence]) -> Html:
    """A heat map of every pair's evidence. It is a table, so it reads without its colours."""
    evidence = {pair.lags: pair.evidence for pair in pairs}
    top = max(CLEAR_EVIDENCE, *evidence.values())
    kept = {each.rule.lags for each in rules}

    def cell(lags: tuple[int, int]) -> Html | None:
        if lags not in evidence:
            return None
        heat = max(evidence[lags], 0) / top
        name = "span.heat" + ".dark" * (heat > 0.6) + ".kept" * (lags in kept)
        # A rule's evidence is measured against the other rules, and stands on its own card.
        text = "✓" if lags in kept else _compact(evidence[lags])
        return tag(name, text, style=f"--heat:{heat:.0%}")

    nearer, farther = (sorted(set(side)) for side in zip(*evidence, strict=True))
    header = ["", *map(str, farther)]
    rows = [row(str(near), *[cell((near, far)) for far in farther]) for near in nearer]
    return card(
        "Evidence for each lag pair",
        "In nats: how much better “some machines follow this pair” explains the spins than "
        "“no rule at all”. A real rule lends some evidence to other pairs too."
        + " Rules of other lags than these are not on the map."
        * bool(kept - {(), *evidence}),
        tag("p.x-label", "Farther lag"),
        tag("div.beside", tag("p.side-label", "Nearer lag"), table("map", header, rows)),
        legend(ramp="Weak to strong", kept="✓ Kept as a rule"),
    )


def _compact(nats: float) -> str:
    return f"{number(nats / 1000, '.1f')}k" if abs(nats) >= 1000 else number(nats, ".0f")
