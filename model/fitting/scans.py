"""Scan the residuals: what would explain the spins better than the mechanism does?

Every test is cautious, as the hidden terms have already taken up what they can.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from operator import add

from ..episode import Episode
from ..fast.columns import column
from ..mechanism import Effect
from ..support.workers import Workers
from ..win_rule import TERMS, Search, Setting, Term, views
from . import block_scan, return_scan, term_scan
from .e_step import MachineResiduals, Statistics
from .leads import ALL_LAGS, Lead, Sums, TestedMachine
from .term_scan import Settings

BATCH = 72  # machines to a task: enough to repay setting up a sheet
STRIDE = 6  # of settings that differ by degree, one in this many shows if the rest are worth it
Batch = list[tuple[Episode, list[MachineResiduals]]]


def scan(episodes: Sequence[Episode], statistics: Statistics, workers: Workers) -> list[Lead]:
    """Every test, those with the most to gain first. The statistics must be these episodes'."""
    batches: list[Batch] = [[]]
    for pair in zip(episodes, statistics.residuals, strict=True):
        if sum(len(machines) for _, machines in batches[-1]) >= BATCH:
            batches.append([])
        batches[-1].append(pair)
    kinds = sorted({machine.kind for episode in episodes for machine in episode.machines})
    settings = {name: first_settings(term, kinds) for name, term in TERMS.items()}
    sums = workers.map(partial(_all_sums, settings), batches)
    terms, blocks, ages = map(_total, zip(*sums, strict=True))
    leads = [*term_scan.leads(terms), *block_scan.leads(blocks), *return_scan.leads(ages)]

    rest = {}
    for subject, evidence, penalty, _ in leads:
        if isinstance(subject, Effect) and evidence > penalty / 2:
            listed, tried = subject.declaration.settings, settings[subject.term]
            if not isinstance(listed, Search) and len(listed) > len(tried):
                rest[subject.term] = [each for each in listed if each not in tried]
    if rest:
        leads += term_scan.leads(_total(workers.map(partial(_term_sums, rest), batches)))
    return sorted(leads, key=lambda lead: -round(lead.gain, 6))


def first_settings(term: Term, kinds: list[str]) -> Sequence[Setting]:
    if isinstance(term.settings, Search):
        searched: dict[Search, Sequence[Setting]] = {Search.LAGS: ALL_LAGS, Search.TYPES: kinds}
        return searched.get(term.settings, ())
    return term.settings[2::STRIDE] if term.has_degrees else term.settings


def _all_sums(settings: Settings, batch: Batch) -> tuple[Sums, Sums, Sums]:
    if not (machines := _machines(batch)):
        return {}, {}, {}
    return term_scan.sums(settings, machines), block_scan.sums(machines), return_scan.sums(machines)


def _term_sums(settings: Settings, batch: Batch) -> Sums:
    return term_scan.sums(settings, machines) if (machines := _machines(batch)) else {}


def _machines(batch: Batch) -> list[TestedMachine]:
    machines = []
    for episode, residuals in batch:
        seen = views(episode)
        machines += [TestedMachine(seen[m.number], m, column(m.residuals)) for m in residuals]
    return machines


def _total(parts: Iterable[Sums]) -> Sums:
    total: Sums = {}
    for part in parts:
        for key, numbers in part.items():
            total[key] = [*map(add, total[key], numbers)] if key in total else numbers
    return total
