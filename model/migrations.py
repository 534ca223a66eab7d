"""Bring the JSON data of an older `params.json` up to today's format, one format at a time.

A step is a pure function. It passes on whatever it does not recognise, for the reader to refuse.
"""

from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def _from_format_1(document: Document) -> Document:
    """Format 1 did not record an origin, and none can be worked out."""
    return document | {"origin": None}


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
