"""Growing a better rule from the scores of the parities.

A truth table's cell is a signed sum of parities. So once each parity's agreement with the wins is
known, the best table over some lags is read off, cell by cell, rather than searched for.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from math import fsum

from ..rule import MAX_RULE_LAGS, Lags, Rule, lag_sets, parity, subsets
from ..support.numerics import vector_sum, walsh_hadamard


@cache
def parities(reach: int) -> list[Rule]:
    """Of each set of lags up to `reach` that a rule may have, from the empty one."""
    sets = lag_sets(*range(1, MAX_RULE_LAGS + 1), reach=reach)
    return [Rule(), *[parity(*lags) for lags in sets]]


def grown(rules: Sequence[Rule], machines: Iterable[list[float]]) -> list[Rule]:
    """The best rule of one, two and three lags, for machines that agree so with these parities."""
    totals = vector_sum(machines)
    scores = {rule.lags: total for rule, total in zip(rules, totals, strict=True)}
    found = []
    for size in range(1, MAX_RULE_LAGS + 1):
        tables = {lags: _cell_scores(scores, lags) for lags in scores if len(lags) == size}
        lags = max(tables, key=lambda lags: round(fsum(map(abs, tables[lags])), 6))
        rule = _simplest(lags, "".join("+-"[cell < -1e-6] for cell in tables[lags]))
        if rule.lags and rule not in found:
            found.append(rule)
    return found


def _cell_scores(scores: dict[Lags, float], lags: Lags) -> list[float]:
    """What each cell of the table gains by being "+"."""
    return walsh_hadamard([scores[subset] for subset in subsets(lags)])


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
