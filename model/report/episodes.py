"""An episode and its posterior, reduced to the plain data that the page's script draws."""

from collections.abc import Sequence
from math import fsum, log
from typing import Any

from ..contest.answers import Answers, query_error
from ..contest.submission import SMALLEST, Forecasts, submission_row
from ..episode import LOSS, PAYOUTS, UNSEEN, Episode, Forecast, Machine
from ..inference.posterior import MachinePosterior, Posterior
from ..mechanism import Mechanism
from .chain import named_conditions
from .equation import parts

Data = dict[str, Any]
SPIN_LETTERS = bytes.maketrans(bytes(range(UNSEEN + 1)), b"01234.")
RULES_SHOWN = 3
FAINTEST = 5e-4  # a smaller probability would not show


def episode_data(
    mechanism: Mechanism | None,
    episode: Episode,
    found: Posterior | None,
    by_query: Forecasts,
    known: Answers | None,
) -> Data:
    """What there is to show. Only the joint model has a mechanism, and so a posterior."""
    forecasts = [by_query[machine.query_id] for machine in episode.machines]
    answers = [known.queries[machine.query_id] for machine in episode.machines] if known else []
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
        if not (mechanism and mechanism.chain):
            data["change"] = "stable" if condition == "short_history" else condition
    if mechanism and found:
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
