"""Every approximation that inference makes, with its reason. A nat is a factor of e in odds."""

from math import inf
from typing import NamedTuple

# The rule screen
SCREEN_PARTS = 7  # it may give each part of a history its own sign, so a flip spoils one at most
SCREEN_PART = 24  # ticks; in a shorter part, any rule would find a sign that suits it
SPOT_CHECK = 11  # one tick in this many shows how much a term varies
CHAIN_FLIPS = 2  # that the screen allows for in the chain; each more costs half as much time again
COMMONER = 8  # a rule this much commoner than the best is kept, as the best may be its shadow
MOST_RULES = 12  # for a machine; if more are in doubt, its spins say little of any
FEW_RULES = 3  # the same, where each has ten levels to try: old, new, and one in doubt
RARE = 0.05  # no hypothesis is kept just for a kind of jump that the chain makes less often
MOSTLY_KEPT = 0.8  # a size regime outlasts new rules or does not, but EM nears 1 only slowly
# Changes
ANY_TIME = 0.02  # the prior mass spread over all ticks, so a flip out of range costs only 9 nats
SITS_OUT = 0.05  # the prior that a machine skips a drift, or it would seem about to flip
STAIRS = 4  # levels that stand for a ramp; the steps lose about 0.2 nats a machine
CHAIN_EXACT = 16  # the latest ticks, at any of which the chain may jump, whatever its stride
LEVELS_A_TICK = 3  # a chain with more levels takes longer strides, or its first fit would crawl
UNUSED = 1e-9  # the share of a level that the fit has dropped, and that the chain skips
CHAIN_DRAWS = 20  # paths that show when a machine changed, to the nearest 5%
# The hot state and the offsets
ROUNDS = 2  # of mean field; a third gains about 3% of the excess,
SETTLED = 0.4  # unless an offset still moves by this much, which takes a spread of about 1
LONGEST_MOVE = 2.0  # of an offset in a round; further out, Newton's step overshoots
MOST_ROUNDS = 6  # enough to reach a logit at which every spin goes the same way
BLOCK = 8  # ticks over which a wandering offset counts as constant
MAX_SPREADS = 5.0  # one offset in two million lies further out than this many standard deviations
# Gaps
SPARSE = 0.2  # where fewer spins than this share were seen, hardly any has its lags
SPARSE_STRIDE = 32  # such a stretch says little about time, so this many ticks make one step
WARM_UP = 40  # ticks that take a machine's latest wins from nowhere to their long-run distribution
RECENT_TICKS = 48  # as long, and a rule's reach more: what is filtered for the next spin's lags
LONE_WEIGHT = 0.7  # wins come in runs, so spins taken one by one overstate what they know
LOGIT_STEP = 0.25  # the grid on which gaps are worked out; a common offset's size
EXACT_REACH = 8  # the exact gap filter costs 2^reach, so beyond this it is factorised
# Hidden choices
RULED_OUT = 1e-3  # a column that one round leaves less likely is not weighed in the next
# Odd machines
ODD_SHARE = 1e-3  # the prior that a machine is outside the model: 7 nats, or a few odd spins
ODD_PSEUDO_COUNT = 0.5  # Jeffreys' prior on such a machine's own payout frequencies
# Types that the fit never saw
MOST_STAND_INS = 6  # known types that such a machine is tried as; each costs as much as a machine


class Pruning(NamedTuple):
    """What is too unlikely to work out. Together these cost under 1e-5 of excess."""

    rule_margin: float = 6.0  # nats by which a rule's rough score may trail the best
    flip_margin: float = 12.0  # nats by which a hypothesis and flip time may trail the best
    ramp_slack: float = 1.5  # nats a machine that ramps may gain; drift must be within that
    ramp_share: float = 1e-2  # ramps are worked out near flip times this likely, against the best
    condition: float = 5e-3  # less likely conditions are dropped
    component: float = 1e-5  # less likely mixture components are dropped
    # The likeliest component gets its own mean field. So do others that are
    leading_count: int = 6  # among this many likeliest,
    leading_share: float = 1e-3  # and this likely,
    gap_share: float = 0.01  # or this likely where there are gaps, as filtering those costs more.
    gap_stake: float = 1e-4  # if they forecast as alike as this, in squared error, none is filtered
    chain_component: float = 2e-3  # less likely ones of the chain are not worth tracing a path for
    chain_stride: int = 3  # it jumps only this often, which misplaces a jump by a tick at most
    choice_rounds: int = 2  # of weighing a hidden choice, given the rest; the second gains 2%


FINE = Pruning()
# A fit needs only the evidence and one draw, which the unlikely components hardly touch.
# But it would take misplaced jumps for a weaker rule and a false term.
COARSE = Pruning(leading_count=2, gap_share=inf, chain_stride=1, choice_rounds=1)
