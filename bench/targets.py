"""The time and memory of each command and API call, beside their targets."""

import platform
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from model import api
from model.contest.kit import Kit
from model.contest.split import read_tables
from model.params import read_params
from model.prediction import predict
from model.simulate.kit import write_kit
from model.simulate.worlds import MAIN, WORLDS, EpisodeCounts
from model.support.workers import default_jobs

from .measure import on_all_cores, one_pass, print_table, run, seconds, unpacked

HEADER = ("Kit", "What", "Seconds", "Passes", "Peak MiB", "Target")
Row = list[str]
SMALL = MAIN._replace(episodes=EpisodeCounts(4, 0, 4))
TWISTED = {
    name: WORLDS[name]._replace(episodes=EpisodeCounts(96, 0, 192))
    for name in ("several", "partner", "contagion", "restless", "new-rule")  # the slowest
}
LARGE = {
    "10x-episodes": MAIN._replace(episodes=EpisodeCounts(960, 0, 1920)),
    "10x-ticks": MAIN._replace(episodes=EpisodeCounts(96, 0, 192), cutoffs=(1920, 2560)),
}
# The arguments of each command, but for --data. FITTED is what `fit_train.py` wrote.
COMMANDS = {
    "`fit_train.py`": "fit_train.py --out FITTED",
    "`predict.py`, no flags": "predict.py --out OUT.csv",
    "`pack`, no flags": "-m model pack --force --out OUT.zip",
    "`predict.py`, fitted": "predict.py --params FITTED --out OUT.csv",
    "`predict.py`, fitted, `--jobs 1`": "predict.py --params FITTED --out OUT.csv --jobs 1",
    "`diagnose`, fitted": "-m model diagnose --params FITTED",
    "`explain`, fitted": "-m model explain --params FITTED --out OUT.csv",
    "`report`, fitted": "-m model report --params FITTED --out OUT.html",
}
FIT, FIRST, PACK, FITTED, ONE_JOB, DIAGNOSE, EXPLAIN, REPORT = COMMANDS
PASSES = dict(zip(COMMANDS, (f"≤ {n}" for n in (20, 26, 36, 8, 12, 14, 14, 14)), strict=True))
MEMORY = dict.fromkeys((FIT, FIRST, PACK, FITTED, DIAGNOSE, EXPLAIN), "≤ 100 MiB")


class Bench:
    """One kit's commands, timed in its own passes."""

    def __init__(self, kit: Kit, scratch: Path, repeats: int) -> None:
        self.kit, self.name, self.repeats = kit, Path(kit.name).name, repeats
        self.fitted, self.out = scratch / f"{self.name}.json", scratch / "out"

    def commands(self, targets: dict[str, str], log: bool = False) -> Iterator[Row]:
        """With `log`, the test history stands alone, in place of the kit."""
        data = self.kit.file("test", "history.csv") if log else self.kit.name
        for what, target in targets.items():
            words = [
                word.replace("FITTED", str(self.fitted)).replace("OUT", str(self.out))
                for word in COMMANDS[what].split()
            ]
            cost = run(*words, "--data", data, repeats=self.repeats)
            yield [*self._timed(what + ", bare log" * log, cost[0]), f"{cost[1]:.0f}", target]

    def calls(self) -> Iterator[Row]:
        """In this process, with the default of one job."""
        kit, params = self.kit, read_params(self.fitted)
        train, test = kit.episodes("train", labels=True), kit.episodes("test")
        calls: dict[str, Callable[[], object]] = {
            "kit.episodes": partial(kit.episodes, "test"),
            "read_tables": partial(read_tables, kit.file("test", "history.csv")),
            "fit": partial(api.fit, train),
            "predict": partial(predict, kit, "test", params),
            **{f.__name__: partial(f, test, params) for f in (api.forecast, api.diagnose)},
            "explain": partial(api.explain, test, params),
        }
        for name, call in calls.items():
            best = min(seconds(call) for _ in range(self.repeats))
            yield [*self._timed(f"`{name}()`", best), "", ""]

    def _timed(self, what: str, time: float) -> Row:
        return [f"`{self.name}`", what, f"{time:.2f}", f"{time / one_pass(self.kit):.1f}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    about = "of the contest's size (default: both rounds, simulated)"
    parser.add_argument("kits", nargs="*", type=Path, metavar="KIT", help=about)
    parser.add_argument("--seed", type=int, default=1, help="of the kits that are made here")
    parser.add_argument("--repeats", type=int, default=3, help="the best is shown")
    parser.add_argument("--quick", action="store_true", help="leave out twisted and large kits")
    args = parser.parse_args()
    worlds = {} if args.kits else {name: WORLDS[name] for name in ("main", "adaptation")}
    worlds = ({} if args.quick else LARGE | TWISTED) | worlds | {"4-episodes": SMALL}
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        cases = [(scratch / name, world, args.seed) for name, world in worlds.items()]
        list(on_all_cores(write_kit, cases))

        def bench(path: Path, repeats: int = args.repeats) -> Bench:
            return Bench(unpacked(path, scratch), scratch, repeats)

        usual = [*map(bench, args.kits or (scratch / "main", scratch / "adaptation"))]
        small = bench(scratch / "4-episodes")
        parts = [each.commands(PASSES) for each in usual]
        parts += [usual[0].commands({FIRST: ""}, log=True)]
        parts += [small.commands(dict.fromkeys(COMMANDS, ""))]
        if not args.quick:
            slow = dict.fromkeys(TWISTED, {FIT: "≤ 150", FITTED: "≤ 40"})  # noqa: RUF024
            slow |= {"10x-episodes": MEMORY, "10x-ticks": {FIT: "", FITTED: ""}}
            parts += [bench(scratch / name, 1).commands(slow[name]) for name in slow]
        parts += [usual[0].calls(), small.calls()]  # last, as a child inherits our peak memory
        title = f"Time and memory: Python {platform.python_version()}, {default_jobs()} jobs"
        print_table(title, HEADER, chain(*parts))


if __name__ == "__main__":
    main()
