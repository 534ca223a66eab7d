"""The offsets' spread, and whether they wander, by maximising their evidence."""

from collections import defaultdict
from collections.abc import Sequence
from math import exp, fsum, log
from typing import NamedTuple

from ..findings import Estimate
from ..inference import offset
from ..inference.offset import Quadratic
from ..mechanism import EFFECTS, SIGNED_EFFECTS, Mechanism, payout_weights
from ..support.numerics import dot
from ..support.schema import Range
from .climb import climb

LOG_SPREADS = Range(log(0.02), log(EFFECTS.high))
LOG_MEMORIES = Range(log(offset.BLOCK), log(1e5))
FIRST_MEMORY = 400.0  # a slow wander is tried first: any wander at all should favour it
WANDER_BLOCKS = 8000  # enough to measure a wander


class MeanOffset(NamedTuple):
    kind: str
    signal: int
    mean: float


def recentred(mechanism: Mechanism, machines: Sequence[MeanOffset]) -> Mechanism:
    """Hand what the offsets of a type, or of a signal, have in common to its own constant.

    EM would get there too, a little at a time; this is its parameter-expanded form.
    """
    by_kind: dict[str, list[float]] = defaultdict(list)
    for kind, _, mean in machines:
        by_kind[kind].append(mean)
    shifts = {kind: fsum(means) / (len(means) + 1) for kind, means in by_kind.items()}
    weights = dict(mechanism.payout_weights)
    for kind, shift in shifts.items():
        weights[kind] = payout_weights(weights[kind][0] * exp(-shift), *weights[kind][1:])
    effect = mechanism.signal_effect
    if effect:
        lean = fsum([signal * (mean - shifts[kind]) for kind, signal, mean in machines])
        effect += lean / (sum(signal**2 for _, signal, _ in machines) + 1)
    return mechanism._replace(payout_weights=weights, signal_effect=SIGNED_EFFECTS.clamp(effect))


def around_zero(
    machines: list[list[Quadratic]], confusable: list[float], spread: float
) -> list[list[Quadratic]]:
    """An episode's blocks at the guess 0, less each machine's curvature that the hot state shares.

    Leaving that in would overstate what is known of the offsets, and so understate their spread.
    """
    totals = [fsum([block.curvature for block in blocks]) for blocks in machines]
    # The unknown offsets in turn widen the doubt about the hot state.
    feedback = dot(confusable, [spread**2 / (1 + total * spread**2) for total in totals])
    moved = []
    for blocks, total, shared in zip(machines, totals, confusable, strict=True):
        kept = max(1 - shared / max(1 - feedback, 0.5) / (total or 1.0), 0.5)
        moved.append([Quadratic(0.0, slope + u * kept * c, kept * c) for u, slope, c in blocks])
    return moved


def fit_offsets(
    mechanism: Mechanism, machines: Sequence[list[Quadratic]], price: float
) -> list[Estimate]:
    """The spread, and the memory if its evidence exceeds `price`. All guesses must be 0."""
    wholes = [[Quadratic(0.0, *map(fsum, list(zip(*m, strict=True))[1:]))] for m in machines]
    start = log(mechanism.offset_spread)
    lasting = climb(lambda x: _evidence(wholes, exp(x), None), start, LOG_SPREADS)

    stride = 1 + sum(map(len, machines)) // WANDER_BLOCKS
    sample, baseline = machines[::stride], _evidence(wholes[::stride], exp(lasting.at), None)
    memory = mechanism.offset_memory or FIRST_MEMORY
    spread = mechanism.offset_spread if mechanism.offset_memory else exp(lasting.at)
    gain = _evidence(sample, spread, memory) - baseline
    if gain > 1:
        wander = climb(lambda x: _evidence(sample, spread, exp(x)), log(memory), LOG_MEMORIES)
        wide = climb(lambda x: _evidence(sample, exp(x), exp(wander.at)), log(spread), LOG_SPREADS)
        gain = wide.height - baseline
        if gain > price:
            return [wide.of_log("offset_spread", wide.height), wander.of_log("offset_memory", gain)]
    return [
        lasting.of_log("offset_spread", lasting.height),
        Estimate("offset_memory", 0.0, None, gain),
    ]


def _evidence(machines: Sequence[list[Quadratic]], spread: float, memory: float | None) -> float:
    """Against no offsets at all."""
    return fsum([offset.posterior(blocks, spread, memory).log_evidence for blocks in machines])
