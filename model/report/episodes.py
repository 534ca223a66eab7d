"""An episode and its posterior, reduced to the plain data that the page's script draws."""

from collections.abc import Sequence
from itertools import zip_longest
from math import fsum, log
from typing import Any

from ..contest.answers import Answer, Answers, query_error
from ..contest.submission import SMALLEST, submission_row
from ..episode import LOSS, PAYOUTS, UNSEEN, Episode, Forecast, Machine
from ..inference.posterior import MachinePosterior, Posterior
from ..mechanism import Mechanism
from ..prediction import Prediction
from .chain import named_conditions
from .equation import parts

Data = dict[str, Any]
SPIN_LETTERS = bytes.maketrans(bytes(range(UNSEEN + 1)), b"01234.")
RULES_SHOWN = 3
FAINTEST = 5e-4  # a smaller probability would not show


def episodes_data(prediction: Prediction, answers: Answers | None) -> list[Data]:
    """What there is to show of each episode. Only the joint model has posteriors."""
    data = []
    for episode, found in zip_longest(prediction.episodes, prediction.posteriors):
        query_ids = [machine.query_id for machine in episode.machines]
        forecasts = [prediction.forecasts[query_id] for query_id in query_ids]
        known = [answers.queries[query_id] for query_id in query_ids] if answers else []
        data.append(episode_data(episode, forecasts, known, found, prediction.params.state))
    return sorted(data, key=lambda episode: episode["id"])


def episode_data(
    episode: Episode,
    forecasts: list[Forecast],
    answers: list[Answer],
    found: Posterior | None,
    mechanism: Mechanism,
) -> Data:
    machines = list(map(_machine, episode.machines, forecasts))
    data: Data = {"id": episode.episode_id, "cutoff": episode.cutoff, "seen": episode.seen_spins()}
    data["short"] = episode.is_short()
    for machine, forecast, answer in zip(machines, forecasts, answers, strict=False):
        machine["truth"] = _rounded(answer.truth, 6)
        machine["outcome"] = PAYOUTS[answer.outcome]
        machine["error"] = round(query_error(forecast, answer.truth), 7)
    if answers:
        data["condition"] = condition = answers[0].condition
        # A short history is no kind of change: its machines are stable. A chain's are not labelled.
        if not (found and mechanism.chain):
            data["change"] = "stable" if condition == "short_history" else condition
    if found:
        conditions = named_conditions(mechanism, found.conditions)
        data["conditions"] = {name: round(p, 4) for name, p in conditions.items()}
        data["hot"] = [round(100 * p) for p in found.hot] if mechanism.hot_effect else None
        terms = [*parts(mechanism)]
        for machine, forecast, own in zip(machines, forecasts, found.machines, strict=True):
            machine["odd"] = round(own.odd, 4)
            machine["rules"] = _rules(mechanism, own)
            machine["change"] = _change(own)
            machine["terms"] = _terms(terms, own, forecast)
    return data | {"machines": sorted(machines, key=lambda machine: machine["id"])}


def _machine(machine: Machine, forecast: Forecast) -> Data:
    return {
        "id": machine.machine_id,
        "kind": machine.kind,
        "signal": machine.signal,
        "spins": machine.spins.translate(SPIN_LETTERS).decode(),
        "row": submission_row(machine.query_id, forecast),
    }


def _rules(mechanism: Mechanism, machine: MachinePosterior) -> list[tuple[int, int, float]]:
    """The likeliest rules: the place in the mechanism, the sign at the cutoff, P(both)."""
    rules = [rule for rule, _ in mechanism.rules]
    first, *others = [*machine.rules.items()][:RULES_SHOWN]
    likeliest = [first, *[item for item in others if item[1] >= FAINTEST]]
    return [(rules.index(rule), sign, round(p, 4)) for (rule, sign), p in likeliest]


def _change(machine: MachinePosterior) -> Data:
    """P(a change at all), and P(the latest came at t) wherever that shows."""
    by_tick = machine.latest_change if machine.odd <= 0.5 else {}
    visible = [(tick, round(p, 4)) for tick, p in by_tick.items() if p >= FAINTEST]
    return {"chance": round(fsum(by_tick.values()), 4), "ticks": visible}


def _terms(names: list[str], machine: MachinePosterior, forecast: Forecast) -> Data:
    """The posterior mean of each term of the win rule at the cutoff.

    The forecast averages probabilities, not log-odds. What that changes is the last term, so
    that the terms add up to the forecast's own log-odds.
    """
    means = {name: machine.terms[name] for name in names if name in machine.terms}
    loss, win = (max(p, SMALLEST) for p in (forecast[LOSS], 1 - forecast[LOSS]))
    means["uncertainty"] = log(win / loss) - fsum(means.values())
    return dict(zip(means, _rounded([*means.values()]), strict=True))


def _rounded(values: Sequence[float], digits: int = 4) -> list[float]:
    return [round(value, digits) + 0.0 for value in values]  # adding 0.0 turns -0.0 into 0.0
