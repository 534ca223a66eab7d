"""Effects for which each machine has a lag, a partner or a cycle of its own.

Any one of those is followed by too few machines to show. So each machine's choice is summed out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import cosh, exp, fsum, log
from typing import NamedTuple

from ..episode import MAX_LAG
from ..fast.columns import Column, column, mean
from ..fast.correlations import lagged_sums
from ..support.numerics import argmax, dot, fourier
from ..win_rule import views
from .aspects import ASPECTS, SIZE, WINS, Case, Series
from .clue import OWN_METHOD, VAGUE, Clue, dispersion
from .contrasts import ContrastSums

SPECTRUM = 256  # the latest ticks, which are all that is looked at
EFFECTS = (0.4, 0.8)  # on the logit: about the least that costs half a point, and a strong one


class Options(NamedTuple):
    """The score tests of some features, any of which one machine may follow."""

    scores: list[float]
    informations: list[float]

    def evidence(self, effect: float) -> float:
        """The log-likelihood ratio for its following one, with either sign."""
        pairs = zip(self.scores, self.informations, strict=True)
        # cosh(effect·S)·e^(−effect²·I/2); the limit keeps it finite
        ratios = [
            cosh(min(effect * abs(s), 50)) * exp(-min(effect**2 * i / 2, 50)) for s, i in pairs
        ]
        return log(fsum(ratios) / len(ratios))

    def gain(self, effect: float) -> float:
        """What being told its choice would then gain."""
        return effect**2 / 2 * fsum(self.informations) / len(self.informations)


def own_choices(
    cases: Sequence[Case], by_episode: Sequence[Sequence[ContrastSums]], spins: int
) -> Iterator[Clue]:
    """The tallies must be those of these cases' machines."""
    tests: dict[str, list[Options]] = defaultdict(list)
    for (episode, residuals), machines in zip(cases, by_episode, strict=True):
        seen = views(episode)
        for found, tally in zip(residuals, machines, strict=True):
            view = seen[found.number]
            for aspect in (WINS, SIZE):
                own = tally.series[2 * ASPECTS.index(aspect)][-SPECTRUM:]
                words = f"{aspect.words} follows {{}}, at a lag that may differ by machine"
                tests[words.format("a machine's own wins")].append(_at_lags(own, [view.wins]))
                tests[words.format("one other machine")].append(_at_lags(own, view.peer_wins))
    waves = [_waves(tally.series[0][-SPECTRUM:]) for machines in by_episode for tally in machines]
    tests["wins follow a cycle whose length may differ by machine"] = waves
    for words, options in tests.items():
        evidence, effect = max((fsum([o.evidence(e) for o in options]), e) for e in EFFECTS)
        gain = fsum([each.gain(effect) for each in options]) / spins
        yield Clue("own choice", words, OWN_METHOD, evidence, gain, VAGUE)
    yield _common_cycle(waves, spins)


def _at_lags(residuals: Series, features: Sequence[Column]) -> Options:
    packed, surplus, square = column(residuals), fsum(residuals), dot(residuals, residuals)
    found = Options([], [])
    for whole in features:
        feature = whole[-len(residuals) - 1 : -1]
        usual = mean(feature)
        found.scores.extend(s - usual * surplus for s in lagged_sums(packed, feature)[:MAX_LAG])
        # As if it had no gaps, since the spins that count are those whose lags were seen
        found.informations.extend([square * (1 - usual**2)] * MAX_LAG)
    return found


def _waves(residuals: Series) -> Options:
    """A cosine and a sine for each of 2, 3, … cycles in SPECTRUM ticks."""
    spectrum = fourier([*residuals] + [0.0] * (SPECTRUM - len(residuals)))[2 : SPECTRUM // 2]
    scores = [part for wave in spectrum for part in (wave.real, wave.imag)]
    return Options(scores, [dot(residuals, residuals) / 2] * len(scores))


def _common_cycle(waves: Sequence[Options], spins: int) -> Clue:
    """A cycle that differs only in its phase: a peak in the sum of the machines' periodograms."""
    parts = [*zip(*[each.scores for each in waves], strict=True)]
    informations = [each.informations[0] for each in waves] * 2
    tests = [dispersion(a + b, informations) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    peak = argmax([round(evidence, 6) for evidence, _ in tests])
    (evidence, gain), period = tests[peak], SPECTRUM / (peak + 2)
    words = f"wins follow a cycle of about {period:.3g} ticks, whose phase may differ by machine"
    return Clue("time", words, OWN_METHOD, evidence, gain / spins)
