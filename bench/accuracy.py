"""Excess over the Bayes forecast, split into what inference loses and what the fit loses."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from model.inference.pruning import UNPRUNED

from model import api, prediction
from model.contest.answers import read_answers, read_bayes
from model.contest.kit import Kit, read_kit
from model.contest.score import CONDITIONS, score
from model.episode import Episode, Forecast
from model.inference.infer import infer
from model.mechanism import Mechanism
from model.methods.registry import JOINT, RIVALS
from model.params import Params, read_params
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import Workers

from .measure import ROOT, print_table
from .truth import true_mechanism

HEADER = ("Kit", "Parameters", "Points", "R / Bayes R", "Excess", *CONDITIONS)


def print_accuracy(paths: Iterable[Path], seed: int) -> None:
    """For the kits given, and for two made here, where unpruned inference stands in for Bayes."""
    with Workers() as workers, TemporaryDirectory() as folder:
        tables = [
            _rows(path.stem, kit := read_kit(path), read_bayes(kit), workers) for path in paths
        ]
        for name in ("main", "adaptation"):
            world = WORLDS[name]._replace(episodes=EpisodeCounts(96, 400, 0))
            kit = read_kit(write_kit(Path(folder, name), world, seed))
            parts = workers.map(
                partial(_unpruned, true_mechanism(world)), kit.episodes("validation")
            )
            bayes = {query: forecast for part in parts for query, forecast in part}
            tables.append(_rows(f"{name}, seed {seed}", kit, bayes, workers))
        print_table("Accuracy on validation", HEADER, (row for table in tables for row in table))


def _unpruned(mechanism: Mechanism, episode: Episode) -> list[tuple[str, Forecast]]:
    forecasts = infer(
        episode, mechanism, UNPRUNED._replace(story=1e-12, condition=1e-12)
    ).forecasts()
    return [(m.query_id, f) for m, f in zip(episode.machines, forecasts, strict=True)]


def _rows(name: str, kit: Kit, bayes: dict[str, Forecast], workers: Workers) -> Iterator[list[str]]:
    answers, episodes = read_answers(kit), kit.episodes("validation")
    best = score(answers, bayes).mean_loss_ratio
    predict = partial(prediction.predict, kit, "validation", workers=workers)
    true = Params(JOINT, true_mechanism(WORLDS[kit.metadata().round]), "")
    entries = {
        "true constants": api.forecast(episodes, true, workers),
        "fitted on " + ("train" if kit.has("train") else "its histories"): predict(None).forecasts,
        "default: shipped, refit allowed": predict(read_params(ROOT / "params.json")).forecasts,
    } | {f"`{rival}`": predict(None, method=rival).forecasts for rival in RIVALS}
    for label, forecasts in entries.items():
        result, excess = score(answers, forecasts), score(answers.with_truth(bayes), forecasts)
        ratios = [excess.mean_loss_ratio, *(excess.by_condition[c].loss_ratio for c in CONDITIONS)]
        points = f"{60 / (1 + result.mean_loss_ratio):.3f}"
        yield [
            name,
            label,
            points,
            f"{result.mean_loss_ratio / best:.3f}",
            *(f"{r:.5f}" for r in ratios),
        ]
