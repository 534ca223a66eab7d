"""Many fits on fresh seeds: what they add, their excess, their bias, and their calibration.

Exact Bayes forecasts are too slow for so many kits, so excess is here the distance from the
forecast with the true constants. It leaves out what inference loses: see `bench.accuracy`.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from model import api
from model.contest.score import score
from model.findings import FITS, JointFindings
from model.inference.posterior import Posterior, posterior
from model.mechanism import Changes, Mechanism
from model.simulate.play import Simulated, simulate_split
from model.simulate.worlds import EpisodeCounts, World, read_world
from model.win_rule import CONSTANTS

from .measure import on_all_cores, print_table
from .truth import differences, true_mechanism, true_params
from .twists import answers_of, parse_arguments

BIN_EDGES = (0.01, 0.2, 0.5, 0.8, 0.99)
Claim = tuple[str, float, bool]  # about what, its probability, and whether it was true


class Fit(NamedTuple):
    world: World
    findings: JointFindings
    differences: list[str]
    excess: float
    claims: list[Claim]


def fit_and_check(world: World, seed: int) -> Fit:
    train = [each.episode for each in simulate_split(world, "train", seed)]
    checked = simulate_split(world, "validation", seed)
    episodes = [each.episode.before(each.episode.cutoff) for each in checked]
    params = api.fit(train, "joint")
    assert params.findings and params.findings.joint
    found = [posterior(episode, params.state) for episode in episodes]
    true = api.forecast(episodes, true_params(world))
    forecasts = dict(zip(true, [m.forecast for each in found for m in each.machines], strict=True))
    answers = answers_of(checked, api.forecast(episodes, api.fit(train, "pooled")))
    excess = score(answers.with_truth(true), forecasts).mean_loss_ratio
    made = [c for pair in zip(checked, found, strict=True) for c in claims(*pair, params.state)]
    return Fit(world, params.findings.joint, differences(params, world), excess, made)


def claims(simulated: Simulated, found: Posterior, mechanism: Mechanism) -> Iterator[Claim]:
    condition = simulated.condition.replace("short_history", "stable")
    for name, probability in zip(Changes._fields, found.conditions, strict=True):
        yield "condition", probability, name == condition
    for probability, state in zip(found.hot, simulated.hot, strict=False):
        yield "hot state", probability, state > 0
    for machine, truth in zip(found.machines, simulated.truths, strict=True):
        for rule, _ in mechanism.rules:
            weight = sum(p for (own, _), p in machine.rules.items() if own == rule)
            yield "rule", weight, rule == truth.rule.canonical()


def world_row(name: str, fits: list[Fit]) -> list[object]:
    return [
        f"`{name}`",
        len(fits),
        *(
            sum(any(each.startswith(fault) for each in fit.differences) for fit in fits)
            for fault in ("false", "missed")
        ),
        sum(fit.findings.converged for fit in fits),
        sum(FITS in (fit.findings.verdict or ()) for fit in fits),
        mean_with_error([fit.excess for fit in fits], 5),
        "; ".join(sorted({each for fit in fits for each in fit.differences})),
    ]


def mean_with_error(values: list[float], digits: int) -> str:
    return f"{fmean(values):.{digits}f} ± {stdev(values) / sqrt(len(values)):.{digits}f}"


def bias_rows(fits: list[Fit]) -> Iterator[list[str]]:
    """Worlds that share a constant's true value share its row."""
    by_truth = defaultdict(list)
    for fit in fits:
        true = true_mechanism(fit.world)
        values = {name: (c.words, getattr(true, name)) for name, c in CONSTANTS.items()}
        values |= {effect.name: (effect.words, effect.size) for effect in true.effects}
        for estimate in fit.findings.estimates:
            if estimate.name in values and values[estimate.name][1]:
                by_truth[values[estimate.name]].append(estimate)
    for (words, value), estimates in by_truth.items():
        found, errors = [e.value for e in estimates], [e.error for e in estimates if e.error]
        if len(found) > 1:
            reported = f"{fmean(errors):.4f}" if errors else ""
            yield [words, f"{value:g}", mean_with_error(found, 4), f"{stdev(found):.4f}", reported]


def calibration_rows(made: list[Claim]) -> Iterator[list[str]]:
    bins: dict[tuple[str, int], list[tuple[float, bool]]] = defaultdict(list)
    for subject, probability, was_true in made:
        bins[subject, bisect(BIN_EDGES, probability)].append((probability, was_true))
    for subject in sorted({subject for subject, _ in bins}):
        cells = [list(zip(*bins[subject, n], strict=True)) for n in range(len(BIN_EDGES) + 1)]
        yield [
            subject,
            *(f"{fmean(c[0]):.3f} / {fmean(c[1]):.3f} ({len(c[0]):,})" if c else "" for c in cells),
        ]


def main() -> None:
    args = parse_arguments(__doc__, ("main", "adaptation"), seeds=range(100, 120))
    worlds = {name: read_world(name, EpisodeCounts(*args.episodes)) for name in args.worlds}
    fits = [*on_all_cores(fit_and_check, product(worlds.values(), args.seeds))]
    rows = [world_row(name, [f for f in fits if f.world == w]) for name, w in worlds.items()]
    counts = ("Fits", "Added anything", "Missed anything", "Converged", "Verdict `fits`")
    print_table("Fits on fresh seeds", ("World", *counts, "Mean excess", "Differences"), rows)
    header = ("Constant", "True", "Mean fit", "Spread between kits", "Reported error")
    print_table("Bias", header, bias_rows(fits))
    bins = [
        f"{low:g} to {high:g}" for low, high in zip((0, *BIN_EDGES), (*BIN_EDGES, 1), strict=True)
    ]
    made = [claim for fit in fits for claim in fit.claims]
    print_table("Calibration: claimed / true (claims)", ("About", *bins), calibration_rows(made))


if __name__ == "__main__":
    main()
