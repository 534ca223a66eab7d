"""A Bayesian mixture per machine, weighted by exact Beta-Binomial marginal likelihoods."""

from .learn import fit
from .predict import forecast
from .state import BetaBinomialState, describe

STATE_TYPE = BetaBinomialState
__all__ = ["STATE_TYPE", "describe", "fit", "forecast"]
