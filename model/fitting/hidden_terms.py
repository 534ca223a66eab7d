"""The derivatives by the logarithms of the hot state's and the offsets' constants.

They are taken of the evidence, with the hidden values summed out. Treating inferred values as data
would converge too, but only over dozens of iterations.
"""

from collections.abc import Callable, Sequence
from math import exp, fsum

from ..inference import offsets
from ..inference.draw import Draw, DrawnMachine
from ..inference.hot_cold import forward
from ..inference.offsets import Quadratic
from ..mechanism import Mechanism
from ..support.numerics import dot
from .newton import Derivatives

PROBE = 0.1  # for finite differences; their error is in its square, so about 1%


def add_hot(total: Derivatives, mechanism: Mechanism, draw: Draw) -> dict[str, float]:
    """Also gives the evidence for having a hot state."""
    effect, rate, ratios = mechanism.hot_effect, mechanism.switch_rate, draw.hot_log_ratios
    lean, win_gap = fsum(ratios), fsum([machine.win_gap for machine in draw.machines])

    def evidence(scale: float, switch_rate: float = rate) -> float:
        # log P(spins at t | H) ≈ log P(spins at t | δ = 0) + H·log_ratio/2 − information·δ²/2,
        # where the log ratio is in proportion to δ, and the information is win_gap / 2δ.
        filtered = forward([scale * x for x in ratios], switch_rate)
        return filtered.log_evidence - scale * lean / 2 - scale**2 * effect * win_gap / 4

    here = evidence(1.0)
    _, information = _differences(lambda x: evidence(1 + x), here)
    # That approximation would bias δ, so its score is the exact one.
    score = effect * fsum([machine.hot_score for machine in draw.machines])
    total.add([{"hot_effect": 1.0}], [score], [[information]])
    _add(total, "switch_rate", lambda x: evidence(1.0, rate * exp(x)), here)
    return {"hot_effect": here}


def add_offsets(total: Derivatives, mechanism: Mechanism, draw: Draw) -> dict[str, float]:
    """Also gives the evidence for having offsets, and for their wandering."""
    spread, memory = mechanism.offset_spread, mechanism.offset_memory
    machines = _around_zero(mechanism, draw)

    def evidence(spread: float, memory: float | None) -> float:
        return fsum([offsets.laplace(blocks, spread, memory).log_evidence for blocks in machines])

    here = evidence(spread, memory)
    _add(total, "offset_spread", lambda x: evidence(spread * exp(x), memory), here)
    if not memory:
        return {"offset_spread": here}
    _add(total, "offset_memory", lambda x: evidence(spread, memory * exp(x)), here)
    return {"offset_spread": here, "offset_memory": here - evidence(spread, None)}


def _around_zero(mechanism: Mechanism, draw: Draw) -> list[list[Quadratic]]:
    """Each machine's blocks at the guess 0, less the information that the hot state shares.

    Leaving that in would overstate what is known of the offsets, and so understate their spread.
    """
    machines = [_blocks(machine, mechanism.offset_memory) for machine in draw.machines]
    doubt = (
        _hot_share_variance(draw.hot_log_ratios, mechanism.switch_rate)
        if mechanism.hot_effect
        else 0.0
    )
    shared = [machine.win_gap**2 * doubt for machine in draw.machines]
    totals = [fsum([block.information for block in blocks]) for blocks in machines]
    # The unknown offsets in turn widen the doubt about the hot state.
    prior = mechanism.offset_spread**2
    feedback = dot(shared, [prior / (1 + total * prior) for total in totals])
    moved = []
    for blocks, total, part in zip(machines, totals, shared, strict=True):
        # These are first-order corrections, so neither may do more than halve.
        kept = max(1 - part / max(1 - feedback, 0.5) / (total or 1.0), 0.5)
        moved.append([Quadratic(0.0, score + u * kept * i, kept * i) for u, score, i in blocks])
    return moved


def _blocks(machine: DrawnMachine, memory: float | None) -> list[Quadratic]:
    shape = offsets.block_length(len(machine.residuals), memory), len(machine.offsets)
    sums = (offsets.block_sums(each, *shape) for each in (machine.residuals, machine.variances))
    return list(map(Quadratic, machine.offsets, *sums))


def _hot_share_variance(log_ratios: Sequence[float], switch_rate: float) -> float:
    """The posterior variance of the share of hot ticks: the evidence's bend as all of them lean."""

    def evidence(lean: float) -> float:
        return forward([x + lean / len(log_ratios) for x in log_ratios], switch_rate).log_evidence

    return -_differences(evidence, evidence(0.0))[1]


def _add(total: Derivatives, name: str, evidence: Callable[[float], float], here: float) -> None:
    score, information = _differences(evidence, here)
    total.add([{name: 1.0}], [score], [[information]])


def _differences(function: Callable[[float], float], at_zero: float) -> tuple[float, float]:
    """The first derivative at 0, and minus the second."""
    left, right = function(-PROBE), function(PROBE)
    return (right - left) / (2 * PROBE), (2 * at_zero - left - right) / PROBE**2
