"""The logistic M-step: payout weights, strength, signal, peers and size tilt, by Newton's method.

A spin is lost, small or big, with weights (1, e^z, e^(z + t)), where

    z = log(b1 / b0) + K·s·m·X + β·signal + λ·(peers − 0.5) + (δ·H + u)
    t = log((b2 + b5 + b20) / b1) + τ·Z

The log-likelihood is concave in all the constants, and needs only a count for each cell.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import exp, fsum, log, sqrt
from operator import mul
from typing import Any, NamedTuple

from ..mechanism import EFFECTS, PEER_EFFECTS, SIGNED_EFFECTS, STRENGTHS, Mechanism, payout_weights
from ..support.numerics import dot, normalised
from ..support.schema import Range
from .cells import PEER_STEPS, Cells, nudge_step
from .climb import solve

RIDGE = 0.2  # the precision of each constant's normal prior
MAX_STEPS, MAX_HALVINGS, ENOUGH = 12, 12, 0.05  # Newton stops when under ENOUGH nats are left
LOGITS = Range(-20, 20)
BOUNDS = {
    "strength": STRENGTHS,
    "signal_effect": SIGNED_EFFECTS,
    "peer_effect": PEER_EFFECTS,
    "size_tilt": EFFECTS,
}

Name = str | tuple[str, str]  # an effect, or a type with "z" or "t" for its two intercepts
Rates = dict[str, list[float]]  # by type, how often each payout came
Vector = dict[Name, float]


class Fitted(NamedTuple):
    mechanism: Mechanism
    errors: dict[str, float]  # of the effects, were the hot state and the offsets known


class _Table:
    """One type's cells, as columns."""

    def __init__(self, kind: str, groups: Cells, step: float, free: Sequence[str]) -> None:
        counts: dict[tuple[float, ...], list[int]] = defaultdict(lambda: [0, 0, 0])
        for (_, signal, has_rule, has_size_lag), cells in groups.items():
            for (up, positive, peers, nudge, result), count in cells.items():
                x, z = has_rule * (2 * up - 1), has_size_lag * (2 * positive - 1)
                counts[1, x, signal, peers / PEER_STEPS - 0.5, z, nudge * step][result] += count
        one, patterns, signals, shares, regimes, self.nudges = zip(*counts, strict=True)
        self.spins = [lost + small + big for lost, small, big in counts.values()]
        self.wins = [small + big for _, small, big in counts.values()]
        self.bigs = [big for _, _, big in counts.values()]
        effects = {"strength": patterns, "signal_effect": signals, "peer_effect": shares}
        self.z: dict[Name, Sequence[float]] = {(kind, "z"): one}
        self.z |= {name: column for name, column in effects.items() if name in free}
        self.t: dict[Name, Sequence[float]] = {(kind, "t"): one}
        self.t |= {"size_tilt": regimes} if "size_tilt" in free else {}

    def log_likelihood(self, values: Vector) -> float:
        """Also keeps P(win) and P(big) in each cell, for `add_derivatives`."""
        z = _linear(self.z, values, self.nudges)
        t = _linear(self.t, values, [0.0] * len(z))
        small = list(map(exp, z))
        big = list(map(mul, small, map(exp, t)))
        totals = [1 + s + b for s, b in zip(small, big, strict=True)]
        self.p_win = [1 - 1 / total for total in totals]
        self.p_big = [b / total for b, total in zip(big, totals, strict=True)]
        return dot(self.wins, z) + dot(self.bigs, t) - dot(self.spins, map(log, totals))

    def add_derivatives(self, gradient: Vector, information: dict[Name, Vector]) -> None:
        """Add the gradient, and minus the Hessian."""
        wins, bigs = (list(map(mul, self.spins, p)) for p in (self.p_win, self.p_big))
        for columns, seen, expected in ((self.z, self.wins, wins), (self.t, self.bigs, bigs)):
            surplus = [a - b for a, b in zip(seen, expected, strict=True)]
            for name, column in columns.items():
                gradient[name] += dot(column, surplus)
        # The covariances of the counts: wins with wins, bigs with wins, bigs with bigs
        for left, right, count, chance in (
            (self.z, self.z, wins, self.p_win),
            (self.t, self.z, bigs, self.p_win),
            (self.t, self.t, bigs, self.p_big),
        ):
            covariance = [n * (1 - p) for n, p in zip(count, chance, strict=True)]
            for n, (a, column) in enumerate(left.items()):
                weighted = list(map(mul, covariance, column))
                for b in list(right)[n if left is right else 0 :]:
                    total = information[a].get(b, 0.0) + dot(weighted, right[b])
                    information[a][b] = information[b][a] = total


