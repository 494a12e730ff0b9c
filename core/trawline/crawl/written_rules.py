"""Extraction rules as people write them, in a crawl file or as Python values."""

from collections.abc import Iterable, Mapping
from typing import Any

from trawline.errors import InvalidInput
from trawline.rpc.json_format import from_plain, unknown_key
from trawline.v1.crawl_pb2 import Field, Rule

WrittenRule = Rule | Mapping[str, Any]
WrittenRules = WrittenRule | Iterable[WrittenRule]

_RULE_KEYS = list(Rule.DESCRIPTOR.fields_by_name)
_FIELD_KEYS = [key for key in Field.DESCRIPTOR.fields_by_name if key != "name"]


class UnknownKey(InvalidInput):
    def __init__(self, table: str, name: str, known: list[str]) -> None:
        super().__init__(str(unknown_key(f"{table}.{name}" if table else name, known)))
        self.table, self.name = table, name


def read_rules(written: WrittenRules) -> list[Rule]:
    """One rule or several. A mistake in their form is named with its key."""
    is_one = isinstance(written, Mapping | str) or not isinstance(written, Iterable)
    rules: Any = [written] if is_one else written
    return [_rule(rule, f"rules[{number}]") for number, rule in enumerate(rules, 1)]


def _rule(table: object, key: str) -> Rule:
    if isinstance(table, Rule):
        return table
    own = checked_table(table, key, _RULE_KEYS)
    fields = _fields(own.pop("fields", {}), f"{key}.fields", depth=1)
    return from_plain(Rule(fields=fields), own, key)


def _fields(table: object, key: str, depth: int) -> list[Field]:
    from trawline.page.rules import MAX_NESTING  # Slow to import.

    if not isinstance(table, Mapping):
        raise InvalidInput(f'{key} must name its fields, as in fields.title = "h1"')
    if table and depth > MAX_NESTING:
        raise InvalidInput(f"{key}: fields may nest {MAX_NESTING} levels deep")
    return [_field(name, value, f"{key}.{name}", depth) for name, value in table.items()]


def _field(name: str, value: object, key: str, depth: int) -> Field:
    own = checked_table({"css": value} if isinstance(value, str) else value, key, _FIELD_KEYS)
    nested = _fields(own.pop("fields", {}), f"{key}.fields", depth + 1)
    return from_plain(Field(fields=nested), {"name": name, **own}, key)


def checked_table(table: object, key: str, known: list[str]) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InvalidInput(f"{key} must be a table with the keys {', '.join(known)}")
    for name in table:
        if name not in known:
            raise UnknownKey(key, str(name), known)
    return {name: list(v) if isinstance(v, tuple) else v for name, v in table.items()}
