"""Online Hedge over simple experts, each weighted by its recent Brier loss."""

from .learn import fit
from .predict import forecast
from .state import ExpertsState, describe

STATE_TYPE = ExpertsState
__all__ = ["STATE_TYPE", "describe", "fit", "forecast"]
