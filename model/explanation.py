"""The posterior as flat rows, for a data frame or a spreadsheet. docs/api.md has the columns."""

import csv
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain
from math import fsum
from types import SimpleNamespace
from typing import Any

from .contest.submission import DECIMALS, PROBABILITY_COLUMNS, Forecasts
from .episode import Episode, Forecast, Machine
from .errors import HouseEdgeError, Notice
from .inference.posterior import MachinePosterior, Posterior, posterior
from .mechanism import Mechanism
from .methods.registry import Fitted
from .rule import Rule
from .support.workers import Workers
from .words import rule_condition

Row = dict[str, Any]
NOT_JOINT = "{} infers no rules, changes or hot state; the method joint does"
COLUMNS = (
    *("query_id", "episode_id", "machine_id", "machine_type", "signal", "cutoff"),
    *("lags", "size_lag", "rule", "p_rule", "p_changed", "change_tick", "offset", "p_odd"),
    *("condition", "p_condition", "p_hot"),
    *PROBABILITY_COLUMNS,
)


def rows(episodes: Sequence[Episode], fitted: Fitted, by: str, workers: Workers) -> list[Row]:
    """A row for each machine, or for each of its ticks."""
    if by not in ("machine", "tick"):
        raise HouseEdgeError(f"found by={by!r}, expected 'machine' or 'tick'")
    if isinstance(mechanism := fitted.state, Mechanism):
        posteriors = workers.map(partial(posterior, mechanism=mechanism), episodes)
        tabulate = _by_machine if by == "machine" else _by_tick
        return [*chain(*map(partial(tabulate, mechanism), episodes, posteriors))]
    if by == "tick":
        raise HouseEdgeError(NOT_JOINT.format(fitted.method))
    return _forecasts_only(fitted.method, episodes, chain(*workers.map(fitted.forecast, episodes)))


def csv_text(
    episodes: Sequence[Episode], fitted: Fitted, forecasts: Forecasts, found: Sequence[Posterior]
) -> str:
    """A row for each machine, from what a prediction has inferred, sorted like a submission.

    Text is quoted, and none can open a formula, as no ID can.
    """
    machines: Iterable[Row]  # one by one, as they take far more memory than their text
    if isinstance(fitted.state, Mechanism):
        machines = chain.from_iterable(map(partial(_by_machine, fitted.state), episodes, found))
    else:
        machines = _forecasts_only(fitted.method, episodes, forecasts.values())
    lines: list[str] = []
    sink = SimpleNamespace(write=lines.append)
    csv.writer(sink, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [round(cell, DECIMALS) if isinstance(cell, float) else cell for cell in row.values()]
        for row in machines
    )
    # The closing quote sorts before any character of an ID.
    return "".join([",".join(COLUMNS) + "\n", *sorted(lines)])


def _forecasts_only(name: str, episodes: Sequence[Episode], found: Iterable[Forecast]) -> list[Row]:
    notice = f"only the forecasts are filled in: {NOT_JOINT.format(name)}"
    warnings.warn(notice, Notice, stacklevel=4)
    machines = [(episode, machine) for episode in episodes for machine in episode.machines]
    return [_row(*place, forecast) for place, forecast in zip(machines, found, strict=True)]


def _row(episode: Episode, machine: Machine, forecast: Forecast) -> Row:
    known = {"machine_type": machine.kind, "signal": machine.signal, "cutoff": episode.cutoff}
    payouts = dict(zip(PROBABILITY_COLUMNS, forecast, strict=True))
    return dict.fromkeys(COLUMNS) | _ids(episode, machine) | known | payouts


def _ids(episode: Episode, machine: Machine) -> Row:
    ids = machine.query_id, episode.episode_id, machine.machine_id
    return dict(zip(COLUMNS, ids, strict=False))


def _by_machine(mechanism: Mechanism, episode: Episode, found: Posterior) -> list[Row]:
    shared = _condition(episode, found)
    shared["p_hot"] = _rounded(found.hot_next) if mechanism.hot_effect else None
    return [
        _row(episode, machine, own.forecast) | _rule(own) | _change(own) | shared
        for machine, own in zip(episode.machines, found.machines, strict=True)
    ]


def _condition(episode: Episode, found: Posterior) -> Row:
    """In the words of conditions.csv, where a stable episode with few spins has its own."""
    chances = {name: _rounded(p) for name, p in found.conditions._asdict().items()}
    name = max(chances, key=chances.__getitem__)
    is_short = name == "stable" and episode.is_short()
    return {"condition": "short_history" if is_short else name, "p_condition": chances[name]}


def _rule(machine: MachinePosterior) -> Row:
    chances: dict[Rule, float] = defaultdict(float)
    for (rule, _), probability in machine.rules.items():  # of either sign
        chances[rule] += (1 - machine.odd) * probability
    rule = max(chances, key=lambda each: _rounded(chances[each]))
    if machine.odd > chances[rule]:
        odd = _rounded(machine.odd)
        return {"lags": "", "rule": "outside the model", "p_rule": odd, "p_odd": odd}
    return {
        "lags": " ".join(map(str, rule.lags)),
        "size_lag": rule.size_lag,
        "rule": rule_condition(rule) if rule.lags else "no rule",
        "p_rule": _rounded(chances[rule]),
        "offset": _rounded(machine.terms["offset"]),
        "p_odd": _rounded(machine.odd),
    }


def _change(machine: MachinePosterior) -> Row:
    """The tick is the posterior's median, given that there was a change."""
    chances = _changes(machine)
    changed = _rounded(fsum(chances.values()))
    so_far = zip(chances, accumulate(chances.values()), strict=True)
    tick = next(t for t, p in so_far if p >= changed / 2) if changed > 0.5 else None
    return {"p_changed": changed, "change_tick": tick}


def _changes(machine: MachinePosterior) -> dict[int, float]:
    return {tick: (1 - machine.odd) * p for tick, p in machine.latest_change.items()}


def _by_tick(mechanism: Mechanism, episode: Episode, found: Posterior) -> list[Row]:
    table = []
    hot = [_rounded(p) if mechanism.hot_effect else None for p in found.hot]
    for machine, own in zip(episode.machines, found.machines, strict=True):
        ids, chances, so_far = _ids(episode, machine), _changes(own), 0.0
        for tick, payout in enumerate(machine.payouts):
            so_far += (chance := chances.get(tick, 0.0))
            changes = {"p_change": _rounded(chance), "p_changed": _rounded(so_far)}
            table.append({**ids, "tick": tick, "payout": payout, "p_hot": hot[tick], **changes})
    return table


def _rounded(value: float) -> float:
    """To what inference's approximations leave meaningful, and with no -0.0."""
    return round(value, 6) + 0.0
