"""Each aspect of the spins in each situation, against the rest: a net for the unforeseen."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from ..fast.correlations import FINE, masked_sums
from ..mechanism import Mechanism
from .aspects import ASPECTS, STRENGTH, WINS, Aspect, Case, Series, counted_spins, series, totals
from .clue import OWN_METHOD, PLAIN, PRECISE, REFIT, VAGUE, Clue, dispersion
from .situations import AFTER_CHANGE, ALWAYS, FAVOURED, SAME_TICK, WHEN_HOT, situations

WEAK = 4.0  # nats, below which a test is not worth its words
MOST = 0.6  # of the evidence: a coarser grouping that has this much is the simpler account
# The hot state is inferred from the wins, so it cannot test them; the last is the strength's test.
SKIPPED = {(WINS, WHEN_HOT), (STRENGTH, WHEN_HOT), (WINS, FAVOURED)}


class ContrastSums(NamedTuple):
    """What one machine's spins come to."""

    kind: str
    signal: int
    spins: int
    series: list[Series]
    situations: list[str]
    sums: Sequence[int]  # for each situation in turn, those of its series


# Coarsest first; each is given the number of a machine's episode too.
GROUPINGS: dict[str, Callable[[int, ContrastSums], Hashable]] = {
    "": lambda *_: None,
    "by type": lambda _, tally: tally.kind,
    "by signal": lambda _, tally: tally.signal,
    "by episode": lambda episode, _: episode,
    "by machine": lambda _, tally: id(tally),
}


def tallies(mechanism: Mechanism, case: Case) -> list[ContrastSums]:
    """One for each of the case's machines."""
    episode, residuals = case
    found = []
    for each in residuals:
        masks, own = situations(episode, each), series(mechanism, episode, each)
        signal, sums = episode.machines[each.number].signal, masked_sums(own, masks.values())
        found.append(
            ContrastSums(each.kind, signal, counted_spins(each.variances), own, [*masks], sums)
        )
    return found


def contrasts(by_episode: Sequence[Sequence[ContrastSums]], spins: int) -> Iterator[Clue]:
    """The tests that show anything, each for the grouping of the machines that shows it best."""
    grouped = {name: _group_sums(by_episode, key) for name, key in GROUPINGS.items()}
    for place, situation in enumerate(by_episode[0][0].situations):
        for number, aspect in enumerate(ASPECTS):
            if (aspect, situation) in SKIPPED:
                continue
            here, always = 2 * (place * len(ASPECTS) + number), 2 * number
            # The feature is the flag less its mean, so that a wrong level is no finding here.
            (inside,), (whole,) = grouped[""][here + 1], grouped[""][always + 1]
            usual = inside / whole if whole and situation != ALWAYS else 0.0
            tests = {
                name: _contrast(sums[here : here + 2], sums[always : always + 2], usual)
                for name, sums in grouped.items()
            }
            if (evidence := max(evidence for evidence, _, _ in tests.values())) > WEAK:
                grouping = next(name for name in tests if tests[name][0] >= MOST * evidence)
                _, gain, score = tests[grouping]
                words = _words(aspect, situation, grouping, score)
                advice = _advice(aspect, situation, grouping)
                # There each pair of machines counts twice, once for either's spin.
                evidence /= 2 if situation == SAME_TICK else 1
                weight = _weight(aspect, situation, grouping)
                yield Clue(aspect.check, words, advice, evidence, gain / spins, weight)


def _group_sums(
    by_episode: Sequence[Sequence[ContrastSums]], key: Callable[[int, ContrastSums], Hashable]
) -> list[Series]:
    """Each of the tallies' sums, by group."""
    groups = defaultdict(list)
    for episode, machines in enumerate(by_episode):
        for tally in machines:
            groups[key(episode, tally)].append(tally.sums)
    return [*zip(*[totals(rows) if rows[1:] else rows[0] for rows in groups.values()], strict=True)]


def _contrast(here: list[Series], always: list[Series], usual: float) -> tuple[float, float, float]:
    """The evidence, the gain, and the first group's score."""
    scores = [(a - usual * b) / FINE for a, b in zip(here[0], always[0], strict=True)]
    inside, outside = (1 - 2 * usual) / FINE, usual**2 / FINE
    informations = [inside * a + outside * b for a, b in zip(here[1], always[1], strict=True)]
    return *dispersion(scores, informations), scores[0]


def _words(aspect: Aspect, situation: str, grouping: str, score: float) -> str:
    if not grouping:
        way = "higher" if score > 0 else "lower"
        return f"{aspect.words} is {way} than the model expects {situation}".rstrip()
    if situation == ALWAYS:
        return f"{aspect.words} differs {grouping} in a way that the model lacks"
    return f"{aspect.words} shifts {situation}, in a way that differs {grouping}"


def _weight(aspect: Aspect, situation: str, grouping: str) -> float:
    if (aspect, situation, grouping) == (STRENGTH, ALWAYS, ""):
        return VAGUE  # any term that is missing makes the rules look weaker
    return PRECISE if situation == AFTER_CHANGE else PLAIN


def _advice(aspect: Aspect, situation: str, grouping: str) -> str:
    if situation == ALWAYS and (aspect in (WINS, STRENGTH) or grouping in ("", "by type")):
        return REFIT
    if situation == AFTER_CHANGE and aspect == STRENGTH:
        return REFIT
    return OWN_METHOD if situation == SAME_TICK else aspect.advice
