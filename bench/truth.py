"""A simulated world's constants, as the forecaster would hold them after a perfect fit."""

from model.mechanism import Changes, Mechanism, RuleShare
from model.simulate.play import flip_ticks
from model.simulate.worlds import World


def true_mechanism(world: World) -> Mechanism:
    """What the forecaster's model has no place for is left out."""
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
        signal_effect=played.signal_effect,
        hot_effect=played.hot_effect,
        switch_rate=played.switch_rate,
        peer_effect=played.peer_effect,
        peer_lag=played.peer_lag,
        offset_spread=played.offset_spread,
        offset_memory=played.offset_memory,
        ramp=played.ramp,
        flip_range=played.flip_range or (min(flips), min(max(flips), 1.0)),
        changes=Changes(1 / 3, 1 / 3, 1 / 3),
        short_changes=Changes(1.0, 0.0, 0.0),
    )
