"""Score tests for the declared terms.

For a feature f, with S = Σ residual·f and I = Σ variance·f², a coefficient of S / I would gain
about S² / 2I nats.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from math import ceil, exp, fsum, log
from operator import mul

from ..fast.columns import UNIT, VALUES, ZERO, Column, constant, mean
from ..fast.correlations import Sheet, lagged_sums
from ..mechanism import Effect
from ..support.numerics import dot
from ..win_rule import TERMS, Search, Setting, Term
from .leads import ALL_LAGS, FEW, Lead, Sums, TestedMachine
from .periods import LONGEST, best_period
from .structure import term_penalty

TRIED_CHOICES = (-0.8, -0.3, 0.3, 0.8)  # coefficients for a hidden choice, which has no score test
Settings = Mapping[str, Sequence[Setting]]  # those to test, by term


def sums(settings: Settings, machines: Sequence[TestedMachine]) -> Sums:
    residuals, variances = (
        [m.found.residuals for m in machines],
        [m.found.variances for m in machines],
    )
    sheet = Sheet([m.residuals for m in machines], map(_variance_column, variances))
    patterns = [m.found.pattern for m in machines]
    rule_scores = list(map(dot, residuals, patterns))
    rule_informations = [dot(v, map(mul, x, x)) for v, x in zip(variances, patterns, strict=True)]
    (intercept,) = sheet.moments([constant(1, m.view.cutoff - 1) for m in machines], [0])
    found: Sums = {
        "intercept": [*intercept[:2]],
        "strength": [fsum(rule_scores), fsum(rule_informations)],
    }
    for name, listed in settings.items():
        term = TERMS[name]
        if term.is_hidden_choice:
            found |= _choice_sums(term, machines)
        elif term.scales_rule:
            for setting in listed:
                scales = [VALUES[term.columns(m.view, setting)[0][-1]] for m in machines]
                weighted = list(map(mul, scales, rule_informations))
                score = dot(scales, rule_scores)
                found[name, setting, 0] = [score, fsum(weighted), dot(weighted, scales)]
        elif term.settings is Search.PERIODS:
            ticks = zip(by_tick(residuals), by_tick(variances), strict=True)
            found |= {("tick", tick): [*pair] for tick, pair in enumerate(ticks)}
        else:
            found |= _feature_sums(term, listed, sheet, machines)
    return found


def _variance_column(variances: Sequence[float]) -> Column:
    """Rounded up: a nearly certain spin that counted for nothing would inflate a test."""
    return bytes([ZERO + ceil(UNIT * variance) for variance in variances])


def by_tick(machines: Sequence[Sequence[float]]) -> Iterator[float]:
    return map(fsum, zip_longest(*[own[:LONGEST] for own in machines], fillvalue=0.0))


def _feature_sums(
    term: Term, settings: Sequence[Setting], sheet: Sheet, machines: Sequence[TestedMachine]
) -> Sums:
    """A lag only shifts a feature, so one set of columns serves them all."""
    found: Sums = {}
    is_lagged = term.settings is Search.LAGS
    for setting in settings[:1] if is_lagged else settings:
        features = zip(*[term.feature(m.view, setting) for m in machines], strict=True)
        for number, feature in enumerate(features):
            moments = sheet.moments([each[:-1] for each in feature], ALL_LAGS if is_lagged else [0])
            for key, each in zip(settings if is_lagged else [setting], moments, strict=True):
                found[term.name, key, number] = [*each]
    return found


def _choice_sums(term: Term, machines: Sequence[TestedMachine]) -> Sums:
    """By lag, the log-likelihood ratio at each of TRIED_CHOICES; and how many machines it is of."""
    tested = [[*_choice_log_ratios(term, machine)] for machine in machines[:FEW]]
    return {
        (term.name, lag, 0): [*map(fsum, zip(*rows, strict=True)), len(tested), len(machines)]
        for lag, rows in zip(ALL_LAGS, zip(*tested, strict=True), strict=True)
    }


def _choice_log_ratios(term: Term, machine: TestedMachine) -> Iterator[list[float]]:
    """At each lag, with the machine's choice summed out."""
    surplus, variance = fsum(machine.found.residuals), fsum(machine.found.variances)
    options = []
    for feature in term.feature(machine.view, 1):
        usual, scores = mean(feature), lagged_sums(machine.residuals, feature[:-1])
        information = variance * (1 - usual**2)  # its gaps would understate this
        options.append([(score - usual * surplus, information) for score in scores])
    for tests in zip(*options, strict=True):
        yield [
            log(
                fsum([exp(min(c * s - c * c * i / 2, 600)) for s, i in tests]) / len(tests) + 1e-300
            )
            for c in TRIED_CHOICES
        ]


def leads(totals: Sums) -> Iterator[Lead]:
    by_effect: dict[tuple[str, Setting], list[list[float]]] = defaultdict(list)
    ticks = []
    for key, numbers in totals.items():
        match key:
            case "tick", _:
                ticks.append(numbers)
            case name, setting, _:
                by_effect[name, setting].append(numbers)
    for (name, setting), columns in by_effect.items():
        yield _lead(TERMS[name], setting, columns, totals)
    for term in TERMS.values():
        if term.settings is Search.PERIODS and ticks:
            period, evidence = best_period(*zip(*ticks, strict=True))
            yield Lead(Effect.absent(term.name, period), evidence, term_penalty(term), evidence)


def _lead(term: Term, setting: Setting, columns: list[list[float]], totals: Sums) -> Lead:
    if term.is_hidden_choice:
        ((*logs, tested, machines),) = columns
        evidence, coefficient = max(zip(logs, TRIED_CHOICES, strict=True))
        effect = Effect(term.name, setting, (coefficient,))
        return Lead(effect, evidence, term_penalty(term), evidence * machines / tested)
    # What is common to all spins belongs to the intercepts, or to the strength.
    surplus, total = totals["strength" if term.scales_rule else "intercept"]
    coefficients, evidence = [], 0.0
    for score, weight, information in columns:
        usual = weight / (total or 1.0)
        score, information = score - usual * surplus, max(information - usual * weight, 0) + 1
        coefficients.append(term.bounds.clamp(score / information))
        evidence += score**2 / information / 2
    effect = Effect(term.name, setting, tuple(coefficients))
    return Lead(effect, evidence, term_penalty(term), evidence)
