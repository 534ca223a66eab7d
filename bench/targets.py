"""Accuracy, time and memory, beside their targets."""

import cProfile
import platform
import pstats
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory

from model.contest.kit import Kit, read_kit
from model.contest.submission import submission_text
from model.params import read_params
from model.prediction import predict
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import default_jobs

from .accuracy import print_accuracy
from .measure import Cost, one_pass, print_table, run

Row = tuple[str, str, str]
REPEATS = 3
STAGES = {  # by the function that does the work
    "read train and test": "episodes",
    "wins and peers as bits and series": "histories",
    "screen the rules": "suspects",
    "codes and prefix log-likelihoods": "hypotheses",
    "mix over conditions and flips": "mix",
    "hot state, offsets and gaps": "refine",
    "average the forecasts": "forecasts",
    "format the submission": "submission_text",
}


class Bench:
    """One kit's commands, timed in its own passes."""

    def __init__(self, name: str, kit: Kit, scratch: Path) -> None:
        self.name, self.kit, self.scratch = name, kit, scratch
        self.params = scratch / f"{name}.json"

    def run(self, *command: object, out: Path | str, repeats: int = REPEATS) -> Cost:
        """The cost in passes, rather than seconds."""
        cost = run(*command, "--data", self.kit.name, "--out", self.scratch / out, repeats=repeats)
        return cost._replace(seconds=cost.seconds / one_pass(self.kit))

    def fit(self, repeats: int = REPEATS) -> Cost:
        return self.run("fit_train.py", out=self.params, repeats=repeats)

    def predict(self, *flags: object, repeats: int = REPEATS) -> Cost:
        return self.run("predict.py", "--params", self.params, *flags, out="s.csv", repeats=repeats)

    def row(self, what: str, cost: Cost, target: int = 0) -> Row:
        return (
            f"{what}, `{self.name}`",
            f"{cost.seconds:.1f} passes",
            f"≤ {target}" if target else "",
        )


def contest_rows(bench: Bench) -> Iterator[Row]:
    yield bench.row("`fit_train.py`", bench.fit(), 40)
    yield bench.row("`predict.py`, fitted", bench.predict(), 10)
    yield bench.row("`predict.py`, fitted, `--jobs 1`", bench.predict("--jobs", 1))
    yield bench.row(
        "`predict.py`, shipped parameters, so with a refit", bench.run("predict.py", out="s.csv")
    )
    for method, target in (("beta_binomial", 15), ("experts", 50)):
        yield bench.row(
            f"`--method {method}`, its fit included", bench.predict("--method", method), target
        )
    report = bench.run("-m", "model", "report", "--params", bench.params, out="report.html")
    yield bench.row("`report`, fitted", report, 30)
    yield bench.row(
        "`pack`, shipped parameters",
        bench.run("-m", "model", "pack", "--force", out="entry.zip"),
        80,
    )


def scale_rows(scratch: Path, seed: int) -> Iterator[Row]:
    main = WORLDS["main"]
    for name, world in (
        ("10x-episodes", main._replace(episodes=EpisodeCounts(960, 0, 1920))),
        ("10x-ticks", main._replace(episodes=EpisodeCounts(96, 0, 192), cutoffs=(1920, 2560))),
    ):
        bench = Bench(name, read_kit(write_kit(scratch / name, world, seed)), scratch)
        fit, predict = bench.fit(repeats=1), bench.predict(repeats=2)
        yield bench.row("`fit_train.py`", fit)
        yield bench.row("`predict.py`, fitted", predict, 10)
        peaks = f"{predict.peak_mib:.0f} and {fit.peak_mib:.0f} MiB"
        yield f"Peak memory of a process, predicting and fitting, `{name}`", peaks, "≤ 100"


def one_episode_row(scratch: Path, seed: int) -> Row:
    world = WORLDS["main"]._replace(episodes=EpisodeCounts(0, 0, 1))
    kit = write_kit(scratch / "one", world, seed)
    bare = run("-c", "import argparse, csv, json", repeats=15).seconds
    ours = run("predict.py", "--data", kit, "--out", scratch / "s.csv", "--no-refit", repeats=15)
    return "One episode, `--no-refit`", f"{1000 * ours.seconds:.0f} ms", f"≤ {3000 * bare + 50:.0f}"


def stage_rows(bench: Bench) -> Iterator[tuple[str, str]]:
    """Shares of one process's time, under the profiler."""
    with cProfile.Profile() as profile:
        submission_text(predict(bench.kit, "test", read_params(bench.params)).forecasts)
    functions = pstats.Stats(profile).get_stats_profile()
    shares = {stage: functions.func_profiles[name].cumtime for stage, name in STAGES.items()}
    shares["the rest"] = functions.total_tt - sum(shares.values())
    for stage, seconds in shares.items():
        yield stage, f"{seconds / functions.total_tt:.0%}"


def unpacked(path: Path, scratch: Path) -> Kit:
    """A pass is defined on a plain file, so a ZIP is unpacked first."""
    if not path.is_dir():
        unpack_archive(path, scratch / path.stem)
    return read_kit(path if path.is_dir() else scratch / path.stem)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--time", nargs="+", type=Path, metavar="KIT", help="kits to time")
    parser.add_argument("--excess", nargs="+", type=Path, metavar="KIT", help="kits with bayes.csv")
    parser.add_argument("--seed", type=int, default=1, help="of the kits that are made here")
    parser.add_argument("--quick", action="store_true", help="only time kits of the contest's size")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        kits = {path.stem: unpacked(path, scratch) for path in args.time or ()} or {
            name: read_kit(write_kit(scratch / name, WORLDS[name], args.seed))
            for name in ("main", "adaptation")
        }
        benches = [Bench(name, kit, scratch) for name, kit in kits.items()]
        rows = chain(*map(contest_rows, benches), [one_episode_row(scratch, args.seed)])
        if not args.quick:
            rows = chain(rows, scale_rows(scratch, args.seed))
        title = f"Python {platform.python_version()}, {default_jobs()} jobs"
        print_table(f"Time and memory: {title}", ("", "Measured", "Target"), rows)
        print_table(
            "Where `predict.py` spends its time", ("Stage", "Share"), stage_rows(benches[0])
        )
    if not args.quick:
        print_accuracy(args.excess or (), args.seed)


if __name__ == "__main__":
    main()
