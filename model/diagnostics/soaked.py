"""Faults that a machine's hidden terms soak up: its offset, its own strength, its partner.

Those terms bend to suit the spins, which leaves too little in the residuals for the other tests.
These ask instead whether they bend as their priors have it.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import fsum, log, sqrt
from operator import mul

from ..fast.columns import values
from ..fitting.e_step import MachineResiduals
from ..inference.offsets import Quadratic, block_length, block_sums, laplace
from ..mechanism import Effect, Mechanism
from ..support.numerics import dot
from ..win_rule import views
from .aspects import STRENGTH, WINS, Case
from .clue import AT_CUTOFF, OWN_METHOD, VAGUE, Clue, dispersion
from .situations import AFTER_CHANGE, WHEN_HOT, is_hot

EDGES = (-2.2, -1.4, -0.5, 0.5, 1.4, 2.2)  # of bins for a normal deviate,
SHARES = (0.014, 0.067, 0.228, 0.382, 0.228, 0.067, 0.014)  # and what falls in each
TELLING = 4.0  # a machine's information, from which its score is close to normal
BY_EPISODE, BY_TRAITS = "by episode", "by type and signal"
Test = tuple[str, float, float]  # its words, its evidence and its gain


def soaked_clues(mechanism: Mechanism, cases: Sequence[Case], spins: int) -> Iterator[Clue]:
    machines = [found for _, residuals in cases for found in residuals]
    levels = [fsum(found.residuals) for found in machines]
    leanings = [(WINS, BY_EPISODE, levels), (WINS, BY_TRAITS, levels)]
    if mechanism.strength_spread:
        leanings.append((STRENGTH, BY_EPISODE, _strength_scores(mechanism, machines)))
    tests = [
        (f"{aspect.words} differs {by} in a way that the model lacks", *_agreement(cases, by, own))
        for aspect, by, own in leanings
    ]
    if mechanism.offset_memory:
        tests += _directed_wandering(mechanism, cases)
    else:
        tests.append(_offset_shape(mechanism, machines, levels))
    tests += [_contrary(e, cases) for e in mechanism.effects if e.declaration.is_hidden_choice]
    for words, evidence, gain in tests:
        yield Clue(
            "hidden", words, OWN_METHOD, evidence, AT_CUTOFF * gain / spins, VAGUE / AT_CUTOFF
        )


def _agreement(cases: Sequence[Case], by: str, scores: Sequence[float]) -> tuple[float, float]:
    """Whether the machines of a group lean the same way. Their own scores give the scale."""
    keys = [
        number if by == BY_EPISODE else (found.kind, episode.machines[found.number].signal)
        for number, (episode, residuals) in enumerate(cases)
        for found in residuals
    ]
    groups = defaultdict(list)
    for key, score in zip(keys, scores, strict=True):
        groups[key].append(score)
    return dispersion([*map(fsum, groups.values())], [dot(g, g) for g in groups.values()])


def _strength_scores(mechanism: Mechanism, machines: Sequence[MachineResiduals]) -> list[float]:
    """What they would be, had no machine been given a strength of its own."""
    levels = [max(map(abs, found.pattern), default=0) for found in machines]
    usual, scores = fsum(levels) / len(levels), []
    for found, level in zip(machines, levels, strict=True):
        information = dot(found.variances, map(mul, found.pattern, found.pattern))
        taken = mechanism.strength * (level - usual) * information
        scores.append(dot(found.residuals, found.pattern) + taken)
    mean = fsum(scores) / len(scores)  # not 0, as a path's level is skewed
    return [score - mean for score in scores]


def _offset_shape(
    mechanism: Mechanism, machines: Sequence[MachineResiduals], scores: Sequence[float]
) -> Test:
    """Whether lasting offsets are normal, whatever their spread: a G-test."""
    pairs = zip(scores, [fsum(found.variances) for found in machines], strict=True)
    deviates = [s * sqrt(1 / i + mechanism.offset_spread**2) for s, i in pairs if i > TELLING]
    spread = sqrt(dot(deviates, deviates) / (len(deviates) or 1)) or 1.0
    counts = Counter(bisect(EDGES, each / spread) for each in deviates)
    nats = fsum([n * log(n / len(deviates) / SHARES[place]) for place, n in counts.items()])
    nats -= len(EDGES) / 2  # which chance gives
    return "the machines' offsets are not normal: some stand apart from the rest", nats, nats


def _directed_wandering(mechanism: Mechanism, cases: Sequence[Case]) -> Iterator[Test]:
    """Whether offsets that seem to wander follow something, each in a direction of its own."""
    tests = defaultdict(list)
    for episode, residuals in cases:
        for found in residuals:
            ticks, hot = range(episode.cutoff), [x - 0.5 for x in is_hot(mechanism, episode, found)]
            for words, feature, inflation in (
                ("has a lasting level", [1.0] * len(ticks), 1.0),
                ("has a steady trend", [2 * tick / len(ticks) - 1 for tick in ticks], 1.0),
                (f"shifts {AFTER_CHANGE}", [float(t >= found.first_change) for t in ticks], 1.0),
                (f"shifts {WHEN_HOT}", hot, 1 + 1 / len(residuals)),
            ):
                information = inflation * _left(mechanism, found, feature)
                tests[words].append((dot(found.residuals, feature), information))
    for words, pairs in tests.items():
        scores, informations = zip(*pairs, strict=True)
        words = f"{WINS.words} {words}, in a way that differs"
        yield f"{words} by machine", *dispersion(scores, informations)
        yield f"{words} {BY_TRAITS}", *_agreement(cases, BY_TRAITS, scores)


def _left(mechanism: Mechanism, found: MachineResiduals, feature: Sequence[float]) -> float:
    """The information on a feature f, less what the offsets take: Σ v·f² − Var(Σ v·f·u | spins)."""
    block = block_length(len(feature), mechanism.offset_memory)
    shape, weighted = (block, -(-len(feature) // block)), [*map(mul, found.variances, feature)]
    pulls, informations = block_sums(weighted, *shape), block_sums(found.variances, *shape)
    # With the pulls as scores, the means are the posterior's covariances times the pulls.
    blocks = [Quadratic(0.0, *pair) for pair in zip(pulls, informations, strict=True)]
    means = laplace(blocks, mechanism.offset_spread, mechanism.offset_memory).means
    return dot(weighted, feature) - dot(pulls, means)


def _contrary(effect: Effect, cases: Sequence[Case]) -> Test:
    """A hidden choice soaks up the scores of its own sign, so only the others are tested."""
    scores, informations = [], []
    for episode, residuals in cases:
        seen = views(episode)
        for found in residuals:
            total, level = fsum(found.variances) or 1.0, fsum(found.residuals)
            for column in effect.declaration.columns(seen[found.number], effect.setting):
                weighted = [*map(mul, found.variances, option := values(column))]
                usual = fsum(weighted) / total
                if (score := dot(found.residuals, option) - usual * level) * effect.size < 0:
                    scores.append(score)
                    informations.append(dot(weighted, option) - usual**2 * total)
    return f"some machines follow {effect.words} the other way", *dispersion(scores, informations)
