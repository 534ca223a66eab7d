"""The whole of `diagnose`: a backtest, the tests, and the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..contest.score import aligned, json_text
from ..episode import Episode, in_neutral_order, total_spins
from ..findings import Finding, Verdict
from ..fitting.e_step import e_step
from ..fitting.scans import scan
from ..fitting.search import Scanned, fit_joint, informative
from ..mechanism import Mechanism
from ..methods import baselines
from ..params import Params
from ..support.workers import Workers
from .backtest import Losses, backtest
from .verdict import judge


@dataclass(frozen=True)
class Diagnosis:
    """Iterating gives a row for each finding."""

    verdict: str
    findings: tuple[Finding, ...]  # of a misfit; the likeliest cause first
    method: str
    episodes: int
    spins: int
    backtest: tuple[Losses, ...]  # the method's first; empty if there was no spin to forecast

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (finding._asdict() for finding in self.findings)

    def line(self) -> str:
        return Verdict(self.verdict, self.findings).line()

    def json(self) -> str:
        lists = {n: [each._asdict() for each in getattr(self, n)] for n in ("findings", "backtest")}
        return json_text(vars(self) | lists)

    def text(self) -> str:
        rows = [["method", "spins", "log loss", "expected", "Brier loss", "expected"]]
        rows += [[name, f"{n:,}", *[f"{x:.3f}" for x in xs]] for name, n, *xs in self.backtest]
        return f"{aligned(rows)}\n{self.line()}\n"


def diagnosis(episodes: Sequence[Episode], params: Params, workers: Workers) -> Diagnosis:
    episodes = in_neutral_order(episodes)
    if isinstance(mechanism := params.state, Mechanism):
        sample = informative(episodes)
        statistics = e_step(mechanism, sample, workers)
        scanned = Scanned(sample, statistics, scan(mechanism, sample, statistics, workers))
    else:
        mechanism, _, scanned = fit_joint(episodes, workers)
    reference = Params("pooled_recent", baselines.fit(episodes), "")
    losses = tuple(backtest([params, reference], episodes, workers))
    verdict, findings = judge(mechanism, scanned)
    return Diagnosis(verdict, findings, params.method, len(episodes), total_spins(episodes), losses)
