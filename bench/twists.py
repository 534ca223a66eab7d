"""A default fit on worlds with a twist, beside the informed forecast.

Points are of 60. Times are CPU time on one core, without reading files, in passes of a kit of the
contest's size; the forecast's is scaled to that kit's test split.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from model import api
from model.contest.answers import Answer, Answers, query_error
from model.contest.kit import Metadata, read_kit
from model.contest.score import Score, score
from model.episode import Episode, Forecast
from model.params import Params
from model.simulate.kit import write_kit
from model.simulate.play import Simulated, stream_split
from model.simulate.reel import Reel
from model.simulate.worlds import MAIN, TWISTS, EpisodeCounts, World, read_world

from .informed import informed_forecasts
from .measure import one_pass, print_table

# A hidden Markov chain for each machine, on another simulator and one seed: a floor to beat.
SKETCH_POINTS = {
    "partial": 55.6,
    "fades": 52.6,
    "flips-back": 57.2,
    "restless": 53.0,
    "new-rule": 58.2,
    "uneven": 57.7,
}
TIMED_EPISODES = 24  # enough rows to time a pass on, and quick to simulate


class Trial(NamedTuple):
    """One world and seed: all that a column may want."""

    name: str
    seed: int
    world: World
    episodes: list[Episode]  # of validation, without labels
    params: Params
    ours: Score
    informed: Score
    fit_passes: float
    forecast_passes: float


def full_history_loss(result: Score) -> float:
    parts = result.by_condition
    return sum(parts[name].loss_ratio for name in parts if name != "short_history")


COLUMNS: dict[str, Callable[[Trial], object]] = {
    "World": lambda t: f"`{t.name}`",
    "Seed": lambda t: t.seed,
    "Ours": lambda t: f"{t.ours.technical_points:.2f}",
    "Informed": lambda t: f"{t.informed.technical_points:.2f}",
    "Loss on full histories / informed": lambda t: (
        f"{full_history_loss(t.ours) / full_history_loss(t.informed):.2f}"
    ),
    "Sketch": lambda t: SKETCH_POINTS.get(t.name, ""),
    "Fit, passes": lambda t: f"{t.fit_passes:.0f}",
    "Forecast, passes": lambda t: f"{t.forecast_passes:.0f}",
}


def run_trial(name: str, world: World, reel: type[Reel], seed: int, a_pass: float) -> Trial:
    train = [each.episode for each in stream_split(world, "train", seed, reel)]
    validation = list(stream_split(world, "validation", seed, reel))
    episodes = [each.episode.before(each.episode.cutoff) for each in validation]
    start = process_time()
    params = api.fit(train)
    fitted = process_time()
    forecasts = api.forecast(episodes, params)
    forecasting = (process_time() - fitted) * MAIN.episodes.test / len(episodes)
    answers = answers_of(validation, api.forecast(episodes, api.fit(train, "pooled")))
    informed: dict[str, Forecast] = {}
    for each in validation:
        informed |= informed_forecasts(world.mechanism, each)
    scores = score(answers, forecasts), score(answers, informed)
    passes = (fitted - start) / a_pass, forecasting / a_pass
    return Trial(name, seed, world, episodes, params, *scores, *passes)


def answers_of(simulations: list[Simulated], reference: dict[str, Forecast]) -> Answers:
    queries = {}
    for each in simulations:
        for machine, truth in zip(each.episode.machines, each.forecasts, strict=True):
            pooled, episode_id = reference[machine.query_id], each.episode.episode_id
            error, outcome = query_error(pooled, truth), machine.label or 0
            queries[machine.query_id] = Answer(
                episode_id, each.condition, truth, pooled, error, outcome
            )
    return Answers(Metadata("bench", "bench", 60), queries)


def seconds_of_a_pass() -> float:
    with TemporaryDirectory() as folder:
        world = MAIN._replace(episodes=EpisodeCounts(0, 0, TIMED_EPISODES))
        kit = read_kit(write_kit(Path(folder), world, 0))
        return one_pass(kit, process_time) * MAIN.episodes.test / TIMED_EPISODES


def parse_arguments(about: str | None, worlds: Iterable[str]) -> Namespace:
    parser = ArgumentParser(description=about)
    parser.add_argument("worlds", nargs="*", default=list(worlds), metavar="WORLD")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    counts = ("TRAIN", "VALIDATION")
    parser.add_argument("--episodes", nargs=2, type=int, default=(96, 96), metavar=counts)
    return parser.parse_args()


def print_trials(
    title: str, args: Namespace, find: Callable[[str], tuple[World, type[Reel]]]
) -> None:
    """`find` gives the world of each name, and the machines that play it."""
    counts, a_pass = EpisodeCounts(*args.episodes), seconds_of_a_pass()
    found = {name: find(name) for name in args.worlds}
    trials = (
        run_trial(name, world._replace(episodes=counts), reel, seed, a_pass)
        for name, (world, reel) in found.items()
        for seed in args.seeds
    )
    print_table(title, list(COLUMNS), ([cell(t) for cell in COLUMNS.values()] for t in trials))


if __name__ == "__main__":
    print_trials("Twists", parse_arguments(__doc__, TWISTS), lambda name: (read_world(name), Reel))
