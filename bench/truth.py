"""A simulated world's constants, as the forecaster would hold them after a perfect fit."""

from collections.abc import Iterator
from math import cos, sin, sqrt

from model.episode import PAYOUTS
from model.mechanism import Changes, Effect, Mechanism, RuleShare
from model.methods.registry import JOINT
from model.params import Params
from model.simulate.constants import Constants, ExtraTerm
from model.simulate.play import flip_ticks
from model.simulate.worlds import World
from model.win_rule import CONSTANTS

CHAIN = "chain"


def true_params(world: World) -> Params:
    return Params(JOINT, true_mechanism(world), "")


def true_mechanism(world: World) -> Mechanism:
    """With one flip, even if the world `needs_chain`. Uneven strengths keep only their spread."""
    played = world.mechanism
    flips = [
        tick / cutoff
        for cutoff in world.cutoffs
        for ramp in (0, played.ramp)
        for tick in flip_ticks(played, cutoff, ramp)
    ]
    return Mechanism(
        payout_weights=played.payout_weights,
        rules=tuple(RuleShare(rule, share) for rule, share in played.rules),
        strength=played.strength,
        size_tilt=played.size_tilt,
        effects=tuple(effect for effect in _effects(played) if effect.size),
        hot_effect=played.hot_effect,
        switch_rate=played.switch_rate,
        offset_spread=played.offset_spread,
        offset_memory=played.offset_memory,
        strength_spread=played.strength_spread / sqrt(3) / (played.strength or 1),
        level_after=played.changed_level,
        return_after=played.return_after or None,
        ramp=float(played.ramp),
        flip_range=played.flip_range or (min(flips), min(max(flips), 1.0)),
        changes=Changes(1 / 3, 1 / 3, 1 / 3),
        short_changes=Changes(1.0, 0.0, 0.0),
    )


def needs_chain(world: World) -> bool:
    """Whether machines change in a way that no single flip describes."""
    played = world.mechanism
    return played.flip_rate > 0 or played.new_rule


def differences(params: Params, world: World) -> list[str]:
    """The rules and terms that a fit found but the world lacks, then the reverse."""
    if params.method != JOINT:
        return [f"false method {params.method}"]
    periods = [term.period for term in world.mechanism.terms if term.period]
    found, planted = _parts(params.state, periods), _parts(true_mechanism(world), periods)
    if needs_chain(world):
        planted.add(CHAIN)
    if world.machines == 1:
        planted = {part for part in planted if not part.startswith(("peers", "partner"))}
    false, missed = sorted(found - planted), sorted(planted - found)
    return [*(f"false {part}" for part in false), *(f"missed {part}" for part in missed)]


def _effects(played: Constants) -> Iterator[Effect]:
    yield Effect("signal", None, (played.signal_effect,))
    yield Effect("peers", played.peer_lag, (played.peer_effect,))
    yield from map(_effect, played.terms)
    for kind, strength in (played.strength_by_type or {}).items():
        yield Effect("type_strength", kind, (strength - played.strength,))
    for signal in (-1, 1):
        yield Effect("signal_strength", signal, (signal * played.strength_per_signal,))


def _effect(term: ExtraTerm) -> Effect:
    kind, size, lag, at_least, period, phase = term
    match kind:
        case "cycle":
            return Effect(kind, period, (size * cos(phase or 0), size * sin(phase or 0)))
        case "payout" if at_least == 1:  # but for a constant, which belongs in the weights
            return Effect("own_win", lag, (size / 2,))
        case "payout" if at_least:
            return Effect(f"paid_{min(p for p in PAYOUTS if p >= at_least)}", lag, (size,))
        case "losses" if lag:
            return Effect("loss_run", lag, (size * lag,))
    return Effect("own_win" if kind == "won" else kind, lag, (size,))


def _parts(mechanism: Mechanism, periods: list[float]) -> set[str]:
    """What a fit chooses rather than measures. A period within 1% of one of these counts as it."""
    rules = [rule.canonical() for rule, _ in mechanism.rules if rule.inputs]
    parts = {f"rule {rule.lags} {rule.table} size lag {rule.size_lag}" for rule in rules}
    parts |= {name for name, each in CONSTANTS.items() if each.penalty and mechanism.has(name)}
    if mechanism.return_after:
        parts.add(f"return after {mechanism.return_after}")
    for effect in mechanism.effects:
        if effect.declaration.scales_rule:  # any type or signal may be the one that K is of
            parts.add(effect.term)
        elif effect.term == "cycle" and isinstance(setting := effect.setting, int | float):
            parts.add(
                f"cycle {next((p for p in periods if abs(setting / p - 1) < 0.01), setting):g}"
            )
        else:
            parts.add(effect.name)
    return parts | {CHAIN} if mechanism.chain else parts
