"""A crawl file: a job's seeds, options and extraction rules in TOML."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput, one_line
from trawline.page.rules import MAX_NESTING, check_rules
from trawline.rpc.json_format import from_plain, unknown_key
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import CrawlOptions, Field

_OPTIONS = [field.name for field in CrawlOptions.DESCRIPTOR.fields]
_SECRET_TABLES = ("credentials", "webhook")
_KEYS = ["seeds", "collection", *_OPTIONS, *_SECRET_TABLES, "rules"]
_NO_LIMIT = {"depth": ', or "all"', "rate": ', or "max"'}
_VARIABLE = re.compile(r"\$(\$?)\{([^}]*)\}")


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
    if options := {name: _option(name, values[name]) for name in _OPTIONS if name in values}:
        from_plain(request.options, options)
    rules = [_rule(rule, f"rules[{n}]") for n, rule in enumerate(_list(values.get("rules", [])), 1)]
    secrets = {name: _secrets(values[name], name) for name in _SECRET_TABLES if name in values}
    from_plain(request, {"collection": values.get("collection"), "rules": rules, **secrets})
    check_rules(request.rules)
    return request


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
    if name == "scope":
        return str(value)  # Refused as text, where a number would silently pick a scope.
    # In a request, 0 asks for the default, which is not what someone who writes 0 means.
    if value <= 0 and type(getattr(CrawlOptions(), name)) in (int, float):
        raise InvalidInput(f"{name} must be more than 0{_NO_LIMIT.get(name, '')}")
    return value


def _secrets(table: Any, key: str) -> object:
    fields = SubmitUrlRequest.DESCRIPTOR.fields_by_name[key].message_type
    assert fields
    _check_keys(table, key, list(fields.fields_by_name))
    return _expanded(table, key)


def _expanded(value: object, key: str) -> object:
    """`${NAME}` is an environment variable, and `$${NAME}` is the text `${NAME}`."""

    def variable(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if not os.environ.get(match[2]):
            raise InvalidInput(f"{key} needs the environment variable {match[2]}, which is not set")
        return os.environ[match[2]]

    if isinstance(value, dict):
        return {name: _expanded(item, f"{key}.{name}") for name, item in value.items()}
    if not isinstance(value, str):
        raise InvalidInput(f"{key} must be text in quotes, or a table of such values")
    return _VARIABLE.sub(variable, value)


def _rule(table: Any, key: str) -> dict[str, object]:
    _check_keys(table, key, ["match", "fields"])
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
