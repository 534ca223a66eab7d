"""A rough score for every rule, from counts of bits alone, to drop the hopeless ones early.

It leaves out the hot state, the peers and the offset, and tries only every eighth flip time.
"""

from functools import lru_cache
from itertools import accumulate
from math import log
from typing import NamedTuple

from ..bits import octet_counts, rule_holds, with_lags_seen
from ..rule import Rule
from ..support.numerics import dot, safe_log, sigmoid
from .history import History
from .model import Model

# A flip that is misplaced within its eight ticks can cost the true rule about this many times K.
MISPLACEMENT = 6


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


class _Scored(NamedTuple):
    score: float
    rule: Rule
    log_share: float
    complete: int
    holds: int


def suspects(model: Model, history: History, flip_chance: float, margin: float) -> list[Suspect]:
    """For each type that the machine may be, the suspects whose scores are near the best."""
    kinds = model.kinds(history.machine.kind)
    wide = margin + flip_chance * MISPLACEMENT * model.mechanism.strength
    found = []
    for kind in kinds:
        rules = _win_scores(model, history, kind, flip_chance)
        least = max([rule.score for rule in rules]) - wide
        for rule in rules:
            if rule.score >= least:
                sized = _with_sizes(model, history, kind, rule, -log(len(kinds)))
                best = max([suspect.size_log_likelihood for suspect in sized])
                found += [s for s in sized if s.size_log_likelihood >= best - margin]
    return found


def _win_scores(model: Model, history: History, kind: str, flip_chance: float) -> list[_Scored]:
    mechanism, (seen, won, _) = model.mechanism, history.planes
    base = model.profiles[kind, 0].intercept + mechanism.signal_effect * history.machine.signal
    ratios, flip_cost = _log_ratios(base, mechanism.strength), safe_log(flip_chance)
    counted, rules = history.planes.counted, []
    scores: dict[tuple[int, int], float] = {}  # rules may differ in nothing but their size lag
    for rule, log_share in model.rules:
        complete = with_lags_seen(counted, seen, rule.inputs)
        holds = rule_holds(rule, won, complete)
        if rule.lags and (complete, holds) not in scores:
            scores[complete, holds] = _win_score(history, complete, holds, ratios, flip_cost)
        score = scores[complete, holds] if rule.lags else 0.0
        rules.append(_Scored(score + log_share, rule, log_share, complete, holds))
    return rules


def _with_sizes(
    model: Model, history: History, kind: str, scored: _Scored, log_prior: float
) -> list[Suspect]:
    """A suspect for each size sign."""
    _, rule, log_share, complete, holds = scored
    after_big = history.planes.after_big(complete, rule.size_lag)
    signs = (1, -1) if rule.size_lag else (0,)
    sizes = dict.fromkeys(signs, 0.0)
    for side, ticks in ((1, after_big), (-1, complete ^ after_big)):
        bigs = (ticks & history.planes.big).bit_count()
        smalls = (ticks & history.planes.won).bit_count() - bigs
        for sign in signs:
            log_small, log_big = model.log_sizes[kind, side * sign]
            sizes[sign] += smalls * log_small + bigs * log_big
    log_prior += log_share - log(len(signs))
    return [Suspect(kind, rule, s, log_prior, complete, holds, after_big, sizes[s]) for s in signs]


def _win_score(
    history: History, complete: int, holds: int, ratios: list[float], flip_cost: float
) -> float:
    """About log P(wins | rule) − log P(wins | no rule), at the best sign and flip."""
    win_up, loss_up, win_down, loss_down = ratios
    wins = complete & history.planes.won
    losses = complete ^ wins
    cells = (wins & holds, wins & ~holds, losses & holds, losses & ~holds)
    # As in `flips.both_signs`: the score for s = −1, and how far s = +1 leads it over time
    minus = dot(map(int.bit_count, cells), (win_down, win_up, loss_down, loss_up))
    per_win, per_loss = win_up - win_down, loss_up - loss_down
    counts = zip(*[octet_counts(cell, history.cutoff) for cell in cells], strict=True)
    lead = [*accumulate([(a - b) * per_win + (c - d) * per_loss for a, b, c, d in counts])]
    flipped = max(max(lead), lead[-1] - min(lead))
    return minus + max(0.0, lead[-1], flipped + flip_cost)


@lru_cache(maxsize=1024)
def _log_ratios(base: float, strength: float) -> list[float]:
    """log P(result | rule) − log P(result | no rule): win and loss, pushed up, then down."""
    return [
        log(sigmoid(result * (base + push)) / sigmoid(result * base))
        for push in (strength, -strength)
        for result in (1, -1)
    ]
