"""A rough score for every rule, from counts of bits alone, to drop the hopeless ones early.

It leaves out the hot state, the peers and the offset, and tries only a few flip times.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import log
from operator import sub
from typing import NamedTuple

from ..bits import rule_holds, segment_ends, with_lags_seen
from ..numerics import safe_log, sigmoid
from ..rule import Rule
from .history import History
from .model import Model

SEGMENTS = 5


class Suspect(NamedTuple):
    """A type, rule and size sign that a machine may have."""

    kind: str
    rule: Rule
    size_sign: int  # 0 if the rule has no size lag
    log_prior: float
    complete: int  # the counted ticks whose lags were all seen
    holds: int  # those of them with X = +1
    after_big: int  # those of them with a big win at the size lag
    size_log_likelihood: float  # log P(small or big | win), summed over `complete`


def suspects(model: Model, history: History, flip_chance: float, margin: float) -> list[Suspect]:
    """For each type that the machine may be, the suspects within `margin` of the best."""
    kinds = model.kinds(history.machine.kind)
    found = []
    for kind in kinds:
        scored = list(_scored(model, history, kind, -log(len(kinds)), flip_chance, margin))
        least = max([score for score, _ in scored]) - margin
        found += [suspect for score, suspect in scored if score >= least]
    return found


def _scored(
    model: Model, history: History, kind: str, log_prior: float, flip_chance: float, margin: float
) -> Iterator[tuple[float, Suspect]]:
    """Score the rules by wins, and then those that are close by sizes too."""
    mechanism, (seen, won, big) = model.mechanism, history.planes
    base = model.profiles[kind, 0].intercept + mechanism.signal_effect * history.machine.signal
    ratios, flip_cost = _log_ratios(base, mechanism.strength), safe_log(flip_chance)
    rules = []
    for rule, log_share in model.rules:
        complete = with_lags_seen(history.counted, seen, rule.inputs)
        holds = rule_holds(rule, won, complete)
        score = _win_score(history, complete, holds, ratios, flip_cost) if rule.lags else 0.0
        rules.append((score + log_share, rule, log_share, complete, holds))
    least = max([score for score, *_ in rules]) - 2 * margin
    for score, rule, log_share, complete, holds in rules:
        if score >= least:
            after_big = complete & big << rule.size_lag if rule.size_lag else 0
            sizes = _size_log_likelihoods(model, history, kind, complete, after_big)
            signs = (1, -1) if rule.size_lag else (0,)
            prior = log_prior + log_share - log(len(signs))
            for sign in signs:
                suspect = Suspect(kind, rule, sign, prior, complete, holds, after_big, sizes[sign])
                yield score + sizes[sign] - sizes[0], suspect


def _win_score(
    history: History, complete: int, holds: int, ratios: list[float], flip_cost: float
) -> float:
    """About log P(wins | rule) − log P(wins | no rule), at the best sign and flip."""
    win_up, loss_up, win_down, loss_down = ratios
    wins = complete & history.planes.won
    losses = complete ^ wins
    held_wins, held_losses = holds & wins, holds & losses
    other_wins, other_losses = wins ^ held_wins, losses ^ held_losses
    plus, minus = [0.0], [0.0]  # the score up to each segment's end, for either sign
    for ticks in segment_ends(history.cutoff, SEGMENTS):
        a, b = (held_wins & ticks).bit_count(), (held_losses & ticks).bit_count()
        c, d = (other_wins & ticks).bit_count(), (other_losses & ticks).bit_count()
        plus.append(a * win_up + b * loss_up + c * win_down + d * loss_down)
        minus.append(a * win_down + b * loss_down + c * win_up + d * loss_up)
    # A flip lies between two segments, or within one, which then counts for nothing.
    return max(
        plus[-1],
        minus[-1],
        flip_cost + minus[-1] + max(*map(sub, plus, minus), *map(sub, plus, minus[1:])),
        flip_cost + plus[-1] + max(*map(sub, minus, plus), *map(sub, minus, plus[1:])),
    )


@lru_cache(maxsize=1024)
def _log_ratios(base: float, strength: float) -> list[float]:
    """log P(result | rule) − log P(result | no rule): win and loss, pushed up, then down."""
    return [
        log(sigmoid(result * (base + push)) / sigmoid(result * base))
        for push in (strength, -strength)
        for result in (1, -1)
    ]


def _size_log_likelihoods(
    model: Model, history: History, kind: str, complete: int, after_big: int
) -> dict[int, float]:
    """log P(small or big | win) over the ticks `complete`, for each size sign."""
    _, won, big = history.planes
    total = {1: 0.0, 0: 0.0, -1: 0.0}
    for side, ticks in ((1, after_big), (-1, complete ^ after_big)):
        bigs = (ticks & big).bit_count()
        smalls = (ticks & won).bit_count() - bigs
        for size_sign in total:
            log_small, log_big = model.log_sizes[kind, side * size_sign]
            total[size_sign] += smalls * log_small + bigs * log_big
    return total
