"""Fitting a method, or fitting them all and choosing one."""

from collections.abc import Sequence

from ..episode import Episode, in_neutral_order, split_digest, total_spins
from ..findings import Findings
from ..fitting.search import fit_joint
from ..params import Params, as_stored
from ..support.workers import Workers
from .comparison import beats_holder, race, without_held_out
from .registry import JOINT, METHOD_NAMES, method

RIVAL_EPISODES = 96  # enough to fit a rival for the comparison
ENOUGH_VISIBLE = 0.95  # a joint fit on this share of the spins is not worth repeating on all


def fit(episodes: Sequence[Episode], name: str | None, workers: Workers) -> Params:
    """Parameters for the method `name`, or for the best method if there is no name."""
    episodes = in_neutral_order(episodes)
    findings = Findings(len(episodes), total_spins(episodes))
    if name is None:
        name, state, findings = _choose(episodes, findings, workers)
    elif name == JOINT:
        state, joint, _ = fit_joint(episodes, workers)
        findings = findings._replace(joint=joint)
    else:
        state = method(name).fit(episodes)
    return as_stored(Params(name, state, split_digest(episodes), findings))


def _choose(
    episodes: list[Episode], findings: Findings, workers: Workers
) -> tuple[str, object, Findings]:
    """The joint model stays, unless another method beats it on the spins held out of the fits."""
    visible = [without_held_out(episode) for episode in episodes]
    rivals = workers.start(_fit_rivals, visible[:RIVAL_EPISODES])
    mechanism, joint, _ = fit_joint(visible, workers)
    standings = race(Params(JOINT, mechanism, ""), rivals(), episodes, workers)
    findings = findings._replace(joint=joint, comparison=tuple(standings))
    if winners := [standing for standing in standings if beats_holder(standing)]:
        name = max(winners, key=lambda standing: standing.lead).method
        return name, method(name).fit(episodes), findings
    if total_spins(visible) < ENOUGH_VISIBLE * findings.spins:
        mechanism, joint, _ = fit_joint(episodes, workers)
    return JOINT, mechanism, findings._replace(joint=joint)


def _fit_rivals(episodes: list[Episode]) -> list[Params]:
    methods = {name: method(name) for name in METHOD_NAMES if name != JOINT}
    states = {fit: fit(episodes) for fit in dict.fromkeys(each.fit for each in methods.values())}
    return [Params(name, states[each.fit], "") for name, each in methods.items()]
