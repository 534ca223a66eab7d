"""A simulated world's constants, as the forecaster would hold them after a perfect fit."""

from model.mechanism import Changes, Effect, Mechanism, RuleShare
from model.simulate.play import flip_ticks
from model.simulate.worlds import World


def true_mechanism(world: World) -> Mechanism:
    """The contest's terms, and one change; any other twist is left out."""
    played = world.mechanism
    flips = [
        tick / cutoff
        for cutoff in world.cutoffs
        for ramp in (0, played.ramp)
        for tick in flip_ticks(played, cutoff, ramp)
    ]
    effects = (
        Effect("signal", None, (played.signal_effect,)),
        Effect("peers", played.peer_lag, (played.peer_effect,)),
    )
    return Mechanism(
        payout_weights=played.payout_weights,
        rules=tuple(RuleShare(rule, share) for rule, share in played.rules),
        strength=played.strength,
        size_tilt=played.size_tilt,
        effects=tuple(effect for effect in effects if effect.size),
        hot_effect=played.hot_effect,
        switch_rate=played.switch_rate,
        offset_spread=played.offset_spread,
        offset_memory=played.offset_memory,
        level_after=played.changed_level,
        ramp=float(played.ramp),
        flip_range=played.flip_range or (min(flips), min(max(flips), 1.0)),
        changes=Changes(1 / 3, 1 / 3, 1 / 3),
        short_changes=Changes(1.0, 0.0, 0.0),
    )
