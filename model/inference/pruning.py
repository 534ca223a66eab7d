"""Every shortcut that inference may take, in one place. `UNPRUNED` takes none, for tests."""

from math import inf
from typing import NamedTuple


class Pruning(NamedTuple):
    rule_margin: float = 7.5  # nats by which a rule's rough score may trail the best
    flip_margin: float = 12.0  # nats by which a hypothesis and flip time may trail the best
    ramp_slack: float = 1.5  # nats a machine that ramps may gain; drift must be within that
    ramp_share: float = 1e-2  # ramps are worked out near flip times this likely, against the best
    condition: float = 5e-3  # less likely conditions are dropped
    story: float = 1e-5  # less likely stories are dropped
    # The likeliest story is always refined. So are others that are
    refine_count: float = 5  # among this many likeliest,
    refine_share: float = 5e-5  # and this likely,
    gap_share: float = 0.02  # or this likely where there are gaps, as filtering those costs more.


PRUNED = Pruning()
# Enough for the evidence, and to fit constants
COARSE = Pruning(refine_count=2, refine_share=1e-3, gap_share=inf)
UNPRUNED = Pruning(inf, inf, inf, 0.0, 0.0, 0.0, inf, 0.0, 0.0)
