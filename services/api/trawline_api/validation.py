"""Checks a request to crawl, and fills in its defaults."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from trawline.crawl.hosts import host_pattern
from trawline.crawl.options import DEFAULTS, OPTIONS, Option
from trawline.crawl.urls import join, origin_of, seed_url, without_login
from trawline.errors import InvalidField, InvalidInput, OverLimit, quoted
from trawline.rpc.json_format import from_plain
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import CrawlOptions, Credentials, FormLogin
from trawline.v1.pipeline_pb2 import Secrets, Seeds

MAX_SEEDS = 1_000_000
MAX_PATTERNS = 1000
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = ("content-length", "transfer-encoding", "connection", "host", "accept-encoding")


def checked_options(given: CrawlOptions, settings: Settings) -> CrawlOptions:
    options = from_plain(CrawlOptions(), DEFAULTS)
    options.MergeFrom(given)
    for name, option in OPTIONS.items():
        _check_option(name, option, getattr(options, name))
    if not re.fullmatch(r"[A-Za-z][ -~]{0,499}", options.user_agent):
        raise InvalidField("user_agent", "must start with a letter and be one line of ASCII")
    for name in ("rate", "connections", "max_pages"):
        _apply_cap(options, given, name, settings)
    return options


def _check_option(name: str, option: Option, value: Any) -> None:
    if option.range and not (option.unlimited and value == -1):
        least, most = option.range
        if not least <= value <= most:
            raise InvalidField(name, f"must be from {least:,} to {most:,}, not {value:g}")
    enum = CrawlOptions.DESCRIPTOR.fields_by_name[name].enum_type
    if enum and value not in enum.values_by_number:
        raise InvalidField(name, f"must be one of {', '.join(option.choices)}")
    if option.kind is list:
        check_patterns(value)


def check_patterns(patterns: Sequence[str]) -> None:
    if len(patterns) > MAX_PATTERNS or not all(0 < len(pattern) <= 2048 for pattern in patterns):
        raise InvalidInput(f"give at most {MAX_PATTERNS} patterns, of 1 to 2048 characters each")


def _apply_cap(options: CrawlOptions, given: CrawlOptions, name: str, settings: Settings) -> None:
    """A default is lowered to the operator's cap; a value that was asked for is refused."""
    setting = f"max_{name.removeprefix('max_')}"
    cap, value = getattr(settings, setting), getattr(options, name)
    if cap > 0 and (math.inf if value == -1 else value) > cap:
        if getattr(given, name):
            raise OverLimit(f"{name} is capped at {cap:g} here (TRAWLINE_{setting.upper()})")
        setattr(options, name, cap)


def checked_seeds(
    typed: Sequence[str], listed: Sequence[str], secrets: Secrets
) -> tuple[Seeds, list[str]]:
    """The distinct seeds and the refusals. Logins written in seeds move to `secrets`."""
    if len(typed) + len(listed) > MAX_SEEDS:
        raise InvalidInput(f"a job takes at most {MAX_SEEDS:,} seeds")
    refused: list[str] = []
    own = dict.fromkeys(_seed_urls(typed, secrets, refused))
    every = own | dict.fromkeys(_seed_urls(listed, secrets, refused))
    if not every:
        raise InvalidInput(refused[0] if refused else "give at least one URL to crawl")
    return Seeds(urls=every, listed=len(every) - len(own)), refused


def _seed_urls(texts: Iterable[str], secrets: Secrets, refused: list[str]) -> Iterator[str]:
    for text in texts:
        try:
            written = seed_url(text)
        except InvalidInput as error:
            refused.append(str(error))
            continue
        url = without_login(written)
        if url != written:
            login = unquote(written.split("/", 3)[2].rpartition("@")[0])
            secrets.logins[origin_of(url)] = login if ":" in login else f"{login}:"
        yield url


def check_credentials(credentials: Credentials) -> None:
    """Messages name the header or cookie, and never its value."""
    if credentials.ByteSize() > 64 << 10:
        raise InvalidInput("headers, cookies and login together may take 64 KiB")
    for kind, values in (("header", credentials.headers), ("cookie", credentials.cookies)):
        for name, value in values.items():
            if not _TOKEN.fullmatch(name) and (kind == "header" or re.search(r"^$|[\s;=]", name)):
                raise InvalidInput(f"a {kind}'s name is not valid")
            if not (name + value).isprintable() or (kind == "cookie" and ";" in value):
                raise InvalidInput(f"the {kind} {name} holds a line break or other separator")
            if kind == "header" and name.lower() in _OWN_HEADERS:
                raise InvalidInput(f"the header {name} is set by Trawline itself")
    if credentials.basic_auth and ":" not in credentials.basic_auth:
        raise InvalidField("basic_auth", "must be user:password")


def checked_login(login: FormLogin) -> FormLogin:
    """With its URL and hosts in their full spelling. Messages never hold a field's value."""
    if not login.url:
        raise InvalidField("login.url", "must be the address of the page with the form")
    if not login.fields or "" in login.fields:
        raise InvalidInput('login.fields must name what to type, as in fields.username = "ann"')
    try:
        completed = seed_url(login.url)
    except InvalidInput as error:
        raise InvalidField("login.url", f"is not valid: {error}") from None
    if completed != without_login(completed):
        raise InvalidField("login.url", "cannot hold user:password@; use basic_auth")
    # As typed where possible, since the form may be at a route such as `#/login`.
    url = join(None, login.url) or completed
    hosts = [host_pattern(text, "login.hosts") for text in login.hosts]
    return FormLogin(url=url, fields=login.fields, hosts=hosts)


def checked_collection_name(name: str) -> str:
    if not 0 < len(name) <= 300 or not name.isprintable() or name != name.strip():
        raise InvalidInput(f"a collection's name is one line of text, not {quoted(name)}")
    return name


def checked_limit(limit: int, default: int, most: int) -> int:
    if not 0 <= limit <= most:
        raise InvalidInput(f"limit must be from 1 to {most:,}, not {limit}")
    return limit or default


def page_address(text: str) -> str:
    """The URL that a page is known by, from what a person typed."""
    return without_login(seed_url(text))
