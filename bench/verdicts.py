"""False alarms and detections of the verdict, over fresh seeds.

A false alarm is a `misfit` after a default fit on a world that the model covers. A detection is a
`misfit` on a twist, with parameters pinned from a plain kit that has the same lag pairs.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from model import api
from model.episode import Episode
from model.findings import MISFIT, Verdict
from model.params import Params
from model.simulate.play import stream_split
from model.simulate.worlds import MAIN_RULES, TWISTS, WORLDS, EpisodeCounts, read_world
from model.support.workers import Workers

from .measure import print_table
from .twists import parse_arguments


def histories(name: str, split: str, seed: int, counts: EpisodeCounts) -> list[Episode]:
    return [each.episode for each in stream_split(read_world(name, counts), split, seed)]


def verdict_on(episodes: list[Episode], params: Params, workers: Workers) -> Verdict:
    diagnosis = api.diagnose(episodes, params, workers)
    return Verdict(diagnosis.verdict, diagnosis.findings)


def misfits(verdicts: Sequence[Verdict]) -> str:
    return f"{sum(each.verdict == MISFIT for each in verdicts)} of {len(verdicts)}"


def commonest(verdicts: Sequence[Verdict]) -> tuple[str, str]:
    """The most points at stake, and the first finding that came most often."""
    firsts = Counter(each.findings[0].words for each in verdicts if each.findings)
    if not firsts:
        return "", ""
    return f"{max(each.points for each in verdicts):.1f}", firsts.most_common(1)[0][0]


def false_alarms(
    names: Sequence[str], seeds: Sequence[int], counts: EpisodeCounts, workers: Workers
) -> Iterator[list[str]]:
    all_train: list[Verdict] = []
    all_fresh: list[Verdict] = []
    for name in names:
        fits = [api.fit(histories(name, "train", seed, counts), None, workers) for seed in seeds]
        train = [params.verdict for params in fits if params.verdict]
        fresh = [
            verdict_on(histories(name, "validation", seed, counts), params, workers)
            for seed, params in zip(seeds, fits, strict=True)
        ]
        all_train += train
        all_fresh += fresh
        yield [f"`{name}`", misfits(train), misfits(fresh), *commonest(train + fresh)]
    yield ["All", misfits(all_train), misfits(all_fresh), "", ""]


def detections(
    names: Sequence[str], seeds: Sequence[int], counts: EpisodeCounts, workers: Workers
) -> Iterator[list[str]]:
    @cache
    def pinned(plain: str, seed: int) -> Params:
        return api.fit(histories(plain, "train", seed, counts), None, workers)

    for name in names:
        plain = "main" if TWISTS[name].mechanism.rules == MAIN_RULES else "adaptation"
        verdicts = [
            verdict_on(histories(name, "validation", seed, counts), pinned(plain, seed), workers)
            for seed in seeds
        ]
        yield [f"`{name}`", misfits(verdicts), *commonest(verdicts)]


def main() -> None:
    args = parse_arguments(__doc__, WORLDS)
    counts, last = EpisodeCounts(*args.episodes), ("Points at stake", "First finding")
    with Workers() as workers:
        if twists := [name for name in args.worlds if name in TWISTS]:
            rows = detections(twists, args.seeds, counts, workers)
            print_table("Detections, with pinned parameters", ("World", "Misfits", *last), rows)
        rows = false_alarms(args.worlds, args.seeds, counts, workers)
        header = ("World", "Misfits on train", "On a fresh split", *last)
        print_table("False alarms, after a default fit", header, rows)


if __name__ == "__main__":
    main()
