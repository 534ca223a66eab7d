"""The one inference routine. Forecasting, fitting and the report all read its posterior."""

from math import fsum, inf, log
from typing import NamedTuple

from ..episode import Episode, Forecast
from ..mechanism import Changes, Mechanism
from ..support.numerics import blend, logsumexp, normalised, safe_log, softmax
from . import flips
from .candidate import Candidate
from .flip_times import ByFlip, flip_prior
from .history import dense_from, histories
from .model import model_of
from .offset import Offset
from .pruning import PRUNED, Pruning
from .refine import Refined, Weighted, refine
from .screen import suspects
from .story import Story


class Explanation(NamedTuple):
    """A story of one machine, and what follows from it."""

    weight: float  # P(story | spins)
    story: Story
    offset: Offset  # u, given the story
    hot_next: float  # P(hot at the cutoff | story, spins)

    def forecast(self) -> Forecast:
        """P(payout | story, spins)."""
        return self.story.forecast(self.hot_next, self.offset.means[-1], self.offset.variances[-1])


class Posterior(NamedTuple):
    log_evidence: float  # log P(the episode's counted spins)
    conditions: list[float]  # P(condition | spins), in the order of `Changes`
    hot: list[float]  # P(hot at t | spins), for each tick below the cutoff
    machines: list[list[Explanation]]  # for each machine, likeliest first

    def forecasts(self) -> list[Forecast]:
        """P(payout | spins) = Σ_story P(story | spins)·P(payout | story, spins), by machine."""
        return [
            tuple(normalised(blend([e.weight for e in own], [e.forecast() for e in own])))
            for own in self.machines
        ]


def forecast(episode: Episode, mechanism: Mechanism) -> list[Forecast]:
    """The joint model's forecast for each machine."""
    return infer(episode, mechanism).forecasts()


def infer(episode: Episode, mechanism: Mechanism, pruning: Pruning = PRUNED) -> Posterior:
    """The posterior over rules, condition, flip times, hot state and offsets."""
    model = model_of(mechanism)
    changes = mechanism.short_changes if episode.is_short() else mechanism.changes
    flip_chance = 1 - changes.stable / fsum(changes)
    machines = histories(episode, mechanism.peer_lag)
    start = dense_from(machines)

    # 1. Which rules could each machine have?
    candidates = [
        [Candidate(model, h, s) for s in suspects(model, h, flip_chance, pruning.rule_margin)]
        for h in machines
    ]
    # 2. Sum over rules, conditions and flip times, leaving out the hot state and the offsets.
    prior = flip_prior(episode.cutoff, mechanism.flip_range, start)
    mixture, stories = _mix(candidates, changes, prior, mechanism.ramp, pruning)
    # 3. Integrate over those two, and correct the weights for them.
    return _reweighted(mixture, stories, refine(model, stories, start, pruning))


def _mix(
    candidates: list[list[Candidate]], changes: Changes, prior: ByFlip, ramp: int, pruning: Pruning
) -> tuple[flips.Mixture, list[list[Weighted]]]:
    options = [[(c, h) for c in own for h in c.hypotheses()] for own in candidates]
    mixture = flips.mix([[h for _, h in own] for own in options], changes, prior, ramp, pruning)
    return mixture, [_stories(mixture, n, own, pruning.story) for n, own in enumerate(options)]


def _stories(
    mixture: flips.Mixture,
    machine: int,
    options: list[tuple[Candidate, flips.Hypothesis]],
    least: float,
) -> list[Weighted]:
    """One machine's stories with their probabilities, likeliest first."""
    stories = []
    for condition, courses in mixture.courses.items():
        for number, weight, flip in courses[machine]:
            if weight > least:
                candidate, hypothesis = options[number]
                story = Story(candidate, hypothesis.sign, condition, flip)
                stories.append(Weighted(mixture.conditions[condition] * weight, story))
    return sorted(stories, key=lambda each: -each.weight)


def _reweighted(
    mixture: flips.Mixture, stories: list[list[Weighted]], refined: Refined
) -> Posterior:
    """Bayes' rule once more, with each story's correction as its log-likelihood."""
    logs = [-inf] * len(mixture.conditions)
    given_condition: list[list[Explanation]] = [[] for _ in stories]
    for condition in mixture.courses:
        logs[condition] = log_prior = log(mixture.conditions[condition])
        for own, fits, found in zip(stories, refined.fits, given_condition, strict=True):
            rows = [
                (*w, f) for w, f in zip(own, fits, strict=True) if w.story.condition == condition
            ]
            joint = [safe_log(weight) - log_prior + fit.correction for weight, _, fit in rows]
            logs[condition] += logsumexp(joint)
            for weight, (_, story, fit) in zip(softmax(joint), rows, strict=True):
                found.append(Explanation(weight, story, fit.offset, fit.hot_next))
    conditions = softmax(logs)
    machines = [
        [e._replace(weight=e.weight * conditions[e.story.condition]) for e in found]
        for found in given_condition
    ]
    return Posterior(
        mixture.log_evidence + refined.log_evidence + logsumexp(logs),
        conditions,
        refined.hot,
        [sorted(own, key=lambda e: -e.weight) for own in machines],
    )
