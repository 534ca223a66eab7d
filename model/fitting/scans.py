"""Score tests on the residuals: what would explain the spins better than the mechanism does?

Each test asks how the residuals line up with a feature f. With S = Σ residual·f and
I = Σ variance·f², a coefficient of S / I would gain about S² / 2I nats. Where f's sign may differ
between machines, or over time, the test is of whether S² is too large, summed over short blocks.
All of them are cautious: the hidden terms have already taken up what they can.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, zip_longest
from math import fsum, log
from operator import add, mul
from typing import Any, NamedTuple

from ..episode import MAX_LAG, Episode
from ..fast.bits import SpinSets
from ..fast.columns import VALUES, Column, column, mean
from ..fast.correlations import Sheet, lagged_sums, parity_squares
from ..mechanism import Effect, Mechanism
from ..rule import MAX_REACH, Lags
from ..support.numerics import dot, logsumexp
from ..support.workers import Workers
from ..win_rule import TERMS, Search, Setting, Term, View, views
from .e_step import MachineResiduals, Statistics
from .periods import LONGEST, best_period
from .structure import term_penalty

LAGS = range(1, MAX_REACH + 1)
BATCH = 48  # machines to a task: enough to repay setting up a sheet
FEW = 12  # machines of a batch that the costly tests see; what those look for is strong
BLOCK = 64  # ticks within which a sign is taken to hold: less than a change leaves on either side
TRIED_CHOICES = (-0.8, -0.3, 0.3, 0.8)  # coefficients for a hidden choice, which has no score test
BLOCK_PENALTY = 6.0  # as for a term, and the number of tests is added to it
# Sets of eight lags: the near ones, and enough others to hold each pair that reaches further
_QUARTERS = [tuple(LAGS[n : n + 4]) for n in range(0, MAX_REACH, 4)]
LAG_WINDOWS = [a + b for a, b in combinations(_QUARTERS, 2)]
Sums = dict[Any, list[float]]  # for each test, the sums that it needs; they add up over batches


class Lead(NamedTuple):
    """The result of one test."""

    subject: Effect | Lags | str  # a term; the lags of a parity; or the name of a constant
    evidence: float  # nats against there being nothing
    penalty: float  # what that must exceed, given how many such tests there are
    gain: float  # the nats that modelling it may gain, over all the machines scanned

    @property
    def is_significant(self) -> bool:
        return self.evidence > self.penalty


class _Scanned(NamedTuple):
    view: View
    found: MachineResiduals
    residuals: Column


def scan(
    mechanism: Mechanism, episodes: Sequence[Episode], statistics: Statistics, workers: Workers
) -> list[Lead]:
    """Every test, those with the most to gain first. The statistics must be these episodes'."""
    batches: list[list[tuple[Episode, list[MachineResiduals]]]] = [[]]
    for pair in zip(episodes, statistics.residuals, strict=True):
        if sum(len(machines) for _, machines in batches[-1]) >= BATCH:
            batches.append([])
        batches[-1].append(pair)
    kinds = sorted({machine.kind for episode in episodes for machine in episode.machines})
    tests = {name: _settings(term, kinds) for name, term in TERMS.items()}
    # Listed settings differ by degree, so a few of them show whether the rest are worth trying.
    coarse = {
        n: s[::4]
        if len(s) > 4 and TERMS[n].settings is not Search.LAGS and not TERMS[n].scales_rule
        else s
        for n, s in tests.items()
    }
    sums = _total(workers.map(partial(_batch_sums, coarse, True), batches))
    leads = list(_leads(mechanism, sums, statistics))
    promising = {
        lead.subject.term
        for lead in leads
        if isinstance(lead.subject, Effect) and lead.evidence > lead.penalty / 2
    }
    rest = {n: [s for s in tests[n] if s not in coarse[n]] for n in tests if n in promising}
    if any(rest.values()):
        sums |= _total(workers.map(partial(_batch_sums, rest, False), batches))
        leads = list(_leads(mechanism, sums, statistics))
    return sorted(leads, key=lambda lead: -round(lead.gain, 6))


def _settings(term: Term, kinds: list[str]) -> list[Setting]:
    if isinstance(term.settings, Search):
        return (
            [*LAGS] if term.settings is Search.LAGS else [*kinds] * (term.settings is Search.TYPES)
        )
    return [*term.settings]


