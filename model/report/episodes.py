"""An episode and its posterior, reduced to the plain data that the page's script draws."""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum, log
from typing import Any, NamedTuple

from ..contest.answers import Answer, query_error
from ..contest.submission import SMALLEST, submission_text
from ..episode import LOSS, PAYOUTS, UNSEEN, Episode, Forecast, Machine
from ..inference.infer import Explanation, infer
from ..inference.win_rule import Terms, terms
from ..mechanism import Changes, Mechanism
from ..rule import Rule
from ..support.numerics import blend

Data = dict[str, Any]
SPIN_LETTERS = bytes.maketrans(bytes(range(UNSEEN + 1)), b"01234.")
RULES_SHOWN = 3
FAINTEST = 5e-4  # a smaller probability would not show


class Case(NamedTuple):
    """An episode, with each machine's forecast and, if the split has them, its answer."""

    episode: Episode
    forecasts: list[Forecast]
    answers: list[Answer]


def episode_data(mechanism: Mechanism | None, case: Case) -> Data:
    """What there is to show. Only the joint model has a mechanism, and so a posterior."""
    episode, forecasts, answers = case
    machines = list(map(_machine, episode.machines, forecasts))
    data: Data = {"id": episode.episode_id, "cutoff": episode.cutoff, "seen": episode.seen_spins()}
    data["short"] = episode.is_short()
    for machine, forecast, answer in zip(machines, forecasts, answers, strict=False):
        machine["truth"] = _rounded(answer.truth, 6)
        machine["outcome"] = PAYOUTS[answer.outcome]
        machine["error"] = round(query_error(forecast, answer.truth), 7)
    if answers:
        data["condition"] = condition = answers[0].condition
        # A short history is no kind of change: its machines are stable.
        data["change"] = "stable" if condition == "short_history" else condition
    if mechanism:
        posterior = infer(episode, mechanism)
        data["conditions"] = dict(zip(Changes._fields, _rounded(posterior.conditions), strict=True))
        data["hot"] = [round(100 * p) for p in posterior.hot] if mechanism.hot_effect else None
        for machine, forecast, own in zip(machines, forecasts, posterior.machines, strict=True):
            machine["rules"] = _rules(mechanism, own)
            machine["flip"] = _flip(own)
            machine["terms"] = _terms(mechanism, own, forecast)
    return data | {"machines": sorted(machines, key=lambda machine: machine["id"])}


def _machine(machine: Machine, forecast: Forecast) -> Data:
    return {
        "id": machine.machine_id,
        "kind": machine.kind,
        "signal": machine.signal,
        "spins": machine.spins.translate(SPIN_LETTERS).decode(),
        "row": submission_text({machine.query_id: forecast}).splitlines()[-1],
    }


def _rules(mechanism: Mechanism, explanations: list[Explanation]) -> list[tuple[int, int, float]]:
    """The likeliest rules: the place in the mechanism, the sign before any flip, P(both)."""
    weights: dict[tuple[Rule, int], float] = defaultdict(float)
    for weight, story, *_ in explanations:
        rule = story.candidate.suspect.rule
        weights[rule, story.sign if rule.lags else 0] += weight
    rules = [rule for rule, _ in mechanism.rules]
    first, *others = sorted(weights.items(), key=lambda item: -item[1])[:RULES_SHOWN]
    likeliest = [first, *[item for item in others if item[1] >= FAINTEST]]
    return [(rules.index(rule), sign, round(p, 4)) for (rule, sign), p in likeliest]


def _flip(explanations: list[Explanation]) -> Data:
    """P(a flip at all), and P(flip at t) wherever that shows. Only a rule can flip."""
    by_tick: dict[int, float] = defaultdict(float)
    for weight, story, *_ in explanations:
        if story.candidate.suspect.rule.lags:
            for tick, probability in story.flip.items():
                by_tick[tick] += weight * probability
    visible = [(tick, round(p, 4)) for tick, p in sorted(by_tick.items()) if p >= FAINTEST]
    return {"chance": round(fsum(by_tick.values()), 4), "ticks": visible}


def _terms(mechanism: Mechanism, explanations: list[Explanation], forecast: Forecast) -> Data:
    """The posterior mean of each term of the win rule at the cutoff.

    The forecast averages probabilities, not log-odds. What that changes is the last term, so
    that the terms add up to the forecast's own log-odds.
    """
    weights, vectors = [], []
    for weight, story, offset, hot_next in explanations:
        history, hot = story.candidate.history, 2 * hot_next - 1
        for probability, pattern, profile in story.situations:
            signal, peers = history.machine.signal, history.next_peers
            z = terms(mechanism, pattern, signal, hot, peers, offset.means[-1])
            weights.append(weight * probability)
            vectors.append((profile.intercept, *z))
    means = blend(weights, vectors)
    loss, win = (max(p, SMALLEST) for p in (forecast[LOSS], 1 - forecast[LOSS]))
    values = _rounded([*means, log(win / loss) - fsum(means)])
    return dict(zip(("base", *Terms._fields, "doubt"), values, strict=True))


def _rounded(values: Sequence[float], digits: int = 4) -> list[float]:
    return [round(value, digits) + 0.0 for value in values]  # adding 0.0 turns -0.0 into 0.0
