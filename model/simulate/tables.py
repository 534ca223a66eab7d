"""Simulated episodes as the contest's CSV files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..contest.kit import ANSWERS, PRIVATE
from ..contest.submission import PROBABILITY_COLUMNS
from ..episode import PAYOUTS, UNSEEN, Episode, Forecast
from ..methods import baselines
from .play import Simulated

PROBABILITIES = ",".join(PROBABILITY_COLUMNS)
HEADERS = {
    "queries.csv": "query_id,episode_id,machine_id,machine_type,signal,cutoff",
    "history.csv": "episode_id,machine_id,tick,payout",
    "sample_submission.csv": f"query_id,{PROBABILITIES}",
    "labels.csv": "query_id,outcome",
    "conditions.csv": "query_id,condition",
    "targets.csv": f"query_id,episode_id,{PROBABILITIES},outcome",
    "reference.csv": f"query_id,{PROBABILITIES}",
}
PUBLIC = "public"
TABLES: dict[str, Mapping[str, Sequence[str]]] = {
    PUBLIC: {"train": [*HEADERS][:5], "validation": [*HEADERS], "test": [*HEADERS][:3]},
    PRIVATE: {"test": ANSWERS},
}


def write_split(
    folder: Path, split: str, simulations: Iterable[Simulated], train: baselines.PayoutCounts
) -> baselines.PayoutCounts:
    """Write a split of the kit in `folder`, holding one episode at a time.

    The reference forecasts come from the payout counts in `train`. Returns this split's own.
    """
    with ExitStack() as stack:
        files = {}
        for part, splits in TABLES.items():
            for name in splits.get(split, ()):
                (folder / part / split).mkdir(parents=True, exist_ok=True)
                files[name] = stack.enter_context((folder / part / split / name).open("wb"))
                files[name].write(f"{HEADERS[name]}\n".encode())

        def written(simulated: Simulated) -> Episode:
            for name, lines in _lines(simulated, train):
                if name in files:
                    files[name].write(lines.encode())
            return simulated.episode

        return baselines.fit(map(written, simulations))


def _lines(simulated: Simulated, train: baselines.PayoutCounts) -> Iterator[tuple[str, str]]:
    """Pairs of a file's name and lines for it. Legal IDs and types never need quoting."""
    episode_id, cutoff, machines = simulated.episode
    references = baselines.FORECASTERS["pooled"](simulated.episode, train)
    for machine, truth, reference in zip(machines, simulated.forecasts, references, strict=True):
        assert machine.label is not None
        query, payout = machine.query_id, PAYOUTS[machine.label]
        owner = f"{episode_id},{machine.machine_id}"
        seen = ((tick, outcome) for tick, outcome in enumerate(machine.spins) if outcome != UNSEEN)
        yield "queries.csv", f"{query},{owner},{machine.kind},{machine.signal},{cutoff}\n"
        yield "history.csv", "".join(f"{owner},{tick},{PAYOUTS[k]}\n" for tick, k in seen)
        yield "sample_submission.csv", f"{query},{_cells(baselines.UNIFORM)}\n"
        yield "labels.csv", f"{query},{payout}\n"
        yield "conditions.csv", f"{query},{simulated.condition}\n"
        yield "targets.csv", f"{query},{episode_id},{_cells(truth)},{payout}\n"
        yield "reference.csv", f"{query},{_cells(reference)}\n"


def _cells(forecast: Forecast) -> str:
    return ",".join(f"{p:.9f}" for p in forecast)
