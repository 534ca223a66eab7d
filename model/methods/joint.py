"""The joint model as a method: `inference/` forecasts, and `fitting/` fits."""

from collections.abc import Sequence

from ..episode import Episode
from ..findings import JointFindings
from ..inference.posterior import forecast
from ..mechanism import Mechanism
from ..support.workers import Workers

__all__ = ["Mechanism", "describe", "fit", "forecast"]


def fit(episodes: Sequence[Episode], workers: Workers) -> tuple[Mechanism, JointFindings]:
    """The mechanism, its findings and its verdict. Machines that lack a type are given one."""
    workers.start(_compile_learning_code)  # in step with this process, rather than after it
    from ..diagnostics.verdict import judge  # most forecasts need no learning code
    from ..fitting.fit import fit_joint
    from ..fitting.latent_types import with_latent_types

    mechanism, findings, scanned = fit_joint(with_latent_types(episodes), workers)
    return mechanism, findings._replace(verdict=judge(mechanism, scanned, workers))


def _compile_learning_code() -> None:
    from ..diagnostics import verdict  # noqa: F401


def describe(mechanism: Mechanism) -> list[str]:
    from ..words import mechanism_in_words

    return mechanism_in_words(mechanism)