def _total(parts: list[Sums]) -> Sums:
    total: Sums = {}
    for part in parts:
        for key, numbers in part.items():
            total[key] = [*map(add, total[key], numbers)] if key in total else numbers
    return total


def _batch_sums(
    tests: dict[str, list[Setting]],
    with_blocks: bool,
    batch: list[tuple[Episode, list[MachineResiduals]]],
) -> Sums:
    machines = []
    for episode, residuals in batch:
        seen = views(episode)
        machines += [
            _Scanned(seen[each.number], each, column(each.residuals)) for each in residuals
        ]
    if not machines:
        return {}
    sheet = Sheet([m.residuals for m in machines], [column(m.found.variances) for m in machines])
    along_rule = [
        _rule_sums(m.found.residuals, m.found.variances, m.found.pattern) for m in machines
    ]
    sums: Sums = {
        "level": [
            fsum([fsum(m.found.residuals) for m in machines]),
            fsum([fsum(m.found.variances) for m in machines]),
        ],
        "rule": list(map(fsum, zip(*along_rule, strict=True))),
    }
    for name, settings in tests.items():
        term = TERMS[name]
        if term.is_hidden_choice:
            sums |= _choice_sums(term, machines)
        elif term.scales_rule:
            for setting in settings:
                features = [VALUES[term.columns(m.view, setting)[0][-1]] for m in machines]
                scores, informations = zip(*along_rule, strict=True)
                weighted = list(map(mul, features, informations))
                sums[name, setting, 0] = [
                    dot(features, scores),
                    fsum(weighted),
                    dot(weighted, features),
                ]
        else:
            sums |= _term_sums(term, settings, sheet, machines)
    return sums | _block_sums(machines) | _tick_sums(machines) if with_blocks else sums


def _rule_sums(
    residuals: Sequence[float], variances: Sequence[float], pattern: Sequence[float]
) -> tuple[float, float]:
    return dot(residuals, pattern), dot(variances, map(mul, pattern, pattern))


def _term_sums(term: Term, settings: list[Setting], sheet: Sheet, machines: list[_Scanned]) -> Sums:
    """A lag only shifts a feature, so one set of columns serves them all."""
    sums: Sums = {}
    is_lagged = term.settings is Search.LAGS
    for setting in settings[:1] if is_lagged else settings:
        features = zip(*[term.feature(m.view, setting) for m in machines], strict=True)
        for number, feature in enumerate(features):
            moments = sheet.moments([each[:-1] for each in feature], LAGS if is_lagged else [0])
            for key, each in zip(settings if is_lagged else [setting], moments, strict=True):
                sums[term.name, key, number] = [*each]
    return sums


def _choice_sums(term: Term, machines: list[_Scanned]) -> Sums:
    """The log-likelihood ratio at each of TRIED_CHOICES, with each machine's choice summed out."""
    logs: dict[int, list[list[float]]] = defaultdict(list)
    for view, found, residuals in machines[:FEW]:
        surplus, variance = fsum(found.residuals), fsum(found.variances)
        options = []
        for feature in term.feature(view, 1):
            usual = mean(feature)
            information = variance * (1 - usual**2)  # its gaps would understate this
            options.append(
                [
                    (score - usual * surplus, information)
                    for score in lagged_sums(residuals, feature[:-1])
                ]
            )
        for lag, tests in zip(LAGS, zip(*options, strict=True), strict=True):
            logs[lag].append(
                [
                    logsumexp([c * s - c * c * i / 2 for s, i in tests]) - log(len(tests))
                    for c in TRIED_CHOICES
                ]
            )
    counts = [min(len(machines), FEW), len(machines)]
    return {
        (term.name, lag, 0): [*map(fsum, zip(*rows, strict=True)), *counts]
        for lag, rows in logs.items()
    }


def _tick_sums(machines: list[_Scanned]) -> Sums:
    def by_tick(rows: list[Sequence[float]]) -> list[float]:
        return [*map(fsum, zip_longest(*[row[:LONGEST] for row in rows], fillvalue=0.0))]

    residuals, variances = (
        by_tick([getattr(m.found, name) for m in machines]) for name in ("residuals", "variances")
    )
    return {
        ("tick", tick): [*pair] for tick, pair in enumerate(zip(residuals, variances, strict=True))
    }


