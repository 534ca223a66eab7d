"""Never forecast from stale rules: stored parameters that belong to another kit must earn their place."""

from collections.abc import Sequence
from typing import NamedTuple

from ..episode import Episode
from ..params import Params, episode_digest, split_digest
from ..workers import Workers
from .choose import fit
from .duel import lead

FEWEST_TO_COMPARE = 3  # one episode to fit, and two to give a standard error


class Settled(NamedTuple):
    params: Params  # to forecast with; their digest is this kit's
    fit: Params | None  # the new fit, if it is the one in use
    notice: str


def settle_with_train(
    stored: Params | None,
    train: Sequence[Episode],
    targets: Sequence[Episode],
    method: str | None,
    workers: Workers,
) -> Settled:
    """A fit on train is used, unless the stored one clearly wins on the histories to forecast."""
    fresh = fit(train, method, workers)
    if stored is None:
        return Settled(fresh, fresh, f"fitted {fresh.method} on the train split")
    if lead(stored, fresh, sorted(targets, key=episode_digest), workers).is_decisive():
        notice = "refitted on the train split, but the stored ones forecast better and are used"
        return Settled(stored._replace(digest=fresh.digest), None, _OTHER_KIT + notice)
    return Settled(fresh, fresh, _OTHER_KIT + f"refitted {fresh.method} on the train split")


def settle_without_train(
    stored: Params | None, targets: Sequence[Episode], method: str | None, workers: Workers
) -> Settled:
    """The stored fit stays, unless a fit on half the histories clearly wins on the other half."""
    if stored is not None:
        episodes = sorted(targets, key=episode_digest)
        half = len(episodes) // 2
        if len(episodes) < FEWEST_TO_COMPARE:
            notice = "there is no usable train split and too few histories to refit on; using them"
        elif lead(
            fit(episodes[:half], method, workers), stored, episodes[half:], workers
        ).is_decisive():
            notice = ""
        else:
            notice = (
                "a refit on the histories to forecast did no better, so the stored ones are used"
            )
        if notice:
            return Settled(stored._replace(digest=split_digest(targets)), None, _OTHER_KIT + notice)
    fresh = fit(targets, method, workers)
    notice = (
        f"fitted {fresh.method} on the histories to forecast, as there is no usable train split"
    )
    return Settled(fresh, fresh, _OTHER_KIT + "re" + notice if stored else notice)


_OTHER_KIT = "the stored parameters are from another kit: "
