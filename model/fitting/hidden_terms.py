"""The derivatives by the logarithms of the hot state's and the offsets' constants.

They are taken of the evidence, with the hidden values summed out. Treating inferred values as data
would converge too, but only over dozens of iterations.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import exp, fsum

from ..inference import offsets
from ..inference.draw import Draw, DrawnMachine
from ..inference.hot_cold import forward
from ..inference.offsets import Quadratic
from ..mechanism import Mechanism
from .logistic import Regressed
from .newton import Derivatives, Name

PROBE = 0.1  # for finite differences; their error is in its square, so about 1%
KEPT = 0.4  # the corrections below are of first order, so each leaves at least this share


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
    total.add([{"hot_effect": 1.0}], [effect * draw.hot_score], [[information]])
    _add(total, "switch_rate", lambda x: evidence(1.0, rate * exp(x)), here)
    return {"hot_effect": here}


def add_offsets(
    total: Derivatives, mechanism: Mechanism, draw: Draw, doubt: float
) -> dict[str, float]:
    """Also gives the evidence for having offsets, and for their wandering."""
    spread, memory = mechanism.offset_spread, mechanism.offset_memory
    machines = [_around_zero(machine, memory, doubt) for machine in draw.machines]

    def evidence(spread: float, memory: float | None) -> float:
        return fsum([offsets.laplace(blocks, spread, memory).log_evidence for blocks in machines])

    here = evidence(spread, memory)
    _add(total, "offset_spread", lambda x: evidence(spread * exp(x), memory), here)
    if not memory:
        return {"offset_spread": here}
    _add(total, "offset_memory", lambda x: evidence(spread, memory * exp(x)), here)
    return {"offset_spread": here, "offset_memory": here - evidence(spread, None)}


def hot_doubt(mechanism: Mechanism, draw: Draw) -> float:
    """The posterior variance of the share of hot ticks: the evidence's bend as all of them lean."""
    ratios, prior = draw.hot_log_ratios, mechanism.offset_spread**2
    if not (mechanism.hot_effect and ratios):
        return 0.0

    def evidence(lean: float) -> float:
        return forward([x + lean / len(ratios) for x in ratios], mechanism.switch_rate).log_evidence

    given_offsets = -_differences(evidence, evidence(0.0))[1]
    # The unknown offsets widen it.
    widening = [m.win_gap**2 * prior / (1 + m.information * prior) for m in draw.machines]
    return given_offsets / max(1 - given_offsets * fsum(widening), KEPT)


def allow_for_hot(
    total: Derivatives, draw: Draw, regressed: Sequence[Regressed], doubt: float
) -> None:
    """A few more hot ticks look like higher intercepts, which takes from their information."""
    direction: dict[Name, float] = defaultdict(float)
    most = []
    for machine, (information, by_constant, _) in zip(draw.machines, regressed, strict=True):
        logit = machine.win_gap / (machine.information or 1.0)  # were every tick to turn hot
        most.append(logit**2 * information)
        for name, shared in by_constant.items():
            direction[name] += logit * shared
    total.add([direction], [0.0], [[-min(doubt, (1 - KEPT) / (fsum(most) or 1.0))]])


def _around_zero(machine: DrawnMachine, memory: float | None, doubt: float) -> list[Quadratic]:
    """A machine's blocks at the guess 0, less the information that the hot state shares.

    Leaving that in would overstate what is known of the offsets, and so understate their spread.
    """
    kept = max(1 - machine.win_gap**2 * doubt / (machine.information or 1.0), KEPT)
    shape = offsets.block_length(len(machine.residuals), memory), len(machine.offsets)
    sums = (offsets.block_sums(each, *shape) for each in (machine.residuals, machine.variances))
    blocks = zip(machine.offsets, *sums, strict=True)
    return [Quadratic(0.0, score + u * kept * i, kept * i) for u, score, i in blocks]


def _add(total: Derivatives, name: str, evidence: Callable[[float], float], here: float) -> None:
    score, information = _differences(evidence, here)
    total.add([{name: 1.0}], [score], [[information]])


def _differences(function: Callable[[float], float], at_zero: float) -> tuple[float, float]:
    """The first derivative at 0, and minus the second."""
    left, right = function(-PROBE), function(PROBE)
    return (right - left) / (2 * PROBE), (2 * at_zero - left - right) / PROBE**2
