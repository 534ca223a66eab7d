"""Online Hedge over simple experts, each weighted by its recent Brier loss."""

from .learn import fit
from .predict import forecast
from .state import State, describe

__all__ = ["State", "describe", "fit", "forecast"]
