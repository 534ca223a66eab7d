"""The table of `bench.twists`, for the same kinds of twist at other constants, and mixed."""

from typing import Any

from model.rule import parity
from model.simulate.constants import DrawnRule, ExtraTerm
from model.simulate.reel import Reel
from model.simulate.worlds import ADAPTATION, World

from .twists import parse_arguments, print_trials


def world(*terms: ExtraTerm, **constants: Any) -> World:
    return ADAPTATION._replace(mechanism=ADAPTATION.mechanism._replace(terms=terms, **constants))


def pairs(*lags: tuple[int, int]) -> tuple[DrawnRule, ...]:
    return tuple(DrawnRule(parity(*each, size_lag=each[0])) for each in lags)


def cycle(effect: float, period: float) -> ExtraTerm:
    return ExtraTerm("cycle", effect, period=period, phase=2.0)


def by_type(steady: float, balanced: float, jackpot: float) -> dict[str, float]:
    return {"steady": steady, "balanced": balanced, "jackpot": jackpot}


T = ExtraTerm  # its kind, effect and lag, and for a payout the least that counts
FAR, OTHER = pairs((1, 12), (6, 10), (4, 16)), pairs((1, 2), (3, 7), (5, 6), (2, 8))
MIXTURES = {
    # Terms
    "odd-cycle": world(cycle(1.3, 6.4), rules=OTHER),
    "long-cycle": world(cycle(0.8, 140)),
    "two-cycles": world(cycle(0.6, 41.5), cycle(0.7, 4)),
    "loud-echo": world(T("won", 1.4, 1), strength=1.6),
    "inner-echo": world(T("won", -0.9, 4), T("won", 0.5, 11)),
    "slump": world(T("losses", -0.3, 5), rules=OTHER),
    "long-pity": world(T("losses", 0.2, 14), strength=1.8),
    "afterglow": world(T("payout", 1.5, 3, 2), T("payout", -2.5, 6, 20)),
    "three-crowds": world(T("peers", 2.0, 1), T("peers", -3.0, 12), strength=3.2),
    "mob": world(peer_effect=8.0),
    "stampede": world(peer_effect=12.0, peer_lag=2),
    "contrary": world(peer_effect=-5.0, peer_lag=2, strength=1.0),
    "rival": world(T("partner", -1.3, 5)),
    "faint-partner": world(T("partner", 0.5, 1), cycle(0.7, 23)),
    "idle-type": world(strength_by_type=by_type(0.6, 3.6, 2.0)),
    "type-and-signal": world(strength_by_type=by_type(1.5, 2.2, 3.0), strength_per_signal=-0.8),
    "four-terms": world(cycle(0.8, 29), T("won", -0.6, 2), T("losses", 0.2, 6), T("peers", 2, 8)),
    "far-cycle": world(cycle(0.9, 11.3), T("won", 0.6, 3), rules=FAR),
    "far-weak": world(T("payout", -1.5, 1, 5), rules=FAR, strength=1.3),
    "one-far": world(T("partner", 0.8, 3), rules=pairs((1, 4), (2, 6), (7, 13))),
    # Changes
    "mostly-reversed": world(changed_level=-0.6, strength=3.0),
    "weakened": world(changed_level=0.3, rules=OTHER),
    "soon-back": world(return_after=25),
    "late-back": world(return_after=70, strength=1.7),
    "jumpy": world(flip_rate=1 / 50),
    "seldom": world(flip_rate=1 / 400, strength=3.0),
    "new-weak-rule": world(new_rule=True, rules=OTHER, strength=1.6),
    "very-uneven": world(strength=2.2, strength_spread=2.0),
    # Both
    "partial-seasons": world(cycle(0.9, 13), T("won", 0.5, 6), changed_level=-0.4),
    "fading-types": world(changed_level=0.0, strength_by_type=by_type(3.0, 1.4, 2.2)),
    "restless-pity": world(T("losses", 0.3, 6), flip_rate=1 / 150),
    "back-by-signal": world(return_after=35, strength=2.2, strength_per_signal=0.9),
    "new-rule-echo": world(T("won", -0.7, 3), new_rule=True),
    "uneven-partner": world(T("partner", 0.9, 4), strength_spread=1.2),
    "uneven-partial": world(changed_level=-0.5, strength_spread=1.2),
    "far-back": world(rules=FAR, return_after=50),
    "far-fades": world(T("peers", -2.0, 9), rules=FAR, changed_level=0.2),
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, MIXTURES)
    print_trials("Mixtures", arguments, lambda name: (MIXTURES[name], Reel))
