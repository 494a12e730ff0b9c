"""A crawl file: a job's seeds, options and extraction rules in TOML."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from trawline.crawl.options import OPTIONS
from trawline.crawl.references import expand, variables_in
from trawline.crawl.urls import seed_url
from trawline.crawl.written_rules import UnknownKey, checked_table, read_rules
from trawline.errors import InvalidField, InvalidInput, one_line
from trawline.page.rules import check_rules
from trawline.rpc.json_format import from_plain
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import Rule

_SECRET_TABLES = ("credentials", "webhook")
_CONTENT_KEYS = ["content", "remove"]
_KEYS = ["seeds", "collection", *OPTIONS, *_CONTENT_KEYS, *_SECRET_TABLES, "login", "rules"]
# The usual causes of a file that is not TOML, whose parser gives only a position.
_HINTS = {
    r"^https?://": "for a list of URLs, use --from",
    r"=[\s\[{]*[“”„‘’]": "write straight quotes, not curly ones",
    r"^[\w.]+[ =]*\xa0": "it has a no-break space, as text copied from a web page may",
    r'= *"[^"\n]*(?<!\\)\\[^\\"bfnrtuU]': "put text that has a backslash in 'single quotes'",
    r"^\w+:(\s|$)": "write key = value, not key: value",
}


def read_crawl_file(path: Path, *, secrets: bool = True) -> SubmitUrlRequest:
    """What the file leaves out stays unset. A mistake is named with the file and its key."""
    try:
        text = path.read_text("utf-8-sig")
        values = tomllib.loads(text)
        if not secrets:
            for name in (*_SECRET_TABLES, "login"):
                _drop_secrets(values, name)
        return _request(values)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {one_line(error)}{_hint(text)}") from None
    except UnknownKey as error:
        name, is_misplaced = error.name, error.table and error.name in _KEYS
        misplaced = f"{error.table}.{name} is misplaced; put {name} above the first [table]"
        raise InvalidInput(f"{path}: {misplaced if is_misplaced else error}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _drop_secrets(values: dict[str, Any], name: str) -> None:
    """A key that has slipped under the table, such as `remove`, is still a mistake."""
    table = values.pop(name, None)
    if isinstance(table, dict):
        checked_table(table, name, [key for key in table if key not in _KEYS])


def _hint(text: str) -> str:
    """The line itself is never shown, since it may hold a password."""
    return next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, text, re.M)), "")


def _request(values: dict[str, Any]) -> SubmitUrlRequest:
    checked_table(values, "", _KEYS)
    request = SubmitUrlRequest(urls=_seeds(values.get("seeds", [])))
    if options := {name: _option(name, values[name]) for name in OPTIONS if name in values}:
        from_plain(request.options, options)
    request.rules.extend(read_rules(values.get("rules", [])))
    secrets = {name: _secrets(values[name], name) for name in _SECRET_TABLES if name in values}
    from_plain(request, {"collection": values.get("collection"), **secrets})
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
    if "login" in values:
        _add_login(request, values["login"])
    return request


def _add_login(request: SubmitUrlRequest, table: object) -> None:
    written = checked_table(table, "login", ["url", "fields", "hosts"])
    fields = written.get("fields", {})
    if not isinstance(fields, dict) or any(isinstance(value, dict) for value in fields.values()):
        raise InvalidInput(
            'login.fields must name what to type, as in fields.username = "ann"; '
            'a name with punctuation needs quotes, as in fields."user.name"'
        )
    own = {"url": written.get("url", ""), "fields": fields}
    hosts = {"hosts": _list(written.get("hosts", []))}
    from_plain(request.credentials.login, _expanded(own, "login") | hosts, "login")
    request.credentials.login.SetInParent()
    if references := _only_references(fields):
        request.references.credentials.login.fields.update(references)


def _add_general_rule(request: SubmitUrlRequest, rule: Rule) -> None:
    try:
        check_rules([rule])
    except InvalidField as error:
        raise InvalidField(error.field.removeprefix("rules[1]."), error.problem) from None
    request.rules.insert(0, rule)  # First, since a later rule's `content` wins.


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
    checked_table(table, key, [name for name in fields.fields_by_name if name != "login"])
    return _expanded(table, key)


def _expanded(value: object, key: str) -> Any:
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
