"""The general change model: a hidden Markov chain over each machine's rule and level.

Unless its episode is stable, a machine may jump at any time, and more than once: to the opposite
level, to a new level, or to a new rule. With α the filtered distribution, for hypothesis h:

    α′(h, l) ∝ P(spins | h, l)·[stay(l)·α(h, l) + reversal(l)·α(h, −l) + arrival(l)·inflow(h)]
    inflow(h) = Σ_l new_level(l)·α(h, l) + Σ_h′ P(h | h′)·Σ_l new_rule(l)·α(h′, l)

Paths are then drawn backwards from the cutoff. Levels that the fit has dropped are left out.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise, product
from math import exp, fsum, log
from operator import add, sub
from random import Random
from typing import NamedTuple

from ..fast.columns import reader
from ..mechanism import AGES, SIZES, Chain, Changes, Mechanism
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
from .settings import CHAIN_DRAWS, CHAIN_EXACT, LEVELS_A_TICK, UNUSED, Pruning
from .timeline import Timeline

LEVELS = (*[-size for size in SIZES[:0:-1]], *SIZES)
Events = list[tuple[Hashable, float]]


class State(NamedTuple):
    hypothesis: int  # its position among the machine's
    level: float


class Block(NamedTuple):
    """Some steps, at whose end a jump may come."""

    age: int  # which of the chain's paces applies
    ticks: int


class Transition(NamedTuple):
    """For each state, the probability of each move."""

    stay: Sequence[float]
    reversal: Sequence[float]
    new_level: Sequence[float]
    new_rule: Sequence[float]
    inflows: list[list[float]]  # for each hypothesis, of either of the last two leading to it


def mix(
    machines: Sequence[Sequence[Emissions]],
    mechanism: Mechanism,
    changes: Changes,
    timeline: Timeline,
    pruning: Pruning,
) -> Mixture:
    """Sum over the paths of each machine, and over whether the episode is stable."""
    assert mechanism.chain
    starts = {level: Level(p) for level, (p, _) in _levels(mechanism.chain).items()}
    stable = change_model.stable(machines, starts, timeline.steps, pruning.component)
    stride = max(pruning.chain_stride, len(starts) // LEVELS_A_TICK)
    filters = [_Filter(hypotheses, mechanism.chain, timeline, stride) for hypotheses in machines]
    changing = Condition(
        fsum([each.log_evidence for each in filters]),
        lambda: [each.components(pruning.chain_component) for each in filters],
    )
    return change_model.mixture([stable, changing, IMPOSSIBLE], changes, pruning)


@lru_cache(maxsize=1)
def _levels(chain: Chain) -> dict[float, list[float]]:
    """Those in use, each with P(starting there) and P(arriving there). Both signs are alike."""
    by_size = normalised(chain.starts), normalised(chain.arrivals)
    levels = {
        level: [each[SIZES.index(abs(level))] / (2 if level else 1) for each in by_size]
        for level in LEVELS
    }
    return {level: chances for level, chances in levels.items() if max(chances) > UNUSED}


@lru_cache(maxsize=1)  # for the machines of one episode
def _blocks(timeline: Timeline, stride: int) -> tuple[list[int], list[Block]]:
    """The steps at which a jump may come, after 0; and the block that ends at each."""
    steps, sparse = timeline.steps, timeline.sparse_steps
    exact = max(steps - CHAIN_EXACT, sparse)
    edges = sorted({*range(sparse + 1), *range(exact, sparse, -stride), *range(exact, steps + 1)})
    return edges, [
        Block(bisect_left(AGES, timeline.cutoff - stop), stop - start)
        for start, stop in pairwise(map(timeline.tick, edges))
    ]


@lru_cache(maxsize=1024)
def _transition(
    chain: Chain, block: Block, successions: tuple[tuple[float, ...], ...]
) -> Transition:
    states, rows = [*product(range(len(successions)), _levels(chain))], []
    for _, level in states:
        rates = chain.jumps[SIZES.index(abs(level))]
        stay = exp(-min(fsum(rates) * chain.pace[block.age] * block.ticks, 10))
        rows.append([stay, *[(1 - stay) * share for share in normalised(rates)]])
    inflows = [
        [
            new_level * (old == new) + new_rule * chances[old]
            for (old, _), (_, _, new_level, new_rule) in zip(states, rows, strict=True)
        ]
        for new, chances in enumerate(successions)
    ]
    return Transition._make([*zip(*rows, strict=True), inflows])


class _Filter:
    """The forward pass for one machine. A belief has a number for each of its `states`."""

    def __init__(
        self, hypotheses: Sequence[Emissions], chain: Chain, timeline: Timeline, stride: int
    ) -> None:
        self.hypotheses, self.timeline, self.levels = hypotheses, timeline, _levels(chain)
        self.edges, self.blocks = _blocks(timeline, stride)
        self.states = [State(*each) for each in product(range(len(hypotheses)), self.levels)]
        # P(h | h′), by h and then h′
        self.successions = tuple(
            tuple(h.succession(old)[0] for old in hypotheses) for h in hypotheses
        )
        transitions = {b: _transition(chain, b, self.successions) for b in set(self.blocks)}
        opposites = reader([self.states.index(State(h, -level)) for h, level in self.states])
        owners = reader([h for h, _ in self.states])
        arrivals = [self.levels[level][1] for _, level in self.states]

        # For each block: P(its state | spins up to its end), and P(the next block's | the same)
        self.steps: list[tuple[list[float], Transition, list[float]]] = []
        moved = [exp(hypotheses[h].log_prior) * self.levels[level][0] for h, level in self.states]
        by_state = [row for each in hypotheses for row in self._block_log_likelihoods(each)]
        logs = []
        for block, row in zip(self.blocks, zip(*by_state, strict=True), strict=True):
            logs.append(top := max(row) + log(fsum(moved)))  # which also rescales the belief
            belief = [p * exp(x - top) for p, x in zip(moved, row, strict=True)]
            stay, reversal, _, _, inflows = transition = transitions[block]
            inflow = owners([dot(belief, each) for each in inflows])
            moves = zip(belief, stay, opposites(belief), reversal, inflow, arrivals, strict=True)
            moved = [p * s + q * r + i * a for p, s, q, r, i, a in moves]
            self.steps.append((belief, transition, moved))
        self.log_evidence = fsum(logs) + log(fsum(self.steps[-1][0]) if logs else 1)
        self.at_cutoff = normalised(moved)

    def _block_log_likelihoods(self, hypothesis: Emissions) -> list[Iterable[float]]:
        """By level, then block. The first block also takes what belongs to no step."""
        at_ends = reader(self.edges[1:])
        sizes = at_ends(hypothesis.size_prefix())
        totals = [[*map(add, sizes, at_ends(hypothesis.prefix(level)))] for level in self.levels]
        return [map(sub, each, [0.0, *each]) for each in totals]

    def components(self, least: float) -> list[Component]:
        """One for each hypothesis and sign at the cutoff."""
        groups: dict[tuple[int, float], dict[int, float]] = {}
        for place, (number, level) in enumerate(self.states):
            sign = self.hypotheses[number].has_rule * ((level > 0) - (level < 0))
            groups.setdefault((number, sign), {})[place] = self.at_cutoff[place]
        return [self._component(each) for each in groups.values() if fsum(each.values()) > least]

    def _component(self, places: dict[int, float]) -> Component:
        def draw(uniform: Uniform) -> Path:
            return self._path(drawn([*places.items()], uniform()), uniform)

        weight = fsum(places.values())
        return Component(
            weight,
            DRIFT,
            self._path(max(places, key=places.__getitem__), _halfway),
            {self.states[place].level: p / weight for place, p in places.items()},
            draw,
            partial(self._latest_change, draw),
        )

    def _path(self, place: int, uniform: Uniform) -> Path:
        """Backwards from the state at the cutoff, drawing the move that led to each."""
        segments, events = [], Events()
        stop = len(self.blocks)
        threshold = uniform()  # a state began where the chance that it had lasted falls below this
        for n in reversed(range(stop)):
            belief, transition, moved = self.steps[n]
            threshold *= moved[place] / (belief[place] * transition.stay[place] or 1e-300)
            if threshold > 1:
                move, source = drawn(self._jumps(place, belief, transition), uniform())
                threshold, old, new = uniform(), self.states[source], self.states[place]
                events += self._jump_events(move, old, new, self.blocks[n].age)
                if source != place:
                    segments.append(Segment(self.edges[n + 1], self.edges[stop], *new))
                    events += self._time_spent(new, n + 1, stop)
                    if stop < len(self.blocks):
                        events.append((("lasted", self.edges[stop] - self.edges[n + 1]), 1))
                    place, stop = source, n + 1
        first = self.states[place]
        events += self._time_spent(first, 0, stop)
        if self.hypotheses[first.hypothesis].has_rule:
            events.append((("start", abs(first.level)), 1))
        return Path([Segment(0, self.edges[stop], *first), *segments[::-1]], events)

    def _jumps(
        self, place: int, belief: list[float], transition: Transition
    ) -> list[tuple[tuple[str, int], float]]:
        """Each jump to this state, by its kind and source, and its probability, to any scale."""
        number, level = self.states[place]
        opposite, arrival = self.states.index(State(number, -level)), self.levels[level][1]
        moves = [(("reversal", opposite), belief[opposite] * transition.reversal[opposite])]
        for source, ((old, _), p) in enumerate(zip(self.states, belief, strict=True)):
            if old == number:
                moves.append((("new_level", source), p * transition.new_level[source] * arrival))
            chance = self.successions[number][old] * arrival
            moves.append((("new_rule", source), p * transition.new_rule[source] * chance))
        return moves

    def _time_spent(self, state: State, start: int, stop: int) -> Events:
        blocks = Counter(self.blocks[start:stop] * self.hypotheses[state.hypothesis].has_rule)
        return [(("ticks", b.age, abs(state.level)), b.ticks * n) for b, n in blocks.items()]

    def _jump_events(self, move: str, old: State, new: State, age: int) -> Events:
        before, after = self.hypotheses[old.hypothesis], self.hypotheses[new.hypothesis]
        events: list[Hashable] = [(move, age, abs(old.level))]
        if move != "reversal":
            events.append(("arrival", abs(new.level)))
        if move == "new_rule":
            events += after.succession(before)[1]
        return [(each, 1) for each in events if before.has_rule]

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
