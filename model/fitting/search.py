"""The search over structures: fit, scan the residuals, try the best lead, repeat while it pays."""

from collections.abc import Hashable

from ..mechanism import Mechanism
from .em import Run, Sample, hard_em
from .leads import Lead
from .proposals import proposals
from .scans import scan

FAR_SHORT = 40.0  # nats: most of the chain's penalty, so more spins would hardly close the gap
# These bound the time. Each twist takes five to ten, which cost least in the pilot.
PILOT_ITERATIONS, MOST_ITERATIONS = 50, 25


def search(start: Mechanism, sample: Sample, hopeless: set[Hashable]) -> tuple[Run, list[Lead]]:
    """The best run, and what its residuals still show. A proposal stays only if it pays.

    Those that fall far short are added to the `hopeless`, which no later search tries.
    """
    run = hard_em(start, sample)
    tried, iterations = set(hopeless), run.iterations
    most = MOST_ITERATIONS if sample.may_drop else PILOT_ITERATIONS
    while True:
        leads = scan(sample.episodes, run.best.statistics, sample.workers)
        untried = {p.name: p for p in proposals(run, leads, sample) if p.name not in tried}
        for name, propose, is_slight in untried.values():
            tried.add(name)
            if iterations <= most and (proposal := propose()):
                trial = hard_em(proposal, sample, to_beat=run.best.objective)
                iterations += trial.iterations
                if trial.best.objective > run.best.objective:
                    run = _continued(run, trial)
                    if is_slight and len(untried) == 1 and not sample.may_drop:
                        return run, []  # it can have hidden little, and a larger sample follows
                    break
                if trial.best.objective < run.best.objective - FAR_SHORT:
                    hopeless.add(name)
        else:
            return run, leads


def _continued(run: Run, better: Run) -> Run:
    """The better run, with the trace of both."""
    higher = [each for each in better.objectives if each > run.best.objective]
    return better._replace(objectives=run.objectives + higher)
