"""House Edge: forecasts for simulated slot machines, by inverting their simulator.

The public names are listed in docs/api.md. Each is imported on first use, so that a command
loads only what it needs.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if sys.version_info < (3, 11):  # noqa: UP036 (the scripts can be run by any Python)
    sys.exit(f"error: House Edge needs Python 3.11 or later, and this is {sys.version.split()[0]}")

from .version import VERSION

if TYPE_CHECKING:
    from .api import diagnose, explain, fit, forecast
    from .contest.answers import read_answers
    from .contest.kit import read_kit
    from .contest.score import score
    from .contest.split import read_tables
    from .contest.submission import submission_text
    from .errors import HouseEdgeError
    from .params import params_text, read_params
    from .prediction import predict
    from .support.workers import Workers

__version__ = VERSION
__all__ = [
    "HouseEdgeError",
    "Workers",
    "diagnose",
    "explain",
    "fit",
    "forecast",
    "params_text",
    "predict",
    "read_answers",
    "read_kit",
    "read_params",
    "read_tables",
    "score",
    "submission_text",
]
_HOMES = {
    "api": ("diagnose", "explain", "fit", "forecast"),
    "contest.answers": ("read_answers",),
    "contest.kit": ("read_kit",),
    "contest.score": ("score",),
    "contest.split": ("read_tables",),
    "contest.submission": ("submission_text",),
    "errors": ("HouseEdgeError",),
    "params": ("params_text", "read_params"),
    "prediction": ("predict",),
    "support.workers": ("Workers",),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
