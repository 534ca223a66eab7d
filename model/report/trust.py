"""Can the forecasts be trusted? The verdict, what stands behind it, and the backtest."""

from collections.abc import Sequence

from ..diagnosis import BASELINE, Diagnosis
from ..findings import FITS, MISFIT, TOO_LITTLE_DATA
from ..methods.backtest import Losses
from ..methods.registry import JOINT
from ..words import counted
from .charts import meter
from .markup import Html, card, row, table, tag
from .text import capitalised

GRAVE = 6  # points at stake, a tenth of all, from which a misfit is more than a blemish
VERDICT_NAMES = {FITS: "Fits", MISFIT: "Misfit", TOO_LITTLE_DATA: "Too little data"}
CAVEATS = {
    MISFIT: "The model is a misfit here, so what follows is its own account, and may be wrong.",
    TOO_LITTLE_DATA: "These spins are too few to confirm what follows, and there may be more.",
}


def judged(diagnosis: Diagnosis) -> str:
    """What the verdict is on."""
    return "the model" if diagnosis.method == JOINT else f"the {diagnosis.method} method"


def verdict_lines(diagnosis: Diagnosis, doubts: Sequence[str]) -> Html:
    """For the top of the page."""
    spins, model = counted(diagnosis.spins, "spin"), judged(diagnosis)
    if diagnosis.verdict == MISFIT:
        cost = _cost(diagnosis.points)
        words = [f"The spins logged here contradict {model}. That costs {cost}. "]
        words.append(tag("a", "See what it misses", href="#findings"))
    elif diagnosis.verdict == FITS:
        words = [f"Tests on the spins logged here find no fault of note in {model}."]
    else:
        words = [f"With only {spins} logged here, a costly mistake could go unnoticed."]
    lines = [(diagnosis.verdict, VERDICT_NAMES[diagnosis.verdict], words)]
    lines += [("doubt", "Doubt", [f"{capitalised(doubt)}."]) for doubt in doubts]
    items = [tag(f"li.{kind}", tag("b", name), tag("p", text)) for kind, name, text in lines]
    return tag("ul.verdict", items, aria_label="Verdict")


def _cost(points: float) -> str:
    return f"about {points:.{0 if points >= 3 else 1}f} points in 60"


def caveat(diagnosis: Diagnosis) -> Html | None:
    """For the head of the section on the world."""
    text = CAVEATS.get(diagnosis.verdict)
    return tag("p.notice.wide", text) if text else None


def findings_section(diagnosis: Diagnosis) -> Html | None:
    if not diagnosis.findings:
        return None
    items, advised, widest = [], set(), max(diagnosis.points, GRAVE)
    for _, words, points, advice in diagnosis.findings:
        what = tag("b", capitalised(words)), None if advice in advised else tag("p", advice)
        cost = capitalised(_cost(points)), meter(points / widest)
        items.append(tag("li", tag("div", what), tag("div", cost)))
        advised.add(advice)
    about = "Patterns in its mistakes that chance does not explain, likeliest cause first. "
    about += "They are often sides of one fault, so their costs do not add up."
    header = tag("header", tag("h2", f"What {judged(diagnosis)} misses"), tag("p", about))
    return tag("section", header, tag("ul.card.findings", items), id="findings")


def backtest_card(backtest: Sequence[Losses]) -> Html | None:
    """The first of the backtest is the method in use."""
    if not backtest:
        return None
    rows = [
        row(
            each.method,
            [f"{each.log_loss:.3f}", tag("small", f" {each.expected_log_loss:.3f}")],
            [f"{each.brier_loss:.3f}", tag("small", f" {each.expected_brier_loss:.3f}")],
            marked=each is backtest[0],
        )
        for each in backtest
    ]
    caption = (
        f"{counted(backtest[0].spins, 'logged spin')}, each forecast from the ticks before it. "
        "Log loss is the mean surprise, in nats, and Brier loss the squared error: lower is "
        "better. A loss far above the small figure, which the method expected of itself, means "
        f"false confidence. The baseline, {BASELINE}, only counts recent payouts."
    )
    return card("Backtest", caption, table("backtest", ["Method", "Log loss", "Brier loss"], rows))
