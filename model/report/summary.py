"""The top of the page: the finding in a sentence, and a few figures."""

from collections.abc import Sequence

from ..contest.score import Score
from ..methods import JOINT
from ..params import Params
from .episodes import Data
from .markup import Html, facts, tag
from .rules import rule_shares
from .text import counted

NUMBER_WORDS = ("No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def headline(params: Params) -> str:
    if params.method != JOINT:
        return f"The next spin, as {params.method} sees it."
    count = len(rule_shares(params.state))
    amount = NUMBER_WORDS[count] if count < len(NUMBER_WORDS) else count
    return f"{amount} hidden {'rules drive' if count > 1 else 'rule drives'} these machines."


def lede(params: Params, machines: int) -> str:
    forecasts = f"This page takes apart the forecasts of the next payout for {counted(machines, 'machine')}."
    if not (findings := params.findings):
        return forecasts
    spins, episodes = counted(findings.spins, "spin"), counted(findings.episodes, "episode")
    return f"The parameters were learnt from {spins} in {episodes}. {forecasts}"


def key_figures(episodes: Sequence[Data], result: Score | None) -> Html:
    figures: list[tuple[str, str, str]] = []
    if result:
        figures += [
            ("Points", f"{result.technical_points:.2f}", f" of {result.max_points:g}"),
            ("Error, against the reference's", f"{result.mean_loss_ratio:.1%}", ""),
        ]
    if called := [(likeliest(e), e.get("condition")) for e in episodes if "conditions" in e]:
        # A short history is no kind of change: its machines are stable.
        right = sum(
            ours == true or (ours, true) == ("stable", "short_history") for ours, true in called
        )
        flipped = sum(ours != "stable" for ours, _ in called)
        label, count = (
            ("Conditions recognised", right) if result else ("Episodes that flip", flipped)
        )
        figures.append((label, f"{count:,}", f" of {len(episodes):,}"))
    else:
        figures.append(("Episodes", f"{len(episodes):,}", ""))
    figures.append(("Spins read", f"{sum(episode['seen'] for episode in episodes):,}", ""))
    return facts(
        "figures", [(label, [value, tag("small", unit)]) for label, value, unit in figures]
    )


def likeliest(episode: Data) -> str:
    conditions: dict[str, float] = episode["conditions"]
    return max(conditions, key=conditions.__getitem__)
