"""For each simulated world: what was planted, what a default fit found, and at what cost."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from model import api
from model.contest.answers import read_answers
from model.contest.kit import read_kit
from model.contest.score import score
from model.mechanism import Mechanism
from model.methods.registry import JOINT
from model.params import Params, read_params
from model.simulate.kit import write_kit
from model.simulate.worlds import TWISTS, WORLDS, read_world
from model.support.workers import Workers
from model.words import CONSTANT_NAMES

from .measure import one_pass, print_table, run
from .truth import true_mechanism

TERMS = (
    "size_tilt",
    "signal_effect",
    "hot_effect",
    "peer_effect",
    "offset_spread",
    "offset_memory",
)
HEADER = ("World", "Planted", "Found", "R", "R / best", "R / `pooled_recent`", "Fit, passes")


def row(name: str, seed: int, validation: int, workers: Workers) -> list[object]:
    world = read_world(name)
    world = world._replace(episodes=world.episodes._replace(validation=validation))
    with TemporaryDirectory() as folder:
        kit, fitted = read_kit(write_kit(folder, world, seed)), Path(folder, "params.json")
        passes = run("fit_train.py", "--data", folder, "--out", fitted).seconds / one_pass(kit)
        params, answers, episodes = (
            read_params(fitted),
            read_answers(kit),
            kit.episodes("validation"),
        )
        recent = api.fit(kit.episodes("train", labels=True), "pooled_recent")
    ours, best, simple = (
        score(answers, api.forecast(episodes, each, workers)).mean_loss_ratio
        for each in (params, Params(JOINT, true_mechanism(world), ""), recent)
    )
    found = (
        _differences(params.state, true_mechanism(world))
        if params.method == JOINT
        else params.method
    )
    ratios = [f"{ours:.4f}", f"{ours / best:.2f}", f"{ours / simple:.2f}"]
    return [f"`{name}`", world.description, found, *ratios, f"{passes:.0f}"]


def _differences(found: Mechanism, planted: Mechanism) -> str:
    """How many planted rules were found, with their size lags, and any term not as planted."""
    ours, theirs = ({r.canonical() for r, _ in m.rules if r.inputs} for m in (found, planted))
    notes = [f"{len(ours & theirs)} of {len(theirs)} rules" if theirs else "no rule"]
    notes += [f"{len(ours - theirs)} false"] * bool(ours - theirs)
    notes += [f"K {found.strength:.2f}"] * bool(found.strength)
    notes += [f"peer lag {found.peer_lag}"] * bool(found.peer_effect)
    for term in TERMS:
        is_found, is_planted = bool(getattr(found, term)), bool(getattr(planted, term))
        if is_found != is_planted and (term != "peer_effect" or is_found):
            notes.append(f"{'false' if is_found else 'missed'} {CONSTANT_NAMES[term]}")
    return ", ".join(notes)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    plain = [name for name in WORLDS if name not in TWISTS]
    parser.add_argument("worlds", nargs="*", default=plain, help="names or world files")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--validation", type=int, default=192, help="episodes to score on")
    args = parser.parse_args()
    with Workers() as workers:
        rows = (row(name, args.seed, args.validation, workers) for name in args.worlds)
        print_table(f"Worlds, seed {args.seed}", HEADER, rows)


if __name__ == "__main__":
    main()
