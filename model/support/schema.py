"""Named tuples to JSON and back, checked against their own annotations.

A record may define `check()`, raising ValueError, for what its annotations cannot say.
"""

import json
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from ..errors import HouseEdgeError

T = TypeVar("T")
SIGNIFICANT_DIGITS = 5  # far below any fit's noise, far above the last bits that differ by CPU
LINE_WIDTH = 100
NOUNS = {float: "a number", int: "a whole number", str: "text", bool: "true or false"}


class Range(NamedTuple):
    """The closed interval that a number must lie in, for use in `Annotated`."""

    low: float
    high: float

    def clamp(self, value: float) -> float:
        return min(max(value, self.low), self.high)


ANY_NUMBER = Range(-1e15, 1e15)


def to_data(value: Any, digits: int = SIGNIFICANT_DIGITS) -> Any:
    """Plain lists and dicts, with floats rounded."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: to_data(item, digits) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_data(item, digits) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") + 0.0  # adding 0.0 turns -0.0 into 0.0
    return value


def to_text(data: Any, indent: str = "") -> str:
    """JSON for people: whatever fits on a line stays on one."""
    line = json.dumps(data)
    if len(indent) + len(line) <= LINE_WIDTH or not isinstance(data, dict | list):
        return line
    inner = indent + "  "
    if isinstance(data, dict):
        items = [f"{json.dumps(key)}: {to_text(item, inner)}" for key, item in data.items()]
    else:
        items = [to_text(item, inner) for item in data]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{line[-1]}"


def parse_json(content: bytes, source: str) -> Any:
    """The data in a JSON file; `source` names the file in errors."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise HouseEdgeError(f"{source}: not valid JSON, or cut short: {error}") from None


def from_data(kind: type[T], data: Any, where: str) -> T:
    """A checked value of type `kind`; `where` names the data in errors."""
    return cast(T, _convert(kind, data, where))


def _convert(kind: Any, data: Any, where: str, bounds: Range = ANY_NUMBER) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return data
    if origin is Annotated:
        return _convert(arguments[0], data, where, arguments[1])
    if origin in (Union, UnionType):
        kind = type(data) if type(data) in arguments else arguments[0]
        return None if kind is NoneType else _convert(kind, data, where)
    if origin is tuple:
        _expect(isinstance(data, list), "a list", data, where)
        kinds = arguments[:1] * len(data) if arguments[-1] is ... else arguments
        _expect(len(data) == len(kinds), f"a list of {len(kinds)}", data, where)
        return tuple(_convert(kinds[n], item, f"{where}[{n}]") for n, item in enumerate(data))
    if origin is dict:
        _expect(isinstance(data, dict), "an object", data, where)
        return {key: _convert(arguments[1], item, f"{where}.{key}") for key, item in data.items()}
    if kind not in NOUNS:
        return _convert_record(kind, data, where)
    _expect(type(data) is kind or (kind is float and type(data) is int), NOUNS[kind], data, where)
    if kind in (int, float):
        expected = f"a number from {bounds.low:g} to {bounds.high:g}"
        _expect(bounds.low <= data <= bounds.high, expected, data, where)
    return kind(data)


def _convert_record(kind: Any, data: Any, where: str) -> Any:
    _expect(isinstance(data, dict), "an object", data, where)
    for name in data:
        _expect(name in kind._fields, f"one of the keys {', '.join(kind._fields)}", name, where)
    for name in kind._fields:
        if name not in data and name not in kind._field_defaults:
            raise HouseEdgeError(f"{where}: the key {name!r} is missing")
    kinds = kind.__annotations__
    record = kind(**{name: _convert(kinds[name], data[name], f"{where}.{name}") for name in data})
    try:
        if callable(getattr(record, "check", None)):
            record.check()
    except ValueError as error:
        raise HouseEdgeError(f"{where}: {error}") from None
    return record


def _expect(holds: bool, expected: str, data: Any, where: str) -> None:
    if not holds:
        raise HouseEdgeError(f"{where}: found {json.dumps(data):.60}, expected {expected}")
