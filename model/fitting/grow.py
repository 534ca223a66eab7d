"""Growing a better rule from the scores of the parities.

A truth table's cell is a signed sum of parities. So once each parity's agreement with the wins is
known, the best table over some lags is read off, cell by cell, rather than searched for.
"""

from collections.abc import Iterable
from math import fsum, log

from ..bits import rule_holds
from ..rule import MAX_RULE_LAGS, Lags, Rule, lag_sets, parity
from .rough import Record, Verdict

LAG_SETS = lag_sets(*range(MAX_RULE_LAGS + 1))
PARITIES = [parity(*lags) for lags in LAG_SETS[1:]]


def parity_scores(record: Record, verdict: Verdict) -> list[float]:
    """For each of LAG_SETS, Σ_t parity(t)·log(P(spin | X = +1) / P(spin | X = −1)).

    The verdict on a rule that is roughly right supplies the flip and the two win rates.
    """
    up, down = verdict.split.rates()
    per_win, per_loss = log(up / down), log((1 - up) / (1 - down))
    scores = []
    for rule in [None, *PARITIES]:
        ticks = record.complete(rule.lags if rule else ())
        even = rule_holds(rule, record.planes.won, ticks) if rule else ticks
        agrees = even ^ (ticks & ~verdict.unflipped)
        wins = ticks & record.planes.won
        win_lead = 2 * (agrees & wins).bit_count() - wins.bit_count()
        lead = 2 * agrees.bit_count() - ticks.bit_count()
        scores.append(per_win * win_lead + per_loss * (lead - win_lead))
    return scores


def grown(machines: Iterable[list[float]]) -> list[Rule]:
    """The best rule of one, two and three lags, for machines with these parity scores."""
    scores = dict(zip(LAG_SETS, map(fsum, zip(*machines, strict=True)), strict=True))
    rules = []
    for size in range(1, MAX_RULE_LAGS + 1):
        tables = {lags: _cell_scores(scores, lags) for lags in LAG_SETS if len(lags) == size}
        lags = max(tables, key=lambda lags: round(fsum(map(abs, tables[lags])), 6))
        rule = _simplest(lags, "".join("+-"[cell < -1e-6] for cell in tables[lags]))
        if rule.lags and rule not in rules:
            rules.append(rule)
    return rules


def _cell_scores(scores: dict[Lags, float], lags: Lags) -> list[float]:
    """The Walsh-Hadamard transform: what each cell of the table gains by being "+"."""
    subsets: list[Lags] = [()]
    for lag in lags:
        subsets += [(*subset, lag) for subset in subsets]
    cells = [scores[subset] for subset in subsets]
    for _ in lags:
        pairs = list(zip(cells[::2], cells[1::2], strict=True))
        cells = [a + b for a, b in pairs] + [a - b for a, b in pairs]
    return cells


def _simplest(lags: Lags, table: str) -> Rule:
    """The rule in its canonical form, without idle lags.

    >>> _simplest((1, 2, 5), "-+-++-+-")
    Rule(lags=(1, 5), table='+--+', size_lag=None)
    """
    for k in range(len(lags)):
        lost, won = ("".join(m for c, m in enumerate(table) if c >> k & 1 == bit) for bit in (0, 1))
        if lost == won:
            return _simplest(lags[:k] + lags[k + 1 :], lost)
    return Rule(lags, table).canonical() if lags else Rule()
