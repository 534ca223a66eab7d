"""Whether the fit is biased, its errors honest, and the posterior calibrated, over many kits."""

from argparse import ArgumentParser
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import sqrt
from statistics import fmean, stdev

from model.fitting.em import JointFit, fit_joint
from model.inference.infer import infer
from model.mechanism import Changes, Mechanism
from model.simulate.play import Simulated, simulate_split
from model.simulate.worlds import World, read_world
from model.support.workers import Workers
from model.words import CONSTANT_NAMES

from .measure import print_table
from .truth import true_mechanism

BIN_EDGES = (0.01, 0.2, 0.5, 0.8, 0.99)
Claim = tuple[str, float, bool]  # about what, its probability, and whether it was true


def fit_and_claim(world: World, seed: int) -> tuple[JointFit, list[Claim]]:
    fit = fit_joint([each.episode for each in simulate_split(world, "train", seed)])
    checked = simulate_split(world, "validation", seed)
    return fit, [claim for each in checked for claim in claims(each, fit.mechanism)]


def claims(simulated: Simulated, mechanism: Mechanism) -> Iterator[Claim]:
    posterior = infer(simulated.episode, mechanism)
    condition = simulated.condition.replace("short_history", "stable")
    for name, probability in zip(Changes._fields, posterior.conditions, strict=True):
        yield "condition", probability, name == condition
    for probability, state in zip(posterior.hot, simulated.hot, strict=False):
        yield "hot state", probability, state > 0
    for explanations, truth in zip(posterior.machines, simulated.truths, strict=True):
        for rule, _ in mechanism.rules:
            weight = sum(e.weight for e in explanations if e.story.candidate.suspect.rule == rule)
            yield "rule", weight, rule == truth.rule


def bias_rows(fits: list[JointFit], truth: Mechanism) -> Iterator[list[str]]:
    for name, label in CONSTANT_NAMES.items():
        if isinstance(true := getattr(truth, name), int | float):
            values = [getattr(fit.mechanism, name) for fit in fits]
            errors = [
                e.error for f in fits for e in f.findings.estimates if e.name == name and e.error
            ]
            mean = f"{fmean(values):.4f} ± {stdev(values) / sqrt(len(values)):.4f}"
            yield [
                label,
                f"{true:g}",
                mean,
                f"{stdev(values):.4f}",
                f"{fmean(errors):.4f}" if errors else "",
            ]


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
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--world", default="main")
    parser.add_argument("--kits", type=int, default=40)
    parser.add_argument("--seed", type=int, default=100, help="of the first kit")
    args = parser.parse_args()
    world = read_world(args.world)
    with Workers() as workers:
        results = workers.map(
            partial(fit_and_claim, world), range(args.seed, args.seed + args.kits)
        )
    fits = [fit for fit, _ in results]
    planted = {rule for rule, _ in world.mechanism.rules if rule.inputs}
    exact = sum({rule for rule, _ in f.mechanism.rules if rule.inputs} == planted for f in fits)
    converged = sum(fit.findings.converged for fit in fits)
    print(
        f"Of {len(fits)} fits, {exact} found exactly the planted rules, and {converged} converged."
    )
    header = ("Constant", "True", "Mean fit", "Spread between kits", "Reported error")
    print_table("Bias", header, bias_rows(fits, true_mechanism(world)))
    bins = [
        f"{low:g} to {high:g}" for low, high in zip((0, *BIN_EDGES), (*BIN_EDGES, 1), strict=True)
    ]
    made = [claim for _, own in results for claim in own]
    print_table("Calibration: claimed / true (claims)", ("About", *bins), calibration_rows(made))


if __name__ == "__main__":
    main()
