"""The rules that the Beta-Binomial mixture and the experts follow: a split's, and a machine's."""

from collections.abc import Iterable, Sequence
from math import inf

from ..episode import Episode, first
from ..fast.bayes_factors import match
from ..fast.bits import SpinSets
from ..rule import Rule
from ..support.workers import SERIAL

SHORTLIST = 4  # the most rules that a machine weighs, so that many cost no more than a usual kit's


def sample(episodes: Iterable[Episode], ticks: int) -> Sequence[Episode]:
    """The first episodes with any spins, until their machines have run for about `ticks`."""
    played = [episode for episode in episodes if episode.seen_spins()]
    return first(played, ticks, lambda episode: episode.cutoff * len(episode.machines))


def discovered(episodes: Iterable[Episode]) -> dict[Rule, float]:
    """The rules that machines follow, with their shares. The empty rule is always among them."""
    from ..fitting.discovery import discover  # a forecast needs no learning code

    machines = [m for episode in episodes for m in episode.machines]
    return discover(machines, SERIAL).rules.weights


def shortlist(spins: SpinSets, rules: Sequence[Rule], margin: float = inf) -> list[Rule]:
    """The rules with lags that suit the wins best, and within `margin` nats; without size lags."""
    distinct = dict.fromkeys(rule._replace(size_lag=None) for rule in rules if rule.lags)
    # Rounded, so that no last bit decides between equals.
    evidence = {rule: round(match(spins, rule).evidence, 6) for rule in distinct}
    best = sorted(evidence, key=lambda rule: -evidence[rule])[:SHORTLIST]
    return [rule for rule in best if evidence[rule] >= evidence[best[0]] - margin]
