"""The derivatives by the constants that enter the logits: a logistic regression on drawn paths.

    logit P(win)       = win(type) + K·s·m·X + Σ coefficient·feature + what Z adds + …
    logit P(big | win) = size(type) + τ·Z

With the columns of a design matrix F, score = Fᵀ·residuals and information = Fᵀ·variances·F. A
machine's offset can stand in for part of any column, and takes that part of the information.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import fsum, sqrt
from operator import mul
from typing import NamedTuple

from ..fast.columns import VALUES, is_constant, reader, values
from ..inference.draw import DrawnMachine
from ..mechanism import Mechanism
from ..support.numerics import dot
from .newton import Derivatives, Name

# The information only scales a step and an error, so of a long history this many ticks suffice.
SAMPLE = 56


class Regressed(NamedTuple):
    """What else one machine's regression shows."""

    information: float  # on a shift of all of its logits
    shared: dict[Name, float]  # the part of that which each constant shares
    rule_gain: float  # about log P(wins | its path) − log P(wins | a level of 0 throughout)


def add_wins(total: Derivatives, mechanism: Mechanism, machine: DrawnMachine) -> Regressed:
    """What a machine's wins and losses say."""
    level: dict[Name, float] = {("win", machine.kind): 1.0}
    # The intercept moves with τ by Z·P(big | Z), and with the size by P(big | Z) − P(big | 0).
    down, plain, up = (machine.big_chances[regime] for regime in (-1, 0, 1))
    mean, half, size = (up + down) / 2, (up - down) / 2, ("size", machine.kind)
    if any(machine.regime):
        level |= {"size_tilt": half, size: mean - plain}
    rule: dict[Name, float] = {"strength": 1.0}
    design: list[tuple[dict[Name, float], Sequence[float]]] = [
        (level, (1.0,) * len(machine.residuals)),
        (rule, machine.pattern),
        ({"size_tilt": mean, size: half}, machine.regime),
    ]
    for name, slopes in machine.pattern_slopes.items():
        # The ramp, being positive, is fitted by its logarithm.
        rate = machine.strength * (mechanism.ramp if name == "ramp" else 1)
        design.append(({name: rate}, slopes))
    for effect, columns in machine.features.items():
        for number, column in enumerate(columns):
            if effect.declaration.scales_rule:
                rule[effect.name, number] = VALUES[column[-1]]
            elif is_constant(column):
                level[effect.name, number] = VALUES[column[-1]]
            else:
                design.append(({(effect.name, number): 1.0}, values(column)))
    directions, features = zip(*design, strict=True)
    scores = [fsum(machine.residuals), *[dot(machine.residuals, each) for each in features[1:]]]
    information = _information(mechanism, features, machine)
    total.add(directions, scores, information)
    for effect, doubt in machine.doubts.items():  # the average of a hidden choice fits too well
        total.add([{(effect.name, 0): 1.0}], [-effect.size * doubt], [[0.0]])
    shared: dict[Name, float] = defaultdict(float)
    for direction, amount in zip(directions, information[0], strict=True):
        for name, rate in direction.items():
            shared[name] += rate * amount
    rule_gain = machine.strength * (scores[1] + machine.strength * information[1][1] / 2)
    return Regressed(information[0][0], shared, rule_gain)


def _information(
    mechanism: Mechanism, features: Sequence[Sequence[float]], machine: DrawnMachine
) -> list[list[float]]:
    """The first feature is 1, which is also the offset's."""
    sample = _sample(steps := len(machine.variances))
    weights, columns = sample(machine.variances), list(map(sample, features))
    scale = machine.information / (fsum(weights) or 1.0)
    lower: list[list[float]] = []
    for count, column in enumerate(columns, start=1):
        weighted = list(map(mul, weights, column))
        lower.append([scale * dot(weighted, other) for other in columns[:count]])
    # What a wandering offset can take up is its mean over the history, which varies less.
    lasting = min(2 * (mechanism.offset_memory or steps) / max(steps, 1), 1)
    prior = lasting * mechanism.offset_spread**2
    offset_variance, places = prior / (1 + prior * lower[0][0]), range(len(columns))
    return [
        [
            (lower[a][b] if a > b else lower[b][a]) - offset_variance * lower[a][0] * lower[b][0]
            for b in places
        ]
        for a in places
    ]


@lru_cache(maxsize=256)
def _sample(steps: int) -> Callable[[Sequence[float]], Sequence[float]]:
    """Multiples of the golden ratio spread most evenly, and keep in step with no cycle."""
    spread = [int(n * (sqrt(5) - 1) / 2 % 1 * steps) for n in range(1, max(SAMPLE, steps // 4) + 1)]
    return reader(spread if steps > 2 * SAMPLE else range(steps))


def add_sizes(total: Derivatives, machine: DrawnMachine) -> None:
    """What the sizes of its wins say."""
    for regime, (small, big) in machine.size_counts.items():
        wins, chance = small + big, machine.big_chances[regime]
        direction: dict[Name, float] = {("size", machine.kind): 1.0, "size_tilt": regime}
        total.add([direction], [big - wins * chance], [[wins * chance * (1 - chance)]])
