"""The general change model: a hidden Markov chain over each machine's rule and level.

Unless its episode is stable, a machine may jump at any time, and more than once: to the opposite
level, to a new level, or to a new rule. With α the filtered distribution, for hypothesis h:

    α′(h, l) ∝ P(spins | h, l)·[stay(l)·α(h, l) + reversal(l)·α(h, −l) + arrival(l)·inflow(h)]
    inflow(h) = Σ_l new_level(l)·α(h, l) + Σ_h′ P(h | h′)·Σ_l new_rule(l)·α(h′, l)

Paths are then drawn backwards from the cutoff.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from math import exp, fsum, log
from operator import add, sub
from random import Random
from typing import NamedTuple

from ..mechanism import AGES, SIZES, Chain, Changes, Jumps, Mechanism
from ..support.numerics import dot, drawn, normalised
from . import change_model
from .change_model import (
    DRIFT,
    IMPOSSIBLE,
    Component,
    Condition,
    Emissions,
    Level,
    Mixture,
    Path,
    Segment,
    Uniform,
)
from .settings import CHAIN_DRAWS, CHAIN_EXACT, CHAIN_STRIDE, Pruning
from .timeline import Timeline

LEVELS = (*[-size for size in SIZES[:0:-1]], *SIZES)  # so reversing a list over them reverses signs
STAY = "stay"
Belief = list[list[float]]  # by hypothesis, then level
State = tuple[int, int]  # the positions of a hypothesis and a level
Move = tuple[str, State]  # STAY or a field of `Jumps`, and the state that it started from


class Transition(NamedTuple):
    """For each level, the probability of each move at the end of a block of steps."""

    age: int  # which of the chain's paces applies
    ticks: int  # how long the block is
    stay: list[float]
    reversal: list[float]
    new_level: list[float]
    new_rule: list[float]


def mix(
    machines: Sequence[Sequence[Emissions]],
    mechanism: Mechanism,
    changes: Changes,
    timeline: Timeline,
    pruning: Pruning,
) -> Mixture:
    """Sum over the paths of each machine, and over whether the episode is stable."""
    assert mechanism.chain
    starts = dict(zip(LEVELS, map(Level, _by_level(mechanism.chain.starts)), strict=True))
    stable = change_model.stable(machines, starts, timeline.steps, pruning.component)
    filters = [_Filter(hypotheses, mechanism.chain, timeline) for hypotheses in machines]
    changing = Condition(
        fsum([each.log_evidence for each in filters]),
        lambda: [each.components(pruning.leading_share) for each in filters],
    )
    return change_model.mixture([stable, changing, IMPOSSIBLE], changes, pruning)


def _by_level(by_size: Sequence[float]) -> list[float]:
    """A distribution over the sizes, with either sign equally likely."""
    zero, *others = normalised(by_size)
    return [*[p / 2 for p in others[::-1]], zero, *[p / 2 for p in others]]


@lru_cache(maxsize=1)  # for the machines of one episode
def _blocks(chain: Chain, timeline: Timeline) -> tuple[list[int], list[Transition]]:
    """The steps at which a jump may come, after 0; and the transition at each."""
    steps, sparse = timeline.steps, timeline.sparse_steps
    exact = max(steps - CHAIN_EXACT, sparse)
    edges = sorted(
        {*range(sparse + 1), *range(exact, sparse, -CHAIN_STRIDE), *range(exact, steps + 1)}
    )
    return edges, [
        _transition(chain, bisect_left(AGES, timeline.cutoff - stop), stop - start)
        for start, stop in pairwise(map(timeline.tick, edges))
    ]


@lru_cache(maxsize=128)
def _transition(chain: Chain, age: int, ticks: int) -> Transition:
    rows = []
    for level in LEVELS:
        rates = chain.jumps[SIZES.index(abs(level))]
        stay = exp(-min(fsum(rates) * chain.pace[age] * ticks, 10))
        rows.append([stay, *[(1 - stay) * share for share in normalised(rates)]])
    return Transition(age, ticks, *map(list, zip(*rows, strict=True)))


class _Filter:
    """The forward pass for one machine."""

    def __init__(self, hypotheses: Sequence[Emissions], chain: Chain, timeline: Timeline) -> None:
        self.hypotheses, self.timeline = hypotheses, timeline
        self.edges, self.transitions = _blocks(chain, timeline)
        self.arrivals = _by_level(chain.arrivals)
        # P(h | h′), by h and then h′
        self.successions = [[new.succession(old)[0] for old in hypotheses] for new in hypotheses]
        # For each block: P(its state | spins up to its end), and P(the next block's | the same)
        self.beliefs: list[tuple[Belief, Belief]] = []
        belief = [[exp(h.log_prior) * p for p in _by_level(chain.starts)] for h in hypotheses]
        logs, evidence = [], 1.0
        blocks = zip(*map(self._block_log_likelihoods, hypotheses), strict=True)
        for block, transition in zip(blocks, self.transitions, strict=True):
            top = max(map(max, block)) + log(evidence)  # which also rescales the last belief
            belief = [
                [p * exp(x - top) for p, x in zip(own, row, strict=True)]
                for own, row in zip(belief, block, strict=True)
            ]
            evidence = fsum(map(fsum, belief))
            logs.append(top)
            self.beliefs.append((belief, belief := self._moved(belief, transition)))
        self.log_evidence, self.at_cutoff = fsum(logs) + log(evidence), belief

    def _block_log_likelihoods(self, hypothesis: Emissions) -> list[tuple[float, ...]]:
        """By block, then level."""

        def by_block(prefix: Sequence[float]) -> list[float]:
            # The first block also takes what belongs to no step.
            at_edges = [0.0, *[prefix[edge] for edge in self.edges[1:]]]
            return list(map(sub, at_edges[1:], at_edges))

        sizes = by_block(hypothesis.size_prefix())
        by_level = [map(add, sizes, by_block(hypothesis.prefix(level))) for level in LEVELS]
        return list(zip(*by_level, strict=True))

    def _moved(self, belief: Belief, transition: Transition) -> Belief:
        _, _, stay, reversal, new_level, new_rule = transition
        changing_rule = [dot(own, new_rule) for own in belief]
        moved = []
        for own, successions in zip(belief, self.successions, strict=True):
            inflow = dot(own, new_level) + dot(successions, changing_rule)
            states = zip(own, stay, reversed(own), reversal, self.arrivals, strict=True)
            moved.append([p * s + q * r + inflow * a for p, s, q, r, a in states])
        return moved

    def components(self, least: float) -> list[Component]:
        """One for each hypothesis and sign at the cutoff."""
        groups: dict[tuple[int, float], dict[State, float]] = {}
        for number, own in enumerate(self.at_cutoff):
            for place, (level, p) in enumerate(zip(LEVELS, own, strict=True)):
                sign = self.hypotheses[number].has_rule * ((level > 0) - (level < 0))
                groups.setdefault((number, sign), {})[number, place] = p
        total = fsum(map(fsum, self.at_cutoff))
        weighted = [(fsum(states.values()) / total, states) for states in groups.values()]
        return [self._component(weight, states) for weight, states in weighted if weight > least]

    def _component(self, weight: float, states: dict[State, float]) -> Component:
        def draw(uniform: Uniform) -> Path:
            end = drawn([*states.items()], uniform())
            return self._path(end, uniform)

        levels = [LEVELS[place] for _, place in states]
        return Component(
            weight,
            DRIFT,
            self._path(max(states, key=states.__getitem__), _halfway),
            dict(zip(levels, normalised([*states.values()]), strict=True)),
            draw,
            partial(self._latest_change, draw),
        )

    def _path(self, state: State, uniform: Uniform) -> Path:
        """Backwards from the state at the cutoff, drawing the move that led to each."""
        segments, stop = [], self.timeline.steps
        events: list[tuple[Hashable, float]] = []
        threshold = uniform()  # a state began where the chance that it had lasted falls below this
        for edge, (belief, moved), transition in zip(
            self.edges[:0:-1], self.beliefs[::-1], self.transitions[::-1], strict=True
        ):
            number, place = state
            threshold *= moved[number][place] / (
                belief[number][place] * transition.stay[place] or 1e-300
            )
            move, source = STAY, state
            if threshold > 1:
                move, source = drawn(self._jumps(state, belief, transition), uniform())
                threshold = uniform()
            size = abs(LEVELS[source[1]])
            if self.hypotheses[source[0]].has_rule:
                events.append((("ticks", transition.age, size), transition.ticks))
                if move != STAY:
                    events.append(((move, transition.age, size), 1))
                if move in Jumps._fields[1:]:
                    events.append((("arrival", abs(LEVELS[state[1]])), 1))
                if move == "new_rule":
                    _, kept = self.hypotheses[number].succession(self.hypotheses[source[0]])
                    events += [(each, 1) for each in kept]
            if source != state:
                segments.append(Segment(edge, stop, state[0], LEVELS[state[1]]))
                state, stop = source, edge
        if self.hypotheses[state[0]].has_rule:
            events.append((("start", abs(LEVELS[state[1]])), 1))
        return Path([Segment(0, stop, state[0], LEVELS[state[1]]), *segments[::-1]], events)

    def _jumps(
        self, state: State, belief: Belief, transition: Transition
    ) -> list[tuple[Move, float]]:
        """Each jump that ends in `state`, with its probability, to any scale."""
        number, place = state
        own, opposite, arrival = belief[number], len(LEVELS) - 1 - place, self.arrivals[place]
        moves = [(("reversal", (number, opposite)), own[opposite] * transition.reversal[opposite])]
        moves += [
            (("new_level", (number, n)), p * transition.new_level[n] * arrival)
            for n, p in enumerate(own)
        ]
        for source, (other, chance) in enumerate(
            zip(belief, self.successions[number], strict=True)
        ):
            moves += [
                (("new_rule", (source, n)), p * transition.new_rule[n] * arrival * chance)
                for n, p in enumerate(other)
            ]
        return moves

    def _latest_change(self, draw: Callable[[Uniform], Path]) -> dict[int, float]:
        uniform = Random(0).random
        lasts = [draw(uniform).segments[-1] for _ in range(CHAIN_DRAWS)]
        changed = [
            last for last in lasts if last.start and self.hypotheses[last.hypothesis].has_rule
        ]
        counts = Counter(self.timeline.tick(last.start) for last in changed)
        return {tick: count / CHAIN_DRAWS for tick, count in counts.items()}


def _halfway() -> float:
    """In place of a uniform draw, this gives the median of each choice: a typical path."""
    return 0.5
