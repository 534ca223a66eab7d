"""The top of the page: the finding in a sentence, and a few figures."""

from collections import Counter
from collections.abc import Sequence

from ..contest.score import Score
from ..diagnosis import Diagnosis
from ..findings import MISFIT, TOO_LITTLE_DATA
from ..methods.registry import JOINT
from ..params import Params
from ..prediction import Prediction
from ..words import counted
from .changes import novel_effects, novel_rules
from .episodes import Data
from .markup import Html, tag
from .rules import rule_shares
from .text import capitalised
from .trust import GRAVE, judged

NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
CALLED = {  # for each condition, a label and what it means
    "stable": ("Episodes that look stable", "No machine's rule changes"),
    "drift": ("Episodes that drift", "Each rule changes in its own time"),
    "shared_change": ("Episodes with a shared change", "All rules change on one tick"),
    "changing": ("Episodes that change", "Their machines' rules may change at any time"),
}
REFERENCE_NOTE = "The reference is the contest's baseline, which only counts past payouts"


def headline(params: Params, stored: Params | None, diagnosis: Diagnosis) -> str:
    """Only a model that fits gets to state what it found."""
    if diagnosis.verdict == TOO_LITTLE_DATA:
        return "Too few spins to be sure what drives these slot machines."
    if diagnosis.verdict == MISFIT:
        if diagnosis.points >= GRAVE:
            return capitalised(f"{judged(diagnosis)} does not explain these slot machines.")
        return capitalised(f"{judged(diagnosis)} explains these slot machines only in part.")
    if params.method != JOINT:
        return f"The next spin, by the {params.method} method."
    if stored:
        for start, verdict, items in (
            ("The rules have changed: {}", "new", novel_rules(params, stored)),
            ("The rules have changed: {}", "gone", novel_rules(stored, params)),
            ("The rules hold, but {} effect{}", "new", novel_effects(params, stored)),
        ):
            if items:
                ending, verb = ("s", "are") if len(items) > 1 else ("", "is")
                return f"{start.format(_in_words(len(items)), ending)} {verb} {verdict}."
    count = len(rule_shares(params.state))
    verb = "rules drive" if count > 1 else "rule drives"
    return capitalised(f"{_in_words(count)} hidden {verb} these slot machines.")


def _in_words(count: int) -> str:
    return NUMBER_WORDS[count] if count < len(NUMBER_WORDS) else str(count)


def lede(machines: int, simulated: bool) -> str:
    return (
        "Time passes in ticks. A slot machine spins once a tick, and loses or pays 1, 2, 5 or 20. "
        "An episode is a group of machines, logged side by side until a tick called the cutoff. "
        "The forecast is the chance of each payout on that next spin, here for "
        f"{counted(machines, 'machine')}."
    ) + " The data are simulated by House Edge itself." * simulated


def origin(prediction: Prediction) -> str:
    """Where the parameters in use come from."""
    text = f"The forecaster was fitted {'for this page' if prediction.fit else 'earlier'}"
    if source := prediction.params.origin:
        kit = " of simulated data" if source.simulated else ""
        size = f"{counted(source.spins, 'spin')} in {counted(source.episodes, 'episode')}"
        part = "a bare log" if source.split == "log" else f"a {source.split} split"
        text += f", on {part}{kit}: {size}"
    if prediction.notice and not prediction.fit:
        text += f". It is {prediction.notice}"
    return f"{text}."


def key_figures(episodes: Sequence[Data], result: Score | None, has_rules: bool) -> Html:
    figures = []
    if result:
        points, most = f"{result.technical_points:.2f}", f" of {result.max_points:g}"
        ratio = f"{result.mean_loss_ratio:.1%}"
        figures += [
            _figure("Points", "The contest's score: full marks for exact chances", points, most),
            _figure("Error", REFERENCE_NOTE, ratio, " of the reference's"),
        ]
    of_all = f" of {len(episodes):,}"
    if not (has_rules and episodes):  # conditions are of the joint model's rules
        figures.append(_figure("Episodes", "", f"{len(episodes):,}"))
    elif "change" in episodes[0]:
        right = sum(_likeliest(episode) == episode["change"] for episode in episodes)
        note = "Whether an episode's rules hold, change one by one, or change at once"
        figures.append(_figure("Conditions recognised", note, f"{right:,}", of_all))
    else:
        called = Counter(map(_likeliest, episodes))
        names = ["changing"] if result else episodes[0]["conditions"]  # there is room for four
        figures += [_figure(*CALLED[name], f"{called[name]:,}", of_all) for name in names]
    seen = sum(episode["seen"] for episode in episodes)
    figures.append(_figure("Spins read", "In the logs of these episodes", f"{seen:,}"))
    return tag("dl.figures", figures)


def _figure(label: str, note: str, value: str, unit: str = "") -> Html:
    return tag("div", tag("dt", label), tag("dd", value, tag("small", unit)), tag("dd.note", note))


def _likeliest(episode: Data) -> str:
    conditions: dict[str, float] = episode["conditions"]
    return max(conditions, key=conditions.__getitem__)
