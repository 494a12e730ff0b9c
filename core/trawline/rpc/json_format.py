"""Messages as JSON values: lower-case enums, numbers as numbers, times in ISO 8601."""

import base64
import json
import math
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from trawline.crawl.options import UNLIMITED
from trawline.errors import InvalidInput, quoted

M = TypeVar("M", bound=Message)


def to_plain(message: Message) -> dict[str, Any]:
    """Every field, zeros included. An absent message or time is None."""
    plain = {field.name: _field_value(message, field) for field in message.DESCRIPTOR.fields}
    for name in parsed_names(message.DESCRIPTOR):
        plain[name] = json.loads(plain[f"{name}_json"] or "null")
    return plain


@cache
def parsed_names(message_type: Any) -> list[str]:
    """Beside a field such as `fields_json`, its value is given parsed, as `fields`."""
    names = message_type.fields_by_name
    return [name.removesuffix("_json") for name in names if name.endswith("_json")]


def _field_value(message: Message, field: Any) -> Any:
    value = getattr(message, field.name)
    if is_map(field):
        return dict(value)
    if field.is_repeated:
        return [_one_value(field, item) for item in value]
    if field.has_presence and not message.HasField(field.name):
        return None
    return _one_value(field, value)


def _one_value(field: Any, value: Any) -> Any:
    if field.message_type:
        return to_plain(value)
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name.lower() if known else value
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if field.name.endswith("_time"):
        return iso_time(value) if value else None
    return value


def enum_name(enum: Any, value: int) -> str:
    """In lower case. A value from a newer version is shown as its number."""
    return str(enum.Name(value)).lower() if value in enum.values() else str(value)


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def from_plain(message: M, values: object, path: str = "") -> M:
    """Fill a message from JSON or TOML values. A mistake is named with its key."""
    if not isinstance(values, dict):
        raise InvalidInput(f"{path or 'the request'} must be a table of names and values")
    known = {name: f for f in message.DESCRIPTOR.fields for name in (f.name, f.json_name)}
    for name, value in values.items():
        key = f"{path}.{name}" if path else name
        if name not in known:
            raise unknown_key(key, [field.name for field in message.DESCRIPTOR.fields])
        try:
            if value is not None:
                _set(message, known[name], value, key)
        except (TypeError, ValueError, OverflowError):
            raise InvalidInput(f"{key} must be {_expected(known[name])}") from None
    return message


def unknown_key(key: str, known: list[str]) -> InvalidInput:
    from difflib import get_close_matches

    close = get_close_matches(key.rpartition(".")[2], known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
    return InvalidInput(f"unknown key {quoted(key)}; {hint}")


def _set(message: Message, field: Any, value: Any, key: str) -> None:
    target = getattr(message, field.name)
    if is_map(field):
        target.update(dict(value))
    elif field.is_repeated:
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            if field.message_type:
                from_plain(target.add(), item, f"{key}[{number}]")
            else:
                target.append(item)
    elif field.message_type:
        target.SetInParent()
        from_plain(target, value, key)
    else:
        setattr(message, field.name, _scalar(field, value))


def _scalar(field: Any, value: Any) -> Any:
    if isinstance(value, bool) != (field.type == FieldDescriptor.TYPE_BOOL):
        raise TypeError
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError
    if not isinstance(value, str):
        if field.enum_type and value not in field.enum_type.values_by_number:
            raise ValueError
        return value
    if field.enum_type:
        return value.upper()
    if field.name.endswith("_time"):
        return datetime.fromisoformat(value).timestamp()
    return -1 if UNLIMITED.get(field.name) == value else value


def _expected(field: Any) -> str:
    if is_map(field):
        return "a table of text values"
    if field.enum_type:
        return "one of " + ", ".join(value.name.lower() for value in field.enum_type.values)
    if field.name.endswith("_time"):
        return "a time such as 2027-01-31T09:00:00Z"
    kind = {
        FieldDescriptor.TYPE_BOOL: "true or false",
        FieldDescriptor.TYPE_STRING: "text",
        FieldDescriptor.TYPE_DOUBLE: "a number",
    }.get(field.type, "a whole number")
    if field.name in UNLIMITED:
        return f'{kind} or "{UNLIMITED[field.name]}"'
    return f"a list of {kind}" if field.is_repeated else kind
