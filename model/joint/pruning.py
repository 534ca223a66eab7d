"""Every shortcut that inference may take, in one place. `UNPRUNED` takes none, for tests."""

from math import inf
from typing import NamedTuple


class Pruning(NamedTuple):
    rule_margin: float = 9.0  # nats by which a rule's rough score may trail the best
    flip_margin: float = 14.0  # nats by which a hypothesis and flip time may trail the best
    ramp_slack: float = 3.0  # nats a machine that ramps may gain; drift must be within that
    ramp_share: float = 1e-2  # ramps are worked out near flip times this likely, against the best
    condition: float = 1e-3  # less likely conditions are dropped
    story: float = 1e-5  # less likely stories are dropped
    # The likeliest story is always refined. Others are, if all of these hold:
    refine_share: float = 3e-3  # the story is this likely,
    refine_count: float = 6  # it is among this many likeliest,
    refine_stakes: float = 1e-5  # and the machine's stories disagree this much about the forecast.


PRUNED = Pruning()
UNREFINED = Pruning(refine_count=1)  # enough for the evidence, and for fitting constants
UNPRUNED = Pruning(inf, inf, inf, 0.0, 0.0, 0.0, 0.0, inf, 0.0)
