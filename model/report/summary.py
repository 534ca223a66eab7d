"""The top of the page: the finding in a sentence, and a few figures."""

from collections import Counter
from collections.abc import Sequence

from ..contest.score import Score
from ..methods.registry import JOINT
from ..params import Params
from .changes import novel_rules
from .episodes import Data
from .markup import Html, facts, tag
from .rules import rule_shares
from .text import capitalised, counted

NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
CALLED = {
    "stable": "Episodes that look stable",
    "drift": "Episodes that drift",
    "shared_change": "Episodes with a shared change",
}


def headline(params: Params, stored: Params | None) -> str:
    if params.method != JOINT:
        return f"The next spin, by the {params.method} method."
    count = len(rule_shares(params.state))
    if stored:
        news = {"new": novel_rules(params, stored), "gone": novel_rules(stored, params)}
        for verdict, rules in news.items():
            if rules:
                verb = "are" if len(rules) > 1 else "is"
                return f"The rules have changed: {_in_words(len(rules))} {verb} {verdict}."
    verb = "rules drive" if count > 1 else "rule drives"
    return capitalised(f"{_in_words(count)} hidden {verb} these slot machines.")


def _in_words(count: int) -> str:
    return NUMBER_WORDS[count] if count < len(NUMBER_WORDS) else str(count)


def lede(params: Params, machines: int) -> str:
    text = f"This page takes apart a forecast of the next payout for {counted(machines, 'machine')}"
    if findings := params.findings:
        spins, episodes = counted(findings.spins, "spin"), counted(findings.episodes, "episode")
        text += f", made with parameters learnt from {spins} in {episodes}"
    return f"{text}."


def key_figures(episodes: Sequence[Data], result: Score | None) -> Html:
    figures: list[tuple[str, str, str]] = []
    if result:
        figures += [
            ("Points", f"{result.technical_points:.2f}", f" of {result.max_points:g}"),
            ("Error", f"{result.mean_loss_ratio:.1%}", " of the reference's"),
        ]
    of_all = f" of {len(episodes):,}"
    if not any("conditions" in episode for episode in episodes):
        figures.append(("Episodes", f"{len(episodes):,}", ""))
    elif result:
        right = sum(_likeliest(episode) == episode["change"] for episode in episodes)
        figures.append(("Conditions recognised", f"{right:,}", of_all))
    else:
        called = Counter(map(_likeliest, episodes))
        figures += [(label, f"{called[name]:,}", of_all) for name, label in CALLED.items()]
    figures.append(("Spins read", f"{sum(episode['seen'] for episode in episodes):,}", ""))
    return facts("figures", [(name, [value, tag("small", unit)]) for name, value, unit in figures])


def _likeliest(episode: Data) -> str:
    conditions: dict[str, float] = episode["conditions"]
    return max(conditions, key=conditions.__getitem__)
