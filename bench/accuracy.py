"""Points, and excess over the Bayes forecast, on kits that have validation/bayes.csv.

The true constants show what inference loses; the rest of a fitted row is what the fit loses.
`bench.bias` has the mean excess over fresh seeds.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from model import api, prediction
from model.contest.answers import read_answers
from model.contest.kit import Kit
from model.contest.score import CONDITIONS, score
from model.contest.submission import read_forecasts
from model.methods.registry import RIVALS
from model.simulate.worlds import WORLDS, World
from model.support.workers import Workers

from .measure import print_table, unpacked
from .truth import differences, true_params

HEADER = ("Kit", "Forecast", "Points of 60", "Excess", *CONDITIONS)
OTHER_SIMULATOR = {"switch_rate": 0.02, "ramp": 16, "flip_range": (0.58, 0.78)}


def world_of(kit: Kit) -> World:
    """The kits with a train split are from another simulator, whose constants differ a little."""
    world = WORLDS[kit.metadata().round]
    other = world.mechanism._replace(**OTHER_SIMULATOR)  # type: ignore[arg-type]
    return world._replace(mechanism=other) if kit.has("train") else world


def rows(kit: Kit, workers: Workers) -> Iterator[list[str]]:
    """CSV files beside the kit's `public` folder are others' published forecasts."""
    answers, world = read_answers(kit), world_of(kit)
    bayes = answers.read_forecasts(kit.file("validation", "bayes.csv"))
    predict = partial(prediction.predict, kit, "validation", None, workers=workers)
    fitted = predict()
    found = "; ".join(differences(fitted.params, world)) or "rules and terms as planted"
    entries = {
        "Bayes": bayes,
        "true constants": api.forecast(fitted.episodes, true_params(world), workers),
        f"fitted on {'train' if kit.has('train') else 'its histories'} ({found})": fitted.forecasts,
        **{f"`{file.name}`": read_forecasts(file) for file in sorted(Path(kit.name).glob("*.csv"))},
        **{f"`{rival}`": predict(method=rival).forecasts for rival in RIVALS},
    }
    for label, forecasts in entries.items():
        points = 60 / (1 + score(answers, forecasts).mean_loss_ratio)
        excess = score(answers.with_truth(bayes), forecasts)
        ratios = [excess.mean_loss_ratio, *(excess.by_condition[c].loss_ratio for c in CONDITIONS)]
        yield [Path(kit.name).name, label, f"{points:.3f}", *(f"{r:.5f}" for r in ratios)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("kits", nargs="+", type=Path, metavar="KIT")
    paths = parser.parse_args().kits
    with Workers() as workers, TemporaryDirectory() as folder:
        table = (row for path in paths for row in rows(unpacked(path, Path(folder)), workers))
        print_table("Accuracy on validation", HEADER, table)


if __name__ == "__main__":
    main()
