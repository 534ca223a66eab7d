"""A split's tables, on disk or in memory, to episodes."""

from collections.abc import Mapping
from typing import Any

from ..episode import Episode, Machine, in_neutral_order
from .history import read_history
from .queries import read_labels, read_queries
from .table import Source, as_source


def read_tables(history: Any, queries: Any = None) -> list[Episode]:
    """The episodes in tables with the columns of history.csv and queries.csv.

    A table is a data frame, a mapping of columns, rows as mappings, or a CSV file's path.
    Without `queries`, each machine is asked about the tick after its episode's last.

    >>> read_tables([{"episode_id": "e", "machine_id": "m", "tick": 0, "payout": 5}])
    [<Episode 'e': 1 machine, 1 spin, cutoff 1>]
    """
    listed = None if queries is None else as_source(queries, "queries")
    return read_split(as_source(history, "history"), listed)


def read_split(
    history: Source, queries: Source | None, labels: Source | None = None
) -> list[Episode]:
    """The episodes, in an order that depends on neither the rows' order nor the IDs."""
    outcomes: Mapping[str, int] = {}
    if queries is None:
        from .bare_log import read_bare_log

        listed, spins = read_bare_log(history)
    else:
        listed = read_queries(queries)
        outcomes = read_labels(labels, listed) if labels else {}
        spins = read_history(history, listed.values())
    groups: dict[tuple[str, int], list[Machine]] = {}
    for query_id, (episode_id, machine_id, kind, signal, cutoff) in listed.items():
        own = bytes(spins.pop((episode_id, machine_id)))
        machine = Machine(query_id, machine_id, kind, signal, own, outcomes.get(query_id))
        groups.setdefault((episode_id, cutoff), []).append(machine)
    return in_neutral_order(Episode(*key, tuple(group)) for key, group in groups.items())