def _linear(
    columns: dict[Name, Sequence[float]], values: Vector, start: Sequence[float]
) -> list[float]:
    total = list(start)
    for name, column in columns.items():
        value = values[name]
        total = [t + value * x for t, x in zip(total, column, strict=True)]
    return total


def maximise(
    mechanism: Mechanism,
    cells: Cells,
    rates: Rates,
    free: Sequence[str],
) -> Fitted:
    """Refit the payout weights and the effects named in `free`. The other effects must be 0.

    The ridge pulls effects towards 0, and each type towards its plain payout `rates`.
    """
    by_kind: dict[str, Cells] = defaultdict(dict)
    for group, counts in cells.items():
        if counts:
            by_kind[group.kind][group] = counts
    step = nudge_step(mechanism.hot_effect)
    tables = [_Table(kind, groups, step, free) for kind, groups in by_kind.items()]
    centre = _intercepts(rates) | dict.fromkeys(free, 0.0)
    start = _intercepts(mechanism.payout_weights) | {n: getattr(mechanism, n) for n in free}
    values, information = _newton(tables, start, centre)
    units: list[Vector] = [{name: 1.0} for name in free]
    variances = solve(information, units)
    weights = {}
    for kind, (_, _, *bigs) in rates.items():
        small = exp(values[kind, "z"])
        big = [small * exp(values[kind, "t"]) * share for share in normalised(bigs)]
        weights[kind] = payout_weights(1.0, small, *big)
    changes: dict[str, Any] = {"payout_weights": weights} | {name: values[name] for name in free}
    errors = {name: sqrt(column[name]) for name, column in zip(free, variances, strict=True)}
    return Fitted(mechanism._replace(**changes), errors)


def _intercepts(weights: Mapping[str, Sequence[float]]) -> Vector:
    intercepts: Vector = {}
    for kind, (loss, small, *bigs) in weights.items():
        intercepts |= {(kind, "z"): log(small / loss), (kind, "t"): log(fsum(bigs) / small)}
    return intercepts


def _newton(
    tables: list[_Table], values: Vector, centre: Vector
) -> tuple[Vector, dict[Name, Vector]]:
    """Newton's method, halving any step that does not gain. Also returns the information."""

    def objective(at: Vector) -> float:
        penalty = RIDGE / 2 * fsum((at[name] - centre[name]) ** 2 for name in at)
        return fsum(table.log_likelihood(at) for table in tables) - penalty

    def moved(step: Vector, length: float) -> Vector:
        bounds = {name: BOUNDS[name] if isinstance(name, str) else LOGITS for name in values}
        return {n: bounds[n].clamp(value + length * step[n]) for n, value in values.items()}

    height = objective(values)
    for _ in range(MAX_STEPS):
        gradient = {name: RIDGE * (centre[name] - value) for name, value in values.items()}
        information = {name: {name: RIDGE} for name in values}
        for table in tables:
            table.add_derivatives(gradient, information)
        (step,) = solve(information, [gradient])
        promised = fsum(gradient[name] * step[name] for name in values) / 2
        for halvings in range(MAX_HALVINGS):
            trial = moved(step, 0.5**halvings)
            if (reached := objective(trial)) >= height - 1e-6:
                break
        else:
            break
        # Near the top, the gain is as promised, and what is left is far smaller still.
        values, height, surprise = trial, reached, abs(reached - height - promised)
        if surprise < ENOUGH:
            break
    return values, information
