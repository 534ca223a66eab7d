"""Empirical Bayes: discover the rules, then set each prior from the machines that it covers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

from ...episode import Episode
from ...fast.bits import Tally, Ticks
from ...mechanism import RuleShare
from ...support.numerics import normalised
from .. import baselines
from ..lag_rules import discovered, sample
from .beta import Beta
from .mixture import Assignment, EpisodeMixture, flip_bin, infer
from .peers import fit_peers
from .score_test import ScoreTest
from .state import FLIP_BINS, BetaBinomialState, CellPriors, ChangeShares, PeerNudge, TypePriors

SAMPLE_TICKS = 80_000  # about 350 machines: a dozen for each size lag, even if all 28 pairs occur
STEP_TICKS = (SAMPLE_TICKS // 4, SAMPLE_TICKS)  # EM's first step only has to leave the vague priors
EVEN = (1.0, 1.0, 1.0)
FLAT = Beta(1 / 2, 2)
# The higher and the lower of two flat rates have these distributions.
VAGUE_CELLS = CellPriors(Beta(2 / 3, 3), Beta(1 / 3, 3), FLAT, FLAT, FLAT)
VAGUE = TypePriors((VAGUE_CELLS, VAGUE_CELLS, VAGUE_CELLS), VAGUE_CELLS, 0.0)


class MachineTallies(NamedTuple):
    """What one machine says about the priors of its type and signal."""

    kind: str
    signal: int
    wins: list[Tally]  # for each of the CellPriors
    sizes: list[Tally]
    size_shift: ScoreTest


def fit(episodes: Sequence[Episode]) -> BetaBinomialState:
    """Hard EM from vague priors: each machine is counted under its likeliest component."""
    rules = tuple(RuleShare(*each) for each in discovered(sample(episodes, SAMPLE_TICKS)).items())
    payouts, flips = baselines.fit(episodes), (1.0,) * FLIP_BINS
    state = BetaBinomialState(rules, EVEN, EVEN, flips, PeerNudge(), {}, VAGUE, payouts)
    for ticks in STEP_TICKS:
        mixtures = [infer(episode, state) for episode in sample(episodes, ticks)]
        assigned = [[machine.likeliest() for machine in mixture.machines] for mixture in mixtures]
        state = _with_priors(state, [machine for episode in assigned for machine in episode])
    return state._replace(
        changes=_change_shares(m for m in mixtures if not m.episode.is_short()),
        short_changes=_change_shares(m for m in mixtures if m.episode.is_short()),
        flip_shares=_flip_shares(mixtures),
        peers=fit_peers(assigned),
    )


def _with_priors(state: BetaBinomialState, assigned: list[Assignment]) -> BetaBinomialState:
    followers = Counter(machine.hypothesis.rule for machine in assigned)
    rules = [rule for rule, _ in state.rules]
    shares = normalised([followers[rule] + 1 for rule in rules])
    machines = list(map(_machine_tallies, assigned))
    overall = _refined(VAGUE, machines)
    kinds = sorted({machine.kind for machine in machines})
    return state._replace(
        rules=tuple(map(RuleShare, rules, shares)),
        types={kind: _refined(overall, [m for m in machines if m.kind == kind]) for kind in kinds},
        other_types=overall,
    )


def _machine_tallies(assigned: Assignment) -> MachineTallies:
    machine, spins, hypothesis, hot, cold = assigned
    high, low, _ = max(hypothesis.orientations, key=lambda side: round(side.probability, 9))
    return MachineTallies(
        machine.kind,
        machine.signal,
        _tallies(spins.won, spins.seen, hot, cold, spins.cells(hypothesis.rule)[0]),
        _tallies(spins.big, spins.won, high, low, spins.after_big(hypothesis.rule.size_lag)),
        ScoreTest.total(
            ScoreTest.of(c & (high | low), spins.won, high) for c in assigned.win_cells()
        ),
    )


def _tallies(successes: Ticks, trials: Ticks, high: Ticks, low: Ticks, first: Ticks) -> list[Tally]:
    first_high, second_high = high & first | low & ~first, low & first | high & ~first
    groups = (high, low, first_high, second_high, trials)
    return [Tally.of(successes, trials & ticks) for ticks in groups]


def _refined(parent: TypePriors, machines: list[MachineTallies]) -> TypePriors:
    """The priors for a group of machines, shrunk to those of a wider group."""
    any_signal = _refined_cells(parent.win_cells(0), [machine.wins for machine in machines])
    against, neutral, towards = (
        _refined_cells(any_signal, [m.wins for m in machines if m.signal == signal])
        for signal in baselines.SIGNALS
    )
    sizes = _refined_cells(parent.sizes, [machine.sizes for machine in machines])
    shift = ScoreTest.total(machine.size_shift for machine in machines).slope()
    return TypePriors((against, neutral, towards), sizes, shift)


def _refined_cells(parent: CellPriors, tallies: list[list[Tally]]) -> CellPriors:
    return CellPriors(*(prior.refined(row[n] for row in tallies) for n, prior in enumerate(parent)))


def _change_shares(mixtures: Iterable[EpisodeMixture]) -> ChangeShares:
    """The expected count of each condition, on top of a flat prior."""
    columns = zip(EVEN, *(mixture.conditions for mixture in mixtures), strict=True)
    stable, drift, shared = normalised([fsum(column) for column in columns])
    return stable, drift, shared


def _flip_shares(mixtures: list[EpisodeMixture]) -> tuple[float, ...]:
    """The expected count of episodes flipping in each bin, on top of one spread over them all."""
    bins = [1 / FLIP_BINS] * FLIP_BINS
    for episode, _, machines in mixtures:
        bin_of = [flip_bin(tick, episode.cutoff) for tick in range(episode.cutoff + 1)]
        for each in (c for machine in machines for c in machine.components if c.is_flipped):
            weight = each.weight / len(machines)
            for tick, p in each.flips.items():
                bins[bin_of[tick]] += weight * p
    return tuple(normalised(bins))
