"""Bring the JSON data of an older `params.json` up to today's format, one format at a time.

A step is a pure function. It passes on whatever it does not recognise, for the reader to refuse.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from .rule import MAX_RULE_LAGS, parity

Document = dict[str, Any]
RETIRED_KEYS = {"signal_effect", "peer_effect", "peer_lag"}


def _from_format_1(document: Document) -> Document:
    """Format 1 did not record an origin, and none can be worked out.

    The joint model's signal and peers had keys of their own, and a flip was always a reversal.
    The other methods had patterns, which were parity rules without their tables.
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
                "return_after": None,
                "chain": None,
            }
        case {"method": "experts", "state": {"patterns": [*patterns]} as state}:
            del state["patterns"]
            state["rules"] = [_parity_rule(pattern) for pattern in patterns]
        case {
            "method": "beta_binomial",
            "state": {"patterns": [*shares], "no_pattern": _} as state,
        }:
            del state["patterns"]
            shares.append({"pattern": {}, "share": state.pop("no_pattern")})
            for share in shares:
                if isinstance(share, dict) and "pattern" in share:
                    share["rule"] = _parity_rule(share.pop("pattern"))
            state["rules"] = shares
    match document:
        case {"findings": {"joint": {"estimates": [*estimates]}}}:
            for estimate in estimates:
                match estimate:
                    case {"name": "signal_effect"}:
                        estimate["name"] = "signal"
                    case {"name": "peer_effect", "value": value}:
                        estimate["name"] = f"peers {lag}" if lag and value else "peers"
    return document


def _parity_rule(pattern: Any) -> Any:
    match pattern:
        case {"lags": [*lags]} if 0 < len(lags) <= MAX_RULE_LAGS:
            return pattern | {"table": parity(*lags).table}
    return pattern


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
