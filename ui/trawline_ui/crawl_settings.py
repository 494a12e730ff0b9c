"""Turns a crawl's settings into a form's values and back. A mistake is named by its field."""

import re
from collections.abc import Sequence
from typing import Any

from trawline.crawl.options import OPTIONS, Option
from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput, quoted
from trawline.rpc.json_format import to_plain
from trawline.v1.crawl_pb2 import CrawlOptions, Credentials, Rule
from trawline_ui.forms import Form, Values
from trawline_ui.labels import named

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def form_values(seeds: Sequence[str], options: CrawlOptions, rules: Sequence[Rule] = ()) -> Values:
    """A default is left empty."""
    values = {name: _as_text(OPTIONS[name], value) for name, value in _known(options).items()}
    rule = _rule_for_every_page(rules) or Rule()
    selectors = {"content": rule.content, "remove": ", ".join(rule.remove)}
    return {"urls": " ".join(seeds), **values, **selectors}


def _known(options: CrawlOptions) -> dict[str, Any]:
    return {name: value for name, value in to_plain(options).items() if name in OPTIONS}


def _as_text(option: Option, value: Any) -> str | bool:
    if option.kind is bool or option.choices:
        return value if option.choices else bool(value)
    if not value or value == option.default:
        return ""
    if option.kind is list:
        return " ".join(value)
    return option.unlimited if value == -1 else str(value).removesuffix(".0")


def read_seeds(form: Form) -> list[str]:
    if not (seeds := form.items("urls")):
        raise InvalidInput(f"enter the address of a page in {named('urls')}")
    try:
        return [seed_url(seed) for seed in seeds]
    except InvalidInput as error:
        raise InvalidInput(f"{named('urls')}: {error}") from None


def read_options(form: Form) -> dict[str, Any]:
    """None stands for the default."""
    return {name: _option(form, name, option) for name, option in OPTIONS.items()}


def _option(form: Form, name: str, option: Option) -> Any:
    if option.kind is bool:
        return bool(form.value(name))
    if option.kind is list:
        return form.items(name)
    if not (text := form.text(name)) or option.kind is str:
        return text or None
    return -1 if text.lower() == option.unlimited else read_number(text, option, named(name))


def read_number(text: str, option: Option, label: str) -> Any:
    least, most = option.range or (0, 0)
    try:
        number = option.kind(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        if least <= number <= most:
            return number
    except ValueError:
        pass
    kind = "a whole number" if option.kind is int else "a number"
    unlimited = f", or {option.unlimited} for no limit" if option.unlimited else ""
    raise InvalidInput(
        f"{label} must be {kind} from {least:,} to {most:,}{unlimited}, not {quoted(text)}"
    )


def read_rules(form: Form, present: Sequence[Rule]) -> list[Rule]:
    """The collection's rules, with the form's selectors in the one that applies to every page."""
    rules = [Rule.FromString(rule.SerializeToString()) for rule in present]
    if (rule := _rule_for_every_page(rules)) is None:
        rules.insert(0, rule := Rule())  # First, so that a rule for fewer pages overrides it.
    if form.is_changed("content") or not rule.content:
        rule.content = form.text("content")
    if form.is_changed("remove") or not rule.remove:
        rule.remove[:] = filter(None, [form.text("remove")])
    return [each for each in rules if each.ByteSize()]


def _rule_for_every_page(rules: Sequence[Rule]) -> Rule | None:
    return next((rule for rule in rules if not rule.match), None)


def read_credentials(form: Form) -> Credentials:
    credentials = Credentials(basic_auth=form.value("basic_auth"))
    for pair in filter(str.strip, form.text("cookie").split(";")):
        credentials.cookies.update(_pair(pair, "=", "cookie"))
    if header := form.text("header"):
        credentials.headers.update(_pair(header, ":", "header"))
    if form.text("login.url") or form.text("user") or form.value("password"):
        _read_login(form, credentials)
    return credentials


def _pair(text: str, separator: str, field: str) -> dict[str, str]:
    name, found, value = text.partition(separator)
    if not found:
        raise InvalidInput(f"{named(field)} must be written as name{separator}value")
    return {name.strip(): value.strip()}


def _read_login(form: Form, credentials: Credentials) -> None:
    for name in ("login.url", "password"):
        if not form.text(name):
            raise InvalidInput(f"to sign in, fill in {named(name)} too")
    login = credentials.login
    login.url, login.hosts[:] = form.text("login.url"), form.items("login.hosts")
    login.fields[form.text("password_field") or "password"] = form.value("password")
    if form.text("user"):
        login.fields[form.text("user_field") or "username"] = form.text("user")
