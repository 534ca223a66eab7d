"""The section on the world: what the method in use has learnt."""

from collections.abc import Sequence

from ..episode import PAYOUTS, Episode, Forecast
from ..mechanism import Mechanism
from ..methods import baselines
from ..methods.registry import JOINT, method
from ..params import Params
from ..support.numerics import normalised, sigmoid
from ..words import changes_in_words
from .chain import chain_card
from .charts import axis, interval, ruler
from .constants import ShownConstant, fitted_values
from .equation import equation_card
from .fitting import comparison_card, trace_card
from .markup import Html, card, facts, join, legend, row, table, tag
from .rules import pair_map, rule_cards
from .text import capitalised


def world_cards(params: Params, episodes: Sequence[Episode]) -> Html:
    """Every figure that these parameters have the data for."""
    findings = params.findings
    joint = findings.joint if findings else None
    pairs = pair_map(joint.pairs, joint.rules) if joint and joint.pairs else None
    if params.method == JOINT:
        values = fitted_values(params)
        cards = [
            rule_cards(params.state, joint.rules if joint else ()),
            equation_card(params.state),
            pairs,
            _effects_card([each for each in values if each.is_log_odds]),
            _profiles_card(params.state),
            _dynamics_card(params.state, [each for each in values if not each.is_log_odds]),
            params.state.chain and chain_card(params.state.chain, params.state.strength),
        ]
    else:
        state = method(params.method).describe(params.state)
        aside = "Another method makes the forecasts, so none of this enters them."
        cards = [
            _words_card("What the method learnt", "Its state, in words.", state),
            _words_card("What the joint model found", aside, joint.words if joint else ()),
            _frequencies_card(episodes),
            pairs,
        ]
    standings = findings.comparison if findings else ()
    comparison = comparison_card(standings, params.method) if standings else None
    return join([cards, trace_card(joint) if joint else None, comparison])


def _words_card(title: str, caption: str, lines: Sequence[str]) -> Html | None:
    return card(title, caption, _lines(lines)) if lines else None


def _lines(lines: Sequence[str]) -> Html:
    return tag("ul.lines", [tag("li", line) for line in lines])


def _effects_card(effects: list[ShownConstant]) -> Html:
    ends = [each.value + side * each.error for each in effects for side in (-2, 2)]
    scale = axis("Log-odds", ends)
    rows = [
        row(
            [each.words, " ", tag("var", each.symbol)],
            _with_margin(each, ".2f") if each.value else tag("small", each.text),
            interval(scale, each.value, 2 * each.error),
        )
        for each in effects
    ]
    caption = "How far each term moves the log-odds"
    caption += ", ± two standard errors" * any(each.error for each in effects)
    table_ = table("effects", ["", "Estimate", ruler(scale)], rows)
    return card("Fitted effects", f"{caption}.{_on_bounds(effects)}", table_)


def _dynamics_card(mechanism: Mechanism, values: list[ShownConstant]) -> Html | None:
    shown = [each for each in values if each.value]
    caption = (
        "A change comes to all machines at once (a shared change), or to each in its own time over "
        "a ramp of ticks (a drift). A rule's level starts at 1, and at −1 what won now loses. "
    ) * (bool(mechanism.strength) and not mechanism.chain)
    caption += f"A short history has gaps.{_on_bounds(shown)}"
    ways = [tag("b", capitalised(way)) for way in changes_in_words(mechanism)]
    pairs = facts("list", [(each.words, _with_margin(each, ".2g")) for each in shown])
    return card("How things change", caption, _lines(ways), pairs) if shown else None


def _with_margin(fitted: ShownConstant, spec: str) -> list[str]:
    margin = 2 * fitted.error
    text = f" ± {margin:{spec if margin < 10 else ',.0f'}}"
    return [fitted.text, tag("small", text) if margin else ""]


def _on_bounds(values: list[ShownConstant]) -> str:
    note = " “Or beyond” marks no estimate, but the bound at which the fit stopped."
    return note * any(each.at_bound and each.value for each in values)


def _profiles_card(mechanism: Mechanism) -> Html:
    regimes = {-1: "small regime", 1: "big regime"} if mechanism.size_tilt else {0: ""}
    rows = []
    for kind in mechanism.payout_weights:
        for regime, name in regimes.items():
            intercept, sizes, _ = mechanism.profile(kind, regime)
            rows.append(_payout_row(kind, name, sigmoid(intercept), sizes))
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
