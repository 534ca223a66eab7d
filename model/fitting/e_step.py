"""The E-step: infer each episode, and boil it down to the statistics that the M-step needs.

It is *hard* over rules and changes: each machine keeps one path. That path is a seeded draw from
the posterior, because always keeping the likeliest would flatter the rules wherever there is doubt.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import exp, fsum
from struct import Struct
from typing import Any, NamedTuple

from ..episode import PAYOUTS, Episode
from ..inference.change_model import SHARED
from ..inference.draw import Draw, DrawnMachine, draw
from ..inference.infer import infer
from ..inference.settings import COARSE
from ..mechanism import Mechanism
from ..rule import Lags, Rule
from ..support.workers import Workers
from . import hidden_terms, logistic
from .newton import Derivatives
from .structure import NO_RULE

AT_ONCE = 150  # episodes; summing as it goes bounds the memory
BIG_OUTCOMES = range(PAYOUTS.index(2), len(PAYOUTS))


class MachineResiduals(NamedTuple):
    """What a machine's spins leave unexplained, by tick. See `DrawnMachine`."""

    number: int
    kind: str
    lags: Lags  # of its likeliest rule
    condition: int  # the one drawn for its episode
    first_change: int
    without_rule: float  # P(its wins follow no rule | spins)
    residuals: Sequence[float]
    variances: Sequence[float]
    pattern: Sequence[float]
    regime: Sequence[float]
    hot: Sequence[float]


class Statistics:
    """What some episodes say about a mechanism. The lists are in their order."""

    def __init__(self) -> None:
        self.derivatives = Derivatives()
        self.evidence: dict[str, float] = defaultdict(float)  # for each hidden term, against none
        self.counts: dict[Any, float] = defaultdict(float)  # of the paths' events, and of big wins
        self.log_evidences: list[float] = []
        self.conditions: list[tuple[bool, list[float]]] = []  # is it short, and the posterior
        self.rules: list[dict[Rule, float]] = []  # by machine, each rule's likelihood, to any scale
        self.residuals: list[list[MachineResiduals]] = []  # without those of odd machines

    def include(self, other: "Statistics") -> None:
        _add(self.derivatives.score, other.derivatives.score)
        for name, row in other.derivatives.information.items():
            _add(self.derivatives.information[name], row)
        _add(self.evidence, other.evidence)
        _add(self.counts, other.counts)
        self.log_evidences += other.log_evidences
        self.conditions += other.conditions
        self.rules += other.rules
        self.residuals += other.residuals


def _add(total: dict[Any, float], more: dict[Any, float]) -> None:
    for key, number in more.items():
        total[key] += number


def e_step(
    mechanism: Mechanism, episodes: Sequence[Episode], workers: Workers, keep_residuals: bool = True
) -> Statistics:
    total = Statistics()
    for first in range(0, len(episodes), AT_ONCE):
        some = episodes[first : first + AT_ONCE]
        for each in workers.map(partial(episode_statistics, mechanism), some):
            total.include(each)
        if not keep_residuals:
            total.residuals.clear()
    return total


def conditions(mechanism: Mechanism, episode: Episode) -> tuple[bool, list[float]]:
    """Just its entry in `Statistics.conditions`."""
    return episode.is_short(), infer(episode, mechanism, COARSE).conditions


def episode_statistics(mechanism: Mechanism, episode: Episode) -> Statistics:
    drawn, found = draw(episode, mechanism), Statistics()
    found.log_evidences.append(drawn.log_evidence)
    found.conditions.append((episode.is_short(), drawn.conditions))
    found.residuals.append([_residuals(drawn, machine) for machine in drawn.machines])
    derivatives, doubt = found.derivatives, hidden_terms.hot_doubt(mechanism, drawn)
    regressed = [logistic.add_wins(derivatives, mechanism, machine) for machine in drawn.machines]
    if mechanism.hot_effect and drawn.hot_log_ratios:
        found.evidence |= hidden_terms.add_hot(derivatives, mechanism, drawn)
        hidden_terms.allow_for_hot(derivatives, drawn, regressed, doubt)
    if mechanism.offset_spread and drawn.hot_log_ratios:
        found.evidence |= hidden_terms.add_offsets(derivatives, mechanism, drawn, doubt)
    share = 1 / len(episode.machines) if drawn.condition == SHARED else 1.0  # a shared flip is one
    for machine, (*_, rule_gain) in zip(drawn.machines, regressed, strict=True):
        logistic.add_sizes(derivatives, machine)
        found.rules.append(_rule_likelihoods(mechanism, machine, rule_gain))
        for event, count in machine.events:
            found.counts[event] += share * count
        spins = episode.machines[machine.number].spins
        for outcome in BIG_OUTCOMES:
            found.counts["big", machine.kind, outcome] += spins.count(outcome)
    return found


def _rule_likelihoods(
    mechanism: Mechanism, machine: DrawnMachine, rule_gain: float
) -> dict[Rule, float]:
    """Posterior over prior. If having no rule was pruned, two things bound its likelihood."""
    shares = dict(mechanism.rules)
    found = {rule: p / shares[rule] for rule, p in machine.rules.items() if p > 0}
    by_gain = max(found.values()) * exp(-min(max(rule_gain, 0), 600))
    return {NO_RULE: min(by_gain, COARSE.component / shares.get(NO_RULE, 1.0))} | found


def _residuals(drawn: Draw, machine: DrawnMachine) -> MachineResiduals:
    floats = Struct(f"{4 * drawn.shift}x{len(drawn.hot)}f")  # far faster than `array` alone
    by_step = machine.residuals, machine.variances, machine.pattern, machine.regime, drawn.hot
    by_tick = [array("f", floats.pack(*each)) for each in by_step]
    without_rule = 1 - fsum([p for rule, p in machine.rules.items() if rule.lags])
    changed = machine.first_change + drawn.shift
    lags = max(machine.rules, key=lambda rule: round(machine.rules[rule], 6)).lags
    traits = machine.number, machine.kind, lags, drawn.condition, changed, round(without_rule, 6)
    return MachineResiduals(*traits, *by_tick)
