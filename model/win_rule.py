"""The win rule, with every term declared once.

    z = K·s·m(t)·X(t) + δ·H(t) + u + Σ coefficient·feature(t)
    weights of the payouts = (b0, b1·e^z, b2·e^(z+τ·Z), b5·e^(z+τ·Z), b20·e^(z+τ·Z))

The first three terms are hidden, and `inference/` sums them out. The others can be read off the
log, and are listed in TERMS. The fit tries each of those, and keeps what the spins bear out; the
likelihood, the forecast, `params.json`, the summary and the report all follow from the list.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from math import cos, exp, fsum, log, sin, tau
from typing import Any, NamedTuple

from .episode import LOSS, PAYOUTS, UNSEEN, Episode, Forecast, Machine
from .fast.columns import Column, by_outcome, column, constant, delayed, weighted_sum
from .support.numerics import normalised
from .support.schema import Range

Setting = int | float | str | None  # what a term is about: a lag, a period, a type, …
_COUNTING = bytes(range(256))
RUNS = (*range(2, 17), 20, 24)  # the lengths at which a run may stop counting
TERM_PENALTY = 6.0  # nats: odds of 400 to 1 against a term that nobody expects


class View(NamedTuple):
    """What a term may look at. A column has a number from −1 to 1 at each tick up to the cutoff."""

    machine: Machine
    cutoff: int
    wins: Column  # +1 for a win, −1 for a loss, and the machine's earlier mean where unseen
    peer_wins: Sequence[Column]  # the same for each other machine; a lone one has a peer of 0


def views(episode: Episode) -> list[View]:
    """One for each machine."""
    wins = [
        by_outcome(m.spins, [1 if payout else -1 for payout in PAYOUTS]) for m in episode.machines
    ]
    nobody = [constant(0, episode.cutoff)]
    return [
        View(machine, episode.cutoff, wins[n], wins[:n] + wins[n + 1 :] or nobody)
        for n, machine in enumerate(episode.machines)
    ]


class Search(Enum):
    """Settings that the fit looks for in the kit."""

    LAGS = auto()  # the feature is delayed by the setting, so it may use the spin of its own tick
    PERIODS = auto()  # the peak of the residuals' periodogram
    TYPES = auto()


class Term(NamedTuple):
    """One kind of term. It has a coefficient for each column of its feature."""

    name: str
    symbol: str
    words: str  # with {} for the setting
    feature: Callable[[View, Any], Sequence[Column]]  # at tick t, it may use only earlier spins
    settings: Sequence[Setting] | Search = (None,)
    bounds: Range = Range(-16, 16)
    penalty: float = TERM_PENALTY  # nats to earn; the search over its settings is paid for too
    scales_rule: bool = False  # it adds to K rather than to z, and holds for a whole history
    is_hidden_choice: bool = False  # one coefficient, for one unknown column for each machine

    @property
    def is_plain(self) -> bool:
        """Whether all that it adds to z can be read off the log."""
        return not (self.scales_rule or self.is_hidden_choice)

    @property
    def has_degrees(self) -> bool:
        """Whether neighbouring settings give nearly the same feature."""
        return self.settings in (RUNS, Search.PERIODS)

    def columns(self, view: View, setting: Any) -> Sequence[Column]:
        found = self.feature(view, setting)
        return [delayed(each, setting) for each in found] if self.settings is Search.LAGS else found


def _signal(view: View, _: None) -> list[Column]:
    return [constant(view.machine.signal, view.cutoff)]


def _peers(view: View, _: int) -> list[Column]:
    """The share of the others that won, less a half."""
    others = len(view.peer_wins)
    return [weighted_sum([0.5 / others] * others, view.peer_wins)]


def _paid(least: int) -> Callable[[View, int], list[Column]]:
    return lambda view, _: [by_outcome(view.machine.spins, [pay >= least for pay in PAYOUTS])]


def _run(of_losses: bool) -> Callable[[View, int], list[Column]]:
    def feature(view: View, longest: int) -> list[Column]:
        """The length of the run so far, as a share of `longest`. An unseen spin ends a run."""
        return [_run_lengths(view.machine.spins, of_losses).translate(_shares(longest))]

    return feature


@cache
def _shares(longest: int) -> Column:
    return column(min(length / longest, 1) for length in range(256))


@lru_cache(maxsize=2048)  # the fit tries several settings on each machine
def _run_lengths(spins: bytes, of_losses: bool) -> bytes:
    goes_on = [each != UNSEEN and (each == LOSS) == of_losses for each in range(UNSEEN + 1)]
    counting = _COUNTING.ljust(len(spins) + 1, b"\xff")
    runs = spins.translate(bytes(goes_on).ljust(256)).split(b"\0")
    return b"".join([counting[: len(run) + 1] for run in runs])


def _cycle(view: View, period: float) -> list[Column]:
    """Any phase is a sum of a sine and a cosine."""
    return [wave[: view.cutoff + 1] for wave in _waves(period, 1 << view.cutoff.bit_length())]


@lru_cache(maxsize=64)
def _waves(period: float, length: int) -> list[Column]:
    return [column(wave(tau * tick / period) for tick in range(length)) for wave in (sin, cos)]


def _is_type(view: View, kind: str) -> list[Column]:
    return [constant(view.machine.kind == kind, view.cutoff)]


def _signal_of_type(view: View, kind: str) -> list[Column]:
    return [constant(view.machine.signal * (view.machine.kind == kind), view.cutoff)]


def _has_signal(view: View, signal: int) -> list[Column]:
    return [constant(view.machine.signal == signal, view.cutoff)]


TERMS = {
    term.name: term
    for term in (
        Term("signal", "β", "the machine's signal", _signal, penalty=3.0),
        Term(
            "peers",
            "λ",
            "the share of its peers that won at lag {}",
            _peers,
            Search.LAGS,
            penalty=3.0,
        ),
        Term("type_signal", "Δβ", "the signal, for the type {}", _signal_of_type, Search.TYPES),
        Term("own_win", "ε", "its own win at lag {}", lambda view, _: [view.wins], Search.LAGS),
        Term("paid_2", "ν", "its own payout of 2 or more at lag {}", _paid(2), Search.LAGS),
        Term("paid_5", "ν", "its own payout of 5 or more at lag {}", _paid(5), Search.LAGS),
        Term("paid_20", "ν", "its own payout of 20 at lag {}", _paid(20), Search.LAGS),
        Term("loss_run", "π", "a run of up to {} losses", _run(of_losses=True), RUNS),
        Term("win_run", "π", "a run of up to {} wins", _run(of_losses=False), RUNS),
        Term("cycle", "A", "a cycle of {} ticks", _cycle, Search.PERIODS),
        Term(
            "partner",
            "φ",
            "one hidden partner's win at lag {}",
            lambda view, _: view.peer_wins,
            Search.LAGS,
            is_hidden_choice=True,
        ),
        Term(
            "type_strength",
            "ΔK",
            "extra strength for the type {}",
            _is_type,
            Search.TYPES,
            scales_rule=True,
        ),
        Term(
            "signal_strength",
            "ΔK",
            "extra strength for the signal {}",
            _has_signal,
            (-1, 0, 1),
            scales_rule=True,
        ),
    )
}


class Constant(NamedTuple):
    """A constant of the hidden terms, named by its field of `Mechanism`."""

    symbol: str
    words: str
    bounds: Range
    penalty: float | None = None  # nats that it must earn, if the model can do without it
    absent: float | None = 0.0  # its value then


# A plain constant's penalty is about what chance reaches once in a hundred fits. Missing the hot
# state or the offsets costs more than fitting noise, so theirs are lower.
CONSTANTS = {
    "strength": Constant("K", "rule strength", Range(0, 8), 4.0),
    "size_tilt": Constant("τ", "size tilt", Range(0, 3), 4.0),
    "hot_effect": Constant("δ", "hot/cold effect", Range(0, 3), 3.5),
    "switch_rate": Constant("ρ", "hot/cold switch rate", Range(1e-5, 0.5), absent=0.5),
    "offset_spread": Constant("σ", "offset spread", Range(0, 3), 1.5),
    "offset_memory": Constant("T", "offset memory, ticks", Range(1, 1e6), 8.0, absent=None),
    "strength_spread": Constant(
        "κ", "spread of the rule strength, as a share", Range(0, 0.49), 8.0
    ),
    "level_after": Constant("m′", "level after a change", Range(-3, 3), 8.0, absent=-1.0),
    "ramp": Constant("r", "ramp, ticks", Range(0, 128)),
}


class Profile(NamedTuple):
    """What a machine's type and its size regime Z fix about a spin."""

    intercept: float  # logit P(win) when z = 0
    sizes: Forecast  # P(payout | win) for 1, 2, 5 and 20
    big: float  # P(payout ≥ 2 | win)

    def payouts(self, win: float) -> Forecast:
        """The five probabilities, given P(win)."""
        return (1 - win, *[win * size for size in self.sizes])


def profile(weights: Forecast, tilt: float) -> Profile:
    """The weights (b0, b1·e^z, b2·e^(z+tilt), …) as a logistic rule times a size profile.

    >>> profile((2, 1, 1, 1, 1), tilt=0.0)
    Profile(intercept=0.6931471805599453, sizes=(0.25, 0.25, 0.25, 0.25), big=0.75)
    """
    loss, small, *bigs = weights
    wins = [small, *[big * exp(tilt) for big in bigs]]
    sizes = tuple(normalised(wins))
    # logit P(win) = z + log((b1 + (b2 + b5 + b20)·e^(τ·Z)) / b0)
    return Profile(log(fsum(wins) / loss), sizes, fsum(sizes[1:]))
