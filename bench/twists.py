"""A default fit on worlds with a twist, beside the informed forecast.

Points are of 60. Times are CPU time on one core, without reading files, in passes of a kit of the
contest's size; the forecast's is scaled to that kit's test split. "True" is the forecast with the
true constants, where the joint model can hold them.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from model import api
from model.contest.answers import Answer, Answers, query_error
from model.contest.kit import Metadata, read_kit
from model.contest.score import Score, score
from model.episode import Forecast
from model.simulate.kit import write_kit
from model.simulate.play import Simulated, stream_split
from model.simulate.reel import Reel
from model.simulate.worlds import MAIN, TWISTS, EpisodeCounts, World, read_world

from .informed import informed_forecasts
from .measure import on_all_cores, one_pass, print_table
from .truth import differences, needs_chain, true_params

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
HEADER = (
    "World",
    "Seed",
    "Rules and terms",
    "Verdict",
    "Points",
    "Informed",
    "Sketch",
    "Loss on full histories / informed",
    "Loss / true",
    "Fit, passes",
    "Forecast, passes",
)


def trial(name: str, world: World, reel: type[Reel], seed: int, a_pass: float) -> list[object]:
    """The row of one world and seed."""
    train = [each.episode for each in stream_split(world, "train", seed, reel)]
    validation = list(stream_split(world, "validation", seed, reel))
    episodes = [each.episode.before(each.episode.cutoff) for each in validation]
    start = process_time()
    params = api.fit(train)
    fitted = process_time()
    forecasts = api.forecast(episodes, params)
    forecasting = (process_time() - fitted) * MAIN.episodes.test / len(episodes)

    answers = answers_of(validation, api.forecast(episodes, api.fit(train, "pooled")))
    ours, informed_points, over_informed, over_true = score(answers, forecasts), "", "", ""
    if not world.mechanism.offset_memory:
        told = [informed_forecasts(world.mechanism, each) for each in validation]
        informed = score(answers, {query: f for part in told for query, f in part.items()})
        informed_points = f"{informed.technical_points:.2f}"
        over_informed = f"{full_history_loss(ours) / full_history_loss(informed):.2f}"
    if reel is Reel and not needs_chain(world):
        true = score(answers, api.forecast(episodes, true_params(world)))
        over_true = f"{ours.mean_loss_ratio / true.mean_loss_ratio:.2f}"
    return [
        f"`{name}`",
        seed,
        "; ".join(differences(params, world)) or "as planted",
        params.verdict.verdict if params.verdict else "",
        f"{ours.technical_points:.2f}",
        informed_points,
        SKETCH_POINTS.get(name, ""),
        over_informed,
        over_true,
        f"{(fitted - start) / a_pass:.0f}",
        f"{forecasting / a_pass:.0f}",
    ]


def full_history_loss(result: Score) -> float:
    parts = result.by_condition
    return sum(parts[name].loss_ratio for name in parts if name != "short_history")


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


def parse_arguments(
    about: str | None, worlds: Iterable[str], seeds: Iterable[int] = (1,)
) -> Namespace:
    parser = ArgumentParser(description=about)
    parser.add_argument("worlds", nargs="*", default=list(worlds), metavar="WORLD")
    parser.add_argument("--seeds", nargs="+", type=int, default=list(seeds))
    counts = ("TRAIN", "VALIDATION")
    parser.add_argument("--episodes", nargs=2, type=int, default=(96, 96), metavar=counts)
    return parser.parse_args()


def print_trials(
    title: str,
    args: Namespace,
    find: Callable[[str], tuple[World, type[Reel]]] = lambda name: (read_world(name), Reel),
) -> None:
    """`find` gives the world of each name, and the machines that play it."""
    counts, a_pass = EpisodeCounts(*args.episodes), seconds_of_a_pass()
    found = {name: find(name) for name in args.worlds}
    cases = (
        (name, world._replace(episodes=counts), reel, seed, a_pass)
        for name, (world, reel) in found.items()
        for seed in args.seeds
    )
    print_table(title, HEADER, on_all_cores(trial, cases))


if __name__ == "__main__":
    print_trials("Twists", parse_arguments(__doc__, TWISTS))
