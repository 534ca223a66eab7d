"""The command that makes a kit."""

from argparse import Namespace
from pathlib import Path

from ..simulate.kit import write_kit
from ..simulate.worlds import WORLDS, EpisodeCounts, read_world
from .console import Console
from .parser import Parser, whole_number


def simulate(parser: Parser, console: Console) -> None:
    """Write a whole kit in the contest's format, into DIR/public.

    The seed, the world and the test split's answers go into DIR/private.

    A kit that simulate did not make, or that has been edited since, is never
    overwritten.
    """
    parser.add("--out", required=True, type=Path, metavar="DIR", help="the kit's folder")
    add_world(parser, fewest_episodes=0)
    write_world(parser.parse("--out practice --world adaptation --seed 7"), console)


def add_world(parser: Parser, fewest_episodes: int) -> None:
    about = f"a world file (JSON), or one of {', '.join(WORLDS)} (default: main)"
    parser.add("--world", default="main", metavar="W", help=about)
    about = "the same world and seed give the same kit (default: 0)"
    parser.add("--seed", type=int, default=0, metavar="N", help=about)
    about = "how many episodes each split has (default: the world's)"
    count, splits = whole_number(fewest_episodes, 100_000), ("TRAIN", "VALIDATION", "TEST")
    parser.add("--episodes", nargs=3, type=count, metavar=splits, help=about)


def write_world(args: Namespace, console: Console) -> None:
    world = read_world(args.world, args.episodes and EpisodeCounts(*args.episodes))
    console.progress(f"Simulating {sum(world.episodes):,} episodes")
    public = write_kit(args.out, world, args.seed)
    counts = ", ".join(f"{count:,} {split}" for split, count in world.episodes._asdict().items())
    console.note(f"Wrote a kit of {counts} episodes to {public}")
