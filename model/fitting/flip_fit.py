"""The range of flip times and the length of the ramp."""

from collections.abc import Sequence
from itertools import accumulate
from math import fsum, log
from typing import NamedTuple

from ..inference import flips
from ..inference.flip_times import ANY_TIME, flip_prior
from ..inference.pruning import PRUNED
from ..inference.story import Story
from ..mechanism import RAMPS
from ..support.schema import Range

BINS = 100  # flip times are tallied as whole percentages of the cutoff
RAMP_FACTOR = 1.5  # between the ramps that are tried


class FlipEvidence(NamedTuple):
    """About one flip: a drifting machine's, or an episode's shared one."""

    cumulative: list[float]  # of its likelihood over the bins, from 0 to 1
    ramps: list[float]  # its log-likelihood under each of `tried_ramps`, if they were tried


def tried_ramps(ramp: int) -> list[int]:
    return [int(ramp / RAMP_FACTOR), ramp, min(int(ramp * RAMP_FACTOR) + 2, int(RAMPS.high))]


def flip_evidence(stories: Sequence[Story], try_ramps: bool) -> list[FlipEvidence]:
    """From the stories of one episode's machines, which share a condition."""
    condition = stories[0].condition
    if condition == flips.STABLE:
        return []
    if condition == flips.SHARED:
        return [FlipEvidence(_cumulative(stories[0]), [])]
    ruled = [story for story in stories if story.candidate.suspect.rule.lags]
    return [FlipEvidence(_cumulative(s), _ramp_evidence(s) if try_ramps else []) for s in ruled]


def _cumulative(story: Story) -> list[float]:
    cutoff = story.candidate.history.cutoff
    prior = flip_prior(cutoff, story.candidate.model.mechanism.flip_range)
    bins = [0.0] * BINS
    for flip, probability in story.flip.items():
        bins[flip * BINS // (cutoff + 1)] += probability / prior[flip]
    total = fsum(bins)
    return [mass / total for mass in accumulate(bins, initial=0.0)]


def _ramp_evidence(story: Story) -> list[float]:
    mechanism = story.candidate.model.mechanism
    prior = flip_prior(story.candidate.history.cutoff, mechanism.flip_range)
    hypotheses = [h for h in story.candidate.hypotheses() if h.sign == story.sign]
    abrupt = flips.abrupt(hypotheses, prior, PRUNED.flip_margin)
    return [
        flips.ramped(hypotheses, abrupt, prior, ramp, PRUNED.ramp_share).log_evidence(prior)
        for ramp in tried_ramps(mechanism.ramp)
    ]


def fit_ramp(ramp: int, evidence: Sequence[FlipEvidence]) -> int:
    """The top of the parabola through the ramps that were tried, or the best of them."""
    tried = [each.ramps for each in evidence if each.ramps]
    if not tried:
        return ramp
    (x0, x1, x2), (y0, y1, y2) = tried_ramps(ramp), map(fsum, zip(*tried, strict=True))
    if x0 < x1 < x2 and (fall := (y1 - y0) / (x1 - x0) - (y2 - y1) / (x2 - x1)) > 1e-6:
        top = (x0 + x1) / 2 + (y1 - y0) / (x1 - x0) / fall * (x2 - x0) / 2
        return round(Range(x0 // 2, min(2 * x2, int(RAMPS.high))).clamp(top))
    return max((round(y1, 6), x1), (round(y0, 6), x0), (round(y2, 6), x2))[1]


def fit_flip_range(evidence: Sequence[FlipEvidence], price: float) -> tuple[float, float]:
    """The likeliest range, moving each end in turn; every tick, unless that gains `price`."""

    def gain(ends: tuple[int, int]) -> float:
        low, high = ends
        density = (1 - ANY_TIME) * BINS / (high - low)
        masses = [each.cumulative[high] - each.cumulative[low] for each in evidence]
        return round(fsum([log(ANY_TIME + density * max(mass, 0.0)) for mass in masses]), 6)

    low, high = 0, BINS
    for stride in (5, 2, 1):
        near = range(-BINS, BINS, stride) if stride == 5 else range(-2 * stride, 3 * stride, stride)
        low, high = max([(low + n, high) for n in near if 0 <= low + n < high], key=gain)
        low, high = max([(low, high + n) for n in near if low < high + n <= BINS], key=gain)
    return (low / BINS, high / BINS) if gain((low, high)) > price else (0.0, 1.0)
