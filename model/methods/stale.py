"""Never forecast from stale rules: parameters from another kit must earn their place."""

from collections.abc import Sequence
from typing import NamedTuple

from ..episode import Episode
from ..params import Params, in_neutral_order, split_digest
from ..support.workers import Workers
from .choice import fit
from .comparison import lead

FEWEST_TO_SPLIT = 4  # two episodes to fit, and two to give a standard error
HOME_ADVANTAGE = 100.0  # nats: far more than a fit gains merely by having seen those few episodes
OTHER_KIT = "the stored parameters are from another kit"


class Settled(NamedTuple):
    params: Params  # to forecast with; their digest is this kit's
    fit: Params | None  # the same, if they were fitted just now
    notice: str


def settle_with_train(
    stored: Params | None,
    train: Sequence[Episode],
    targets: Sequence[Episode],
    method: str | None,
    workers: Workers,
) -> Settled:
    """A fit on train is used, unless the stored one clearly wins on the histories to forecast."""
    source, fresh = "the train split", fit(train, method, workers)
    if stored and lead(stored, fresh, in_neutral_order(targets), workers).is_decisive():
        return _kept(stored, fresh.digest, f"clearly beat a refit on {source}")
    return _replaced(stored, fresh, source)


def settle_without_train(
    stored: Params | None, targets: Sequence[Episode], method: str | None, workers: Workers
) -> Settled:
    """The stored fit stays, unless it clearly loses to a fit on the histories to forecast."""
    source = "the histories to forecast (there is no usable train split)"
    if stored and not _is_stale(stored, in_neutral_order(targets), method, workers):
        return _kept(stored, split_digest(targets), f"held their own against a refit on {source}")
    return _replaced(stored, fit(targets, method, workers), source)


def _is_stale(
    stored: Params, episodes: list[Episode], method: str | None, workers: Workers
) -> bool:
    if len(episodes) < FEWEST_TO_SPLIT:
        ahead = lead(fit(episodes, method, workers), stored, episodes, workers)
        return ahead.mean * len(episodes) > HOME_ADVANTAGE
    half = len(episodes) // 2
    return lead(
        fit(episodes[:half], method, workers), stored, episodes[half:], workers
    ).is_decisive()


def _kept(stored: Params, digest: str, reason: str) -> Settled:
    return Settled(stored._replace(digest=digest), None, f"{OTHER_KIT}, but {reason}; using them")


def _replaced(stored: Params | None, fresh: Params, source: str) -> Settled:
    action = f"{OTHER_KIT}; refitted" if stored else "fitted"
    return Settled(fresh, fresh, f"{action} {fresh.method} in memory, on {source}")
