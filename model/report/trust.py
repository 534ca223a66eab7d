"""Can the forecasts be trusted? The verdict, what stands behind it, and the backtest."""

from collections.abc import Sequence

from ..diagnosis import Diagnosis
from ..findings import FITS, MISFIT, TOO_LITTLE_DATA, Finding
from ..methods.backtest import Losses
from ..methods.registry import JOINT
from .charts import meter
from .markup import Html, card, row, table, tag
from .text import capitalised, counted

GRAVE = 6  # points at stake, a tenth of all, from which a misfit is more than a blemish
VERDICT_NAMES = {FITS: "Fits", MISFIT: "Misfit", TOO_LITTLE_DATA: "Too little data"}
CAVEATS = {
    MISFIT: "The model is a misfit here, so what follows is its own account, and may be wrong.",
    TOO_LITTLE_DATA: "These spins are too few to confirm what follows, and there may be more.",
}


def stake(findings: Sequence[Finding]) -> float:
    """Findings are often sides of one fault, so their points do not add up."""
    return max((finding.points for finding in findings), default=0.0)


def verdict_lines(diagnosis: Diagnosis, doubts: Sequence[str]) -> Html:
    """For the top of the page."""
    spins = counted(diagnosis.spins, "spin")
    model = "the model" if diagnosis.method == JOINT else f"the {diagnosis.method} method"
    if diagnosis.verdict == MISFIT:
        cost = _cost(diagnosis.findings)
        words = [f"The spins logged here contradict {model}. That costs {cost}. "]
        words.append(tag("a", "See what it misses", href="#findings"))
    elif diagnosis.verdict == FITS:
        words = [f"Tests on the {spins} logged here find no fault of note in {model}."]
    else:
        words = [f"With only {spins} logged here, a costly mistake could go unnoticed."]
    lines = [(diagnosis.verdict, VERDICT_NAMES[diagnosis.verdict], words)]
    lines += [("doubt", "Doubt", [f"{capitalised(doubt)}."]) for doubt in doubts]
    items = [tag(f"li.{kind}", tag("b", name), tag("p", text)) for kind, name, text in lines]
    return tag("ul.verdict", items, aria_label="Verdict")


def _cost(findings: Sequence[Finding]) -> str:
    points = stake(findings)
    return f"about {points:.{0 if points >= 3 else 1}f} points in 60"


def caveat(diagnosis: Diagnosis) -> Html | None:
    """For the head of the section on the world."""
    text = CAVEATS.get(diagnosis.verdict)
    return tag("p.notice.wide", text) if text else None


def findings_section(findings: Sequence[Finding]) -> Html | None:
    if not findings:
        return None
    widest = max(stake(findings), GRAVE)
    items = [
        tag(
            "li",
            tag("div", tag("b", capitalised(each.words)), tag("p", each.advice)),
            tag("div", capitalised(_cost([each])), meter(each.points / widest)),
        )
        for each in findings
    ]
    about = "Patterns in the model's mistakes that chance does not explain, likeliest cause first. "
    about += "They are often sides of one fault, so their costs do not add up."
    header = tag("header", tag("h2", "What the model misses"), tag("p", about))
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
        "false confidence. The last method is a baseline that only counts recent payouts."
    )
    return card("Backtest", caption, table("backtest", ["Method", "Log loss", "Brier loss"], rows))
