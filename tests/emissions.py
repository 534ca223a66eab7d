"""Made-up log-likelihoods for the change models, which know nothing of spins or rules."""

from itertools import accumulate
from math import exp, fsum, inf, log

from model.inference.settings import Pruning
from model.support.numerics import sigmoid

KEEP_ALL = Pruning(
    flip_margin=inf, ramp_slack=inf, ramp_share=0, condition=0, component=0, chain_component=0
)


class Emissions:
    """At each step, what was seen had the logit bias + level·push, and a size of its own."""

    def __init__(self, random, steps, prior, has_rule=True):
        self.log_prior, self.has_rule = log(prior), has_rule
        self.biases = [random.uniform(-1, 1) for _ in range(steps)]
        self.pushes = [random.uniform(-3, 3) * has_rule for _ in range(steps)]
        self.sizes = [-random.random() for _ in range(steps + 1)]  # the first belongs to no step
        self.size_log_likelihood = fsum(self.sizes)

    def win(self, step, level):
        return sigmoid(self.biases[step] + level * self.pushes[step])

    def likelihood(self, step, level):
        """Of the win and its size. The first step also takes what belongs to none."""
        return self.win(step, level) * exp(self.sizes[step + 1] + self.sizes[0] * (step == 0))

    def prefix(self, level):
        return list(accumulate(self.log_likelihoods(level, 0, len(self.biases)), initial=0.0))

    def log_likelihoods(self, level, start, stop):
        return [log(self.win(step, level)) for step in range(start, stop)]

    def size_prefix(self):
        return list(accumulate(self.sizes))

    def succession(self, before):
        """A new rule is the old one again more often than its prior says."""
        return (exp(self.log_prior) + (self is before)) / 2, [("is the same", self is before)]


def by_step(path):
    """A path's hypothesis and level at each step."""
    return tuple((s.hypothesis, s.level) for s in path.segments for _ in range(s.start, s.stop))