def _block_sums(machines: list[_Scanned]) -> Sums:
    """For each test over blocks: Σ S², Σ V and Σ V², where V is what S² should be; and V in all."""
    blocks, squares, along_rule = [], [], []
    for view, found, residuals in machines:
        won = SpinSets.of(view.machine.spins).won
        for stop in range(view.cutoff, MAX_LAG, -BLOCK):
            start = max(stop - BLOCK, 0)
            if square := dot(own := found.residuals[start:stop], own):
                blocks.append((won, start, residuals[start:stop]))
                squares.append(square)
                signed = list(map(mul, own, found.pattern[start:stop]))
                along_rule.append((fsum(signed) ** 2, dot(signed, signed)))
    if not blocks:
        return {}
    scores, expected = zip(*along_rule, strict=True)
    sums: Sums = {
        ("blocks", "strength"): [
            fsum(scores),
            fsum(expected),
            dot(expected, expected),
            fsum(expected),
        ]
    }
    for window in LAG_WINDOWS:
        count = len(blocks) if window is LAG_WINDOWS[0] else FEW * 2
        totals = [fsum(squares[:count]), dot(squares[:count], squares[:count]), fsum(squares)]
        for lags, total in zip(
            _subsets(window), parity_squares(blocks[:count], window), strict=True
        ):
            sums.setdefault(("blocks", lags), [total, *totals])
    return sums


@cache
def _subsets(window: Lags) -> list[Lags]:
    return [
        tuple(lag for k, lag in enumerate(window) if bits >> k & 1)
        for bits in range(1 << len(window))
    ]


def _leads(mechanism: Mechanism, sums: Sums, statistics: Statistics) -> Iterator[Lead]:
    by_effect: dict[tuple[str, Setting], list[list[float]]] = defaultdict(list)
    ticks = []
    for key, numbers in sums.items():
        match key:
            case "blocks", subject:
                yield _block_lead(subject, *numbers)
            case "tick", _:
                ticks.append(numbers)
            case name, setting, _:
                by_effect[name, setting].append(numbers)
    for (name, setting), columns in by_effect.items():
        yield _effect_lead(TERMS[name], setting, columns, sums)
    for term in TERMS.values():
        if term.settings is Search.PERIODS and ticks:
            period, evidence = best_period(*zip(*ticks, strict=True))
            yield Lead(Effect.absent(term.name, period), evidence, term_penalty(term), evidence)


def _effect_lead(term: Term, setting: Setting, columns: list[list[float]], sums: Sums) -> Lead:
    if term.is_hidden_choice:
        ((*logs, tested, machines),) = columns
        evidence, coefficient = max(zip(logs, TRIED_CHOICES, strict=True))
        return Lead(
            Effect(term.name, setting, (coefficient,)),
            evidence,
            term_penalty(term),
            evidence * machines / tested,
        )
    # What is common to all spins belongs to the intercepts, or to the strength.
    surplus, total = sums["rule" if term.scales_rule else "level"]
    coefficients, evidence = [], 0.0
    for score, weight, information in columns:
        usual = weight / (total or 1.0)
        score, information = score - usual * surplus, max(information - usual * weight, 0) + 1
        coefficients.append(term.bounds.clamp(score / information))
        evidence += score**2 / information / 2
    return Lead(
        Effect(term.name, setting, tuple(coefficients)), evidence, term_penalty(term), evidence
    )


def _block_lead(
    subject: Lags | str, squares: float, expected: float, spread: float, whole: float
) -> Lead:
    """Σ S² is about chi-square, with as many degrees of freedom as there are blocks that count."""
    tests = 1 if isinstance(subject, str) or not subject else len(LAG_WINDOWS) << MAX_LAG
    if squares <= expected or not spread:
        return Lead(subject, 0.0, BLOCK_PENALTY + log(tests), 0.0)
    ratio, freedom = squares / expected, expected**2 / spread
    coefficient_variance = (squares - expected) / spread  # as E S² = V + coefficient²·V²
    return Lead(
        subject,
        freedom / 2 * (ratio - 1 - log(ratio)),
        BLOCK_PENALTY + log(tests),
        coefficient_variance * whole / 2,
    )
