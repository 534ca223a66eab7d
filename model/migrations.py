"""Bring the JSON data of an older `params.json` up to today's format, one format at a time.

A step is a pure function. It passes on whatever it does not recognise, for the reader to refuse.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

Document = dict[str, Any]
RETIRED_KEYS = {"signal_effect", "peer_effect", "peer_lag"}


def _from_format_1(document: Document) -> Document:
    """Format 1 did not record an origin, and none can be worked out.

    The joint model's signal and peers had keys of their own, and a flip was always a reversal.
    """
    document, lag = deepcopy(document) | {"origin": None}, None
    match document:
        case {"method": "joint", "state": dict(state)} if {*state} >= RETIRED_KEYS:
            lag = state.pop("peer_lag")
            terms = (
                ("signal", None, state.pop("signal_effect")),
                ("peers", lag, state.pop("peer_effect")),
            )
            effects = [
                {"term": t, "setting": s, "coefficients": [c]} for t, s, c in terms if c != 0
            ]
            state |= {
                "effects": effects,
                "strength_spread": 0.0,
                "level_after": -1.0,
                "chain": None,
            }
    match document:
        case {"findings": {"joint": {"estimates": [*estimates]}}}:
            for estimate in estimates:
                match estimate:
                    case {"name": "signal_effect"}:
                        estimate["name"] = "signal"
                    case {"name": "peer_effect", "value": value}:
                        estimate["name"] = f"peers {lag}" if lag and value else "peers"
    return document


STEPS: dict[int, Callable[[Document], Document]] = {1: _from_format_1}
FORMAT_VERSION = max(STEPS) + 1


def migrated(data: Any) -> Any:
    """`data` in today's format, if it is a document of an older one.

    >>> migrated({"format_version": 1})
    {'format_version': 2, 'origin': None}
    """
    for version, step in STEPS.items():
        if isinstance(data, dict) and data.get("format_version") == version:
            data = step(data) | {"format_version": version + 1}
    return data
