"""The section on the world: what the method in use has learnt."""

from collections.abc import Sequence

from ..episode import PAYOUTS, Episode, Forecast
from ..findings import Estimate
from ..inference.win_rule import profiles
from ..mechanism import Mechanism
from ..methods import baselines
from ..methods.registry import JOINT, method
from ..params import Params
from ..support.numerics import normalised, sigmoid
from .charts import axis, interval, ruler
from .fitting import comparison_card, trace_card
from .markup import Content, Html, card, facts, join, legend, row, table, tag
from .rules import pair_map, rule_cards
from .text import constant_name, constant_text, number

SYMBOLS = {  # the constants that are in log-odds, and so share an axis
    "strength": "K",
    "size_tilt": "τ",
    "signal_effect": "β",
    "hot_effect": "δ",
    "peer_effect": "λ",
    "offset_spread": "σ",
}
CONSTANTS = [name for name in Mechanism._fields if name not in ("payout_weights", "rules")]


def world_cards(params: Params, episodes: Sequence[Episode]) -> Html:
    """Every figure that these parameters have the data for."""
    findings = params.findings
    joint = findings.joint if findings else None
    pairs = pair_map(joint.pairs, joint.rules) if joint and joint.pairs else None
    if params.method == JOINT:
        estimates = {each.name: each for each in (joint.estimates if joint else ())}
        cards = [
            rule_cards(params.state, joint.rules if joint else ()),
            _equation_card(params.state),
            pairs,
            _effects_card(params.state, estimates),
            _profiles_card(params.state),
            _dynamics_card(params.state, estimates),
        ]
    else:
        lines = [tag("li", line) for line in method(params.method).describe(params.state)]
        learnt = card("What the method learnt", "Its state, in words.", tag("ul.lines", lines))
        cards = [learnt, _frequencies_card(episodes), pairs]
    standings = findings.comparison if findings else ()
    comparison = comparison_card(standings, params.method) if standings else None
    return join([cards, trace_card(joint) if joint else None, comparison])


def _equation_card(m: Mechanism) -> Html:
    peers = f"the share of the episode's other machines that won at lag {m.peer_lag}"
    terms = [
        (m.strength, "rule", "the ±1 of the machine's own rule, times its sign"),
        (m.signal_effect, "signal", "−1, 0 or +1, a label that comes with the machine"),
        (m.hot_effect, "hot", "+1 or −1: a hot or cold spell, shared by the machines"),
        (m.peer_effect, "(peers − ½)", peers),
    ]
    parts: list[tuple[Content, str]] = [("base", "set by the machine's payout profile, below")]
    for value, name, meaning in terms:
        if value:
            size = tag("b", number(abs(value)))
            parts.append((["− " if value < 0 else "+ ", size, f" {name}"], meaning))
    if m.offset_spread:
        parts.append(("+ offset", f"the machine's own luck, with spread {m.offset_spread:.2f}"))
    caption = "These terms add up to its log-odds: 0 is an even chance, +2 is 88% and −2 is 12%."
    return card("The chance of a win", caption, facts("equation", parts), wide=True)


def _effects_card(mechanism: Mechanism, estimates: dict[str, Estimate]) -> Html:
    effects = [(name, getattr(mechanism, name), _margin(estimates, name)) for name in SYMBOLS]
    scale = axis("Log-odds", [v + side * margin for _, v, margin in effects for side in (-1, 1)])
    rows = [
        row(
            [constant_name(name), " ", tag("var", SYMBOLS[name])],
            [number(value), tag("small", f" ± {margin:.2f}") if margin else None]
            if value
            else tag("small", "absent"),
            interval(scale, value, margin),
        )
        for name, value, margin in effects
    ]
    caption = "How far each term moves the log-odds"
    caption += ", ± two standard errors." if estimates else ". These parameters hold no errors."
    return card("Fitted effects", caption, table("effects", ["", "Estimate", ruler(scale)], rows))


def idle_constants(mechanism: Mechanism) -> set[str]:
    """Those that describe something absent, so that their values mean nothing."""
    may_flip = any(mechanism.changes[1:] + mechanism.short_changes[1:])
    matters = {
        "switch_rate": mechanism.hot_effect,
        "peer_lag": mechanism.peer_effect,
        "ramp": may_flip,
        "flip_range": may_flip,
    }
    return {name for name, present in matters.items() if not present}


def _dynamics_card(mechanism: Mechanism, estimates: dict[str, Estimate]) -> Html:
    hidden = {*SYMBOLS, *idle_constants(mechanism)}
    pairs = [
        (
            constant_name(name),
            [
                constant_text(getattr(mechanism, name)),
                tag("small", f" ± {margin:.2g}") if (margin := _margin(estimates, name)) else None,
            ],
        )
        for name in CONSTANTS
        if name not in hidden and getattr(mechanism, name) is not None
    ]
    caption = (
        "A rule can flip, so that what won now loses: for all machines at once (a shared change), "
        "or for each in its own time, over a ramp of ticks (a drift). A short history has gaps."
    )
    return card("How things change", caption, facts("list", pairs))


def _margin(estimates: dict[str, Estimate], name: str) -> float:
    return 2 * (estimates[name].error or 0) if name in estimates else 0


def _profiles_card(mechanism: Mechanism) -> Html:
    regimes = {-1: "small regime", 1: "big regime"} if mechanism.size_tilt else {0: ""}
    rows = [
        _payout_row(kind, regimes[regime], sigmoid(profile.intercept), profile.sizes)
        for (kind, regime), profile in profiles(mechanism).items()
        if regime in regimes
    ]
    caption = "How often each type wins when every other term is 0, and what a win then pays."
    if mechanism.size_tilt:
        caption += " An earlier payout, marked “size” on the rule, sets a small or big regime."
    return _payout_card("Payout profiles", caption, rows)


def _frequencies_card(episodes: Sequence[Episode]) -> Html:
    rows = []
    for kind, by_signal in baselines.fit(episodes).counts.items():
        losses, *wins = map(sum, zip(*by_signal, strict=True))
        sizes = tuple(normalised(wins)) if any(wins) else ()
        rows.append(_payout_row(kind, "", sum(wins) / max(losses + sum(wins), 1), sizes))
    caption = "How often each type won in this split's histories, and what a win paid."
    return _payout_card("Payouts seen", caption, rows)


def _payout_card(title: str, caption: str, rows: list[Html]) -> Html:
    key = legend(**{f"pays-{payout}": f"Pays {payout}" for payout in PAYOUTS[1:]})
    return card(title, caption, table("payouts", ["Type", "Wins", "Share of wins"], rows), key)


def _payout_row(kind: str, regime: str, win: float, sizes: Forecast) -> Html:
    def part(payout: int, share: float) -> Html:
        label, title = tag("span", f"{share:.0%}"), f"Pays {payout}: {share:.1%}"
        return tag(f"i.pays-{payout}", label, style=f"width:{share:.2%}", title=title)

    parts = map(part, PAYOUTS[1:], sizes)
    return row([kind, " ", tag("small", regime)], f"{win:.0%}", tag("div.stack", parts))
