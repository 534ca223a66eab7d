"""The rules that the fit found, and the evidence for them."""

from collections.abc import Sequence

from ..episode import MAX_LAG
from ..findings import PairEvidence, RuleEvidence
from ..mechanism import Mechanism
from ..rule import LAGS, Rule
from ..support.numerics import normalised
from .markup import Html, card, facts, join, legend, row, table, tag
from .text import counted, number, rule_name, rule_patterns, rule_sentences

RULES_IN_VIEW = 6
CLEAR_EVIDENCE = 200  # nats; less never gets the full colour, so noise stays pale
CELL = 32  # the width of one spin in a rule's diagram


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

    def centre(lag: int) -> int:
        return (MAX_LAG - lag) * CELL + CELL // 2

    def spin(lag: int, name: str, label: str) -> Html:
        box = tag("rect", x=centre(lag) - 13, y=46, width=26, height=26, rx=6)
        return tag(f"g.{name}", box, tag("text", label, x=centre(lag), y=59))

    def arc(lag: int) -> str:
        start, end, top = centre(lag), centre(0), 30 - 4 * lag
        return f"M{start} 46C{start} {top} {end} {top} {end} 46"

    return tag(
        "svg.diagram",
        tag("path", d="".join(map(arc, rule.lags))),
        [spin(lag, "used" if lag in rule.lags else "unused", str(lag)) for lag in LAGS],
        spin(0, "next", "?"),
        tag("text.under", "next", x=centre(0), y=84),
        tag("text.under", "size", x=centre(rule.size_lag), y=84) if rule.size_lag else None,
        viewBox=f"0 0 {(MAX_LAG + 1) * CELL} 92",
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
        return tag(name, _compact(evidence[lags]), style=f"--heat:{heat:.0%}")

    header = ["", *map(str, LAGS[1:])]
    rows = [row(str(near), *[cell((near, far)) for far in LAGS[1:]]) for near in LAGS[:-1]]
    return card(
        "Evidence for each lag pair",
        "In nats: how much better “some machines follow this pair” explains the spins than "
        "“no rule at all”. A real rule lends some evidence to other pairs too.",
        tag("p.x-label", "Farther lag"),
        tag("div.beside", tag("p.side-label", "Nearer lag"), table("map", header, rows)),
        legend(ramp=f"0 to {top:,.0f} nats", kept="Kept as a rule"),
    )


def _compact(nats: float) -> str:
    return f"{number(nats / 1000, '.1f')}k" if abs(nats) >= 1000 else number(nats, ".0f")
