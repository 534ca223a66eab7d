"""The named worlds, and world files that vary them."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from ..contest.limits import MAX_CUTOFF, MAX_MACHINES, MAX_QUERIES, MAX_TICKS
from ..errors import HouseEdgeError
from ..rule import Rule, lag_sets, parity
from ..support.schema import Range, from_data, parse_json, to_data
from .constants import Constants, DrawnRule, ExtraTerm

EpisodeCount = Annotated[int, Range(0, MAX_QUERIES)]
Cutoff = Annotated[int, Range(1, MAX_CUTOFF)]

LEGAL_NAME = re.compile(r"[a-z0-9][a-z0-9_.:-]{0,63}")
MAX_WORLD_BYTES = 1 << 20


class EpisodeCounts(NamedTuple):
    """How many episodes each split has. A split with none is left out of the kit."""

    train: EpisodeCount = 96
    validation: EpisodeCount = 96
    test: EpisodeCount = 192


class World(NamedTuple):
    """A mechanism, and the shape of the kits made from it."""

    description: str
    mechanism: Constants
    machines: Annotated[int, Range(1, MAX_MACHINES)] = 8
    cutoffs: tuple[Cutoff, Cutoff] = (192, 256)  # the lowest and the highest
    episodes: EpisodeCounts = EpisodeCounts()
    round: str = "main"
    max_points: Annotated[int, Range(1, 1000)] = 60

    def check(self) -> None:
        if self.cutoffs[0] > self.cutoffs[1]:
            raise ValueError("expected cutoffs to rise")
        queries = max(self.episodes) * self.machines
        if queries > MAX_QUERIES or queries * self.cutoffs[1] > MAX_TICKS:
            raise ValueError(
                f"expected at most {MAX_QUERIES:,} machines and {MAX_TICKS:,} ticks in a split"
            )
        for name in (self.round, *self.mechanism.payout_weights):
            if not LEGAL_NAME.fullmatch(name):
                raise ValueError(f"found the name {name!r}, expected {LEGAL_NAME.pattern}")


def _equally(*rules: Rule) -> tuple[DrawnRule, ...]:
    return tuple(DrawnRule(rule, 1 / len(rules)) for rule in rules)


def _parities(*lag_sets: tuple[int, ...]) -> tuple[DrawnRule, ...]:
    """Parity rules whose size regime follows their first lag, as in the contest."""
    return _equally(*(parity(*lags, size_lag=lags[0]) for lags in lag_sets))


def _tables(table: str, *lag_sets: tuple[int, ...]) -> tuple[DrawnRule, ...]:
    return _equally(*(Rule(lags, table, lags[0]) for lags in lag_sets))


MAIN_PAIRS = ((1, 3), (2, 5), (4, 7))
MAIN = World(
    "The contest's main round: lag pairs (1,3), (2,5) and (4,7)",
    Constants(
        payout_weights={
            "balanced": (0.65, 0.12, 0.16, 0.06, 0.01),
            "jackpot": (0.88, 0.025, 0.035, 0.045, 0.015),
            "steady": (0.35, 0.40, 0.20, 0.049, 0.001),
        },
        rules=_parities(*MAIN_PAIRS),
        strength=2.4,
        size_tilt=0.65,
        signal_effect=0.35,
        hot_effect=0.35,
        switch_rate=0.015,
        peer_effect=0.6,
        peer_lag=3,
        offset_spread=0.2,
        ramp=24,
        change_lead=(55, 100),
    ),
)
NO_RULE: dict[str, Any] = {"rules": _equally(Rule()), "strength": 0.0, "size_tilt": 0.0}


def _vary(description: str, **constants: Any) -> World:
    return World(description, MAIN.mechanism._replace(**constants))


ADAPTATION = _vary(
    "The contest's second round: lag pairs (1,4), (2,6) and (3,8)",
    rules=_parities((1, 4), (2, 6), (3, 8)),
)._replace(round="adaptation", max_points=20)
MAIN_RULES = MAIN.mechanism.rules
TYPE_STRENGTHS = {"balanced": 1.2, "jackpot": 2.2, "steady": 3.2}


def _twist(description: str, *terms: ExtraTerm, **constants: Any) -> World:
    mechanism = ADAPTATION.mechanism._replace(terms=terms, **constants)
    return ADAPTATION._replace(description=description, mechanism=mechanism)


TWISTS = {
    "seasons": _twist("A cycle of 17 ticks", ExtraTerm("cycle", 0.9, period=17.0, phase=1.0)),
    "echo": _twist("A win at lag 5 brings a loss", ExtraTerm("won", -0.7, 5)),
    "pity": _twist("Each of up to eight losses in a row helps", ExtraTerm("losses", 0.25, 8)),
    "cooldown": _twist(
        "A payout of 5 or more at lag 2 hurts", ExtraTerm("payout", -2.0, 2, at_least=5)
    ),
    "two-crowds": _twist("Peers also act at lag 7, the other way", ExtraTerm("peers", -2.5, 7)),
    "by-type": _twist("Each type has its own strength", strength_by_type=TYPE_STRENGTHS),
    "by-signal": _twist("The strength is 2 + 1.1·signal", strength=2.0, strength_per_signal=1.1),
    "several": _twist(
        "Main's pairs, strengths by type, a cycle of 9 ticks and an echo at lag 7",
        ExtraTerm("cycle", 0.6, period=9.0),
        ExtraTerm("won", 0.5, 7),
        rules=MAIN_RULES,
        strength_by_type=TYPE_STRENGTHS,
    ),
    "partner": _twist("Each machine follows one other, at lag 2", ExtraTerm("partner", 0.9, 2)),
    "far": _twist("Lag pairs (2,11), (5,9) and (3,14)", rules=_parities((2, 11), (5, 9), (3, 14))),
    "contagion": _twist(
        "Main's pairs at strength 0.8, under a peer effect of 4 at lag 1",
        rules=MAIN_RULES,
        strength=0.8,
        peer_effect=4.0,
        peer_lag=1,
    ),
    "partial": _twist("A change takes m to −0.3", changed_level=-0.3),
    "fades": _twist("Main's pairs; a change takes m to 0", rules=MAIN_RULES, changed_level=0.0),
    "flips-back": _twist("A change is undone 45 ticks after it starts", return_after=45),
    "restless": _twist("Every machine also flips about once in 110 ticks", flip_rate=1 / 110),
    "new-rule": _twist("A change brings another pair and a fresh sign", new_rule=True),
    "uneven": _twist(
        "Each machine has its own strength, from 1 to 3.6", strength=2.3, strength_spread=1.3
    ),
}
WORLDS = {
    "main": MAIN,
    "adaptation": ADAPTATION,
    "one-moved": _vary(
        "One pair of the three has moved, from (4,7) to (3,8)",
        rules=_parities((1, 3), (2, 5), (3, 8)),
    ),
    "patternless": _vary("No rule and no size regime", **NO_RULE),
    "wander": _vary(
        "No rule, hot state or peers; each machine's win rate wanders",
        **NO_RULE,
        hot_effect=0.0,
        peer_effect=0.0,
        offset_spread=1.0,
        offset_memory=60.0,
    ),
    "streaks": _vary("Rules of one lag: 1, 2 or 5", rules=_parities((1,), (2,), (5,))),
    "triples": _vary(
        "Parities of three spins: (1,2,4), (2,5,7) and (3,6,8)",
        rules=_parities((1, 2, 4), (2, 5, 7), (3, 6, 8)),
    ),
    "and": _vary("X is +1 only if both spins of the pair won", rules=_tables("---+", *MAIN_PAIRS)),
    "majority": _vary(
        "X is +1 if most of three spins won: (1,3,5) or (2,4,7)",
        rules=_tables("---+-+++", (1, 3, 5), (2, 4, 7)),
    ),
    "one-rule": _vary("Every machine has the pair (2,7)", rules=_parities((2, 7))),
    "all-pairs": _vary(
        "Each machine draws its own pair from all 28",
        rules=_parities(*lag_sets(2)),
    ),
    "size-lag": _vary(
        "The size regime follows lag 6, whatever the pair",
        rules=_equally(*(parity(*pair, size_lag=6) for pair in MAIN_PAIRS)),
    ),
    "no-size": _vary(
        "No size regime", rules=_equally(*(parity(*pair) for pair in MAIN_PAIRS)), size_tilt=0.0
    ),
    "strong-peers": _vary("Peers act strongly, at lag 6", peer_effect=2.5, peer_lag=6),
    "negative-peers": _vary("Peers' wins bring losses, at lag 1", peer_effect=-1.5, peer_lag=1),
    "no-peers": _vary("Peers have no effect", peer_effect=0.0),
    "weak": _vary("Rules of strength 1", strength=1.0),
    "faint": _vary("Rules of strength 0.5", strength=0.5),
    "fast-hot": _vary(
        "A stronger hot state that switches every 10 ticks", hot_effect=0.7, switch_rate=0.1
    ),
    "slow-hot": _vary(
        "A stronger hot state that switches every 200 ticks", hot_effect=0.7, switch_rate=0.005
    ),
    "early-flips": _vary("Flips at 0.15 to 0.4 of the cutoff", flip_range=(0.15, 0.4)),
    "late-flips": _vary("Flips at 0.8 to 0.97 of the cutoff", flip_range=(0.8, 0.97)),
    "other-types": _vary(
        "Four types with other names and payout tables",
        payout_weights={
            "even": (0.5, 0.125, 0.125, 0.125, 0.125),
            "generous": (0.2, 0.6, 0.1, 0.07, 0.03),
            "miser": (0.92, 0.05, 0.02, 0.008, 0.002),
            "top-heavy": (0.7, 0.03, 0.05, 0.1, 0.12),
        },
    ),
    "solo": _vary("One machine in an episode")._replace(machines=1),
    "few-machines": _vary("Three machines in an episode")._replace(machines=3),
    "many-machines": _vary("Twenty machines in an episode")._replace(machines=20),
    "low-cutoffs": _vary("Cutoffs from 80 to 120")._replace(cutoffs=(80, 120)),
    "high-cutoffs": _vary("Cutoffs from 500 to 700")._replace(cutoffs=(500, 700)),
    **TWISTS,
}


def read_world(name_or_path: str | Path, episodes: EpisodeCounts | None = None) -> World:
    """A named world, or the one in a JSON file that lists its differences from a named `base`."""
    if name_or_path in WORLDS:
        world = WORLDS[str(name_or_path)]
        return world._replace(episodes=episodes or world.episodes)
    source, names = str(name_or_path), ", ".join(WORLDS)
    try:
        with Path(name_or_path).open("rb") as file:
            content = file.read(MAX_WORLD_BYTES)
    except OSError as error:
        raise HouseEdgeError(
            f"{source}: {error.strerror}; expected a world file or one of: {names}"
        ) from None
    changes = from_data(dict[str, Any], parse_json(content, source), source)
    base = from_data(str, changes.pop("base", "main"), f"{source}.base")
    if base not in WORLDS:
        raise HouseEdgeError(f"{source}.base: found {base!r}, expected one of: {names}")
    data = to_data(WORLDS[base]._replace(description=f"A variation of {base}"))
    for key, value in changes.items():
        is_partial = isinstance(value, dict) and isinstance(data.get(key), dict)
        data[key] = data[key] | value if is_partial else value
    return from_data(World, data | to_data({"episodes": episodes} if episodes else {}), source)
