"""A crawl file: a job's seeds, options and extraction rules in TOML."""

import os
import tomllib
from pathlib import Path
from typing import Any

from trawline.crawl.options import OPTIONS
from trawline.crawl.references import expand, variables_in
from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput, one_line
from trawline.page.rules import MAX_NESTING, check_rules
from trawline.rpc.json_format import from_plain, unknown_key
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import Field, Rule

_SECRET_TABLES = ("credentials", "webhook")
_CONTENT_KEYS = ["content", "remove"]
_KEYS = ["seeds", "collection", *OPTIONS, *_CONTENT_KEYS, *_SECRET_TABLES, "rules"]


def read_crawl_file(path: Path) -> SubmitUrlRequest:
    """What the file leaves out stays unset. A mistake is named with the file and its key."""
    try:
        return _request(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {one_line(error)}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _request(values: dict[str, Any]) -> SubmitUrlRequest:
    _check_keys(values, "", _KEYS)
    request = SubmitUrlRequest(urls=_seeds(values.get("seeds", [])))
    if options := {name: _option(name, values[name]) for name in OPTIONS if name in values}:
        from_plain(request.options, options)
    rules = [_rule(rule, f"rules[{n}]") for n, rule in enumerate(_list(values.get("rules", [])), 1)]
    secrets = {name: _secrets(values[name], name) for name in _SECRET_TABLES if name in values}
    from_plain(request, {"collection": values.get("collection"), "rules": rules, **secrets})
    check_rules(request.rules)
    general = from_plain(Rule(), {name: values.get(name) for name in _CONTENT_KEYS})
    if general.ByteSize():
        _add_general_rule(request, general)
    written = {
        "credentials": values.get("credentials"),
        "webhook_secret": values.get("webhook", {}).get("secret"),
    }
    if references := _only_references(written):
        from_plain(request.references, references)
    return request


def _add_general_rule(request: SubmitUrlRequest, rule: Rule) -> None:
    try:
        check_rules([rule])
    except InvalidInput as error:
        raise InvalidInput(str(error).replace("rules[1].", "", 1)) from None
    request.rules.insert(0, rule)  # First, since a later rule's `content` wins.


def _check_keys(table: object, key: str, known: list[str]) -> None:
    if not isinstance(table, dict):
        raise InvalidInput(f"{key} must be a table with the keys {', '.join(known)}")
    for name in table:
        if name in known:
            continue
        if key and name in _KEYS:
            raise InvalidInput(f"{key}.{name} is misplaced; put {name} above the first [table]")
        raise unknown_key(f"{key}.{name}" if key else name, known)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _seeds(value: object) -> list[str]:
    seeds = []
    for number, seed in enumerate(_list(value), 1):
        if not isinstance(seed, str):
            raise InvalidInput(f"seeds[{number}] must be a URL in quotes")
        try:
            seeds.append(seed_url(seed))
        except InvalidInput as error:
            raise InvalidInput(f"seeds[{number}]: {error}") from None
    return seeds


def _option(name: str, value: Any) -> object:
    if type(value) not in (int, float):
        return value
    option = OPTIONS[name]
    if option.choices:
        return str(value)  # Refused as text, where a number would silently make a choice.
    # In a request, 0 asks for the default, which is not what someone who writes 0 means.
    if value <= 0 and option.range:
        alternative = f', or "{option.unlimited}"' if option.unlimited else ""
        raise InvalidInput(f"{name} must be more than 0{alternative}")
    return value


def _secrets(table: Any, key: str) -> object:
    fields = SubmitUrlRequest.DESCRIPTOR.fields_by_name[key].message_type
    assert fields
    _check_keys(table, key, list(fields.fields_by_name))
    return _expanded(table, key)


def _expanded(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _expanded(item, f"{key}.{name}") for name, item in value.items()}
    if not isinstance(value, str):
        raise InvalidInput(f"{key} must be text in quotes, or a table of such values")
    for name in variables_in(value):
        if not os.environ.get(name):
            raise InvalidInput(f"{key} needs the environment variable {name}, which is not set")
    return expand(value, os.environ)


def _only_references(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: kept for name, item in value.items() if (kept := _only_references(item))}
    return value if value and variables_in(value) else None


def _rule(table: Any, key: str) -> dict[str, object]:
    _check_keys(table, key, ["match", "fields", *_CONTENT_KEYS])
    return {**table, "fields": _fields(table.get("fields", {}), f"{key}.fields", depth=1)}


def _fields(table: object, key: str, depth: int) -> list[dict[str, object]]:
    if not isinstance(table, dict):
        raise InvalidInput(f'{key} must name its fields, as in fields.title = "h1"')
    if table and depth > MAX_NESTING:
        raise InvalidInput(f"{key}: fields may nest {MAX_NESTING} levels deep")
    return [_field(name, value, f"{key}.{name}", depth) for name, value in table.items()]


def _field(name: str, value: Any, key: str, depth: int) -> dict[str, object]:
    table = {"css": value} if isinstance(value, str) else value
    _check_keys(table, key, ["css", "xpath", "many", "fields"])
    own = {setting: item for setting, item in table.items() if setting != "fields"}
    from_plain(Field(), own, key)  # Here, a mistake is named by the field and not by its number.
    nested = _fields(table.get("fields", {}), f"{key}.fields", depth + 1)
    return {"name": name, **own, "fields": nested}
