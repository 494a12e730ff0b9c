"""The type of a column, worked out from the rules' types and the values that pages have."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

# A type's name, a list of one shape, or a record's shapes by name. None until a value shows it.
# `long` is an integer that a float would round. `json` is text, for any other values.
Shape = str | list[Any] | dict[str, Any] | None

_NAMES = {bool: "boolean", int: "integer", float: "number", str: "text"}
_WIDER = {
    frozenset({"integer", "number"}): "number",
    frozenset({"integer", "long"}): "long",
    frozenset({"text", "date"}): "text",
}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MAX_KEYS = 500
_DEEPEST = 12
_EXACT_IN_A_FLOAT = 2**53


def shape_of(value: object, declared: Shape, room: int = _DEEPEST) -> Shape:
    """A processor may have changed the value, so it outweighs the declared type."""
    if value is None:
        return None
    if isinstance(value, list | dict) and not room:
        return "json"
    if isinstance(value, list):
        item, inner = None, declared[0] if isinstance(declared, list) else None
        for each in value:
            item = merged(item, shape_of(each, inner, room - 1))
        return [item]
    if isinstance(value, dict):
        types = declared if isinstance(declared, dict) else {}
        return _record({key: shape_of(v, types.get(key), room - 1) for key, v in value.items()})
    return _scalar_shape(value, declared)


def _scalar_shape(value: object, declared: Shape) -> str:
    if declared == "date" and isinstance(value, str) and _DAY.fullmatch(value):
        with suppress(ValueError):
            date.fromisoformat(value)
            return "date"
    if type(value) is int and declared == "number":
        return "number"
    if type(value) is int and abs(value) > _EXACT_IN_A_FLOAT:
        return "long" if abs(value) < 2**63 else "json"
    return _NAMES[type(value)]


def _record(shapes: dict[str, Shape]) -> Shape:
    """Parquet's readers take names that differ only in case for the same."""
    is_fit = "" not in shapes and len({key.lower() for key in shapes}) == len(shapes)
    return shapes if is_fit and len(shapes) <= _MAX_KEYS else "json"


def merged(one: Shape, other: Shape) -> Shape:
    if one is None or other is None or one == other:
        return other if one is None else one
    if isinstance(one, list) and isinstance(other, list):
        return [merged(one[0], other[0])]
    if isinstance(one, dict) and isinstance(other, dict):
        return _record({key: merged(one.get(key), other.get(key)) for key in one | other})
    if isinstance(one, str) and isinstance(other, str):
        return _WIDER.get(frozenset({one, other}), "json")
    return "json"


def settled(seen: Shape, declared: Shape) -> Shape:
    """Where no value has shown a shape, the rule's type stands, so that exports agree."""
    shape = declared if seen is None else seen
    if isinstance(shape, list):
        item = declared[0] if isinstance(declared, list) else None
        return [settled(seen[0] if isinstance(seen, list) else None, item)]
    if isinstance(shape, dict):
        types = declared if isinstance(declared, dict) else {}
        return {key: settled(shape[key], types.get(key)) for key in shape} or "json"
    return shape or "text"
