"""A Bayesian mixture per machine, weighted by exact Beta-Binomial marginal likelihoods."""

from .learn import fit
from .predict import forecast
from .state import State, describe

__all__ = ["State", "describe", "fit", "forecast"]
