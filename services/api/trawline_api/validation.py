"""Checks a request to crawl, and fills in its defaults."""

import math
import re
from collections.abc import Iterable
from urllib.parse import unquote

from trawline import __version__
from trawline.crawl.urls import origin_of, request_url, seed_url
from trawline.errors import InvalidInput, OverLimit, quoted
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import CrawlOptions, Credentials
from trawline.v1.pipeline_pb2 import Secrets

MAX_SEEDS = 1_000_000
MAX_PATTERNS = 1000
DEFAULTS = CrawlOptions(
    depth=3,
    max_pages=100_000,
    rate=4,
    connections=2,
    user_agent=f"Trawline/{__version__} (site search crawler)",
    max_page_bytes=10 << 20,
    timeout_seconds=30,
)
_RANGES = {
    "depth": (1, 100_000),
    "max_pages": (1, 10**12),
    "max_pages_per_host": (0, 10**12),
    "rate": (0.0001, 1_000_000),
    "connections": (1, 256),
    "max_page_bytes": (1, 50 << 20),
    "timeout_seconds": (0.01, 3600),
}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = ("content-length", "transfer-encoding", "connection", "host", "accept-encoding")


def checked_options(given: CrawlOptions, settings: Settings) -> CrawlOptions:
    options = CrawlOptions()
    options.CopyFrom(DEFAULTS)
    options.MergeFrom(given)
    for name, (least, most) in _RANGES.items():
        value = getattr(options, name)
        if not (least <= value <= most or (value == -1 and name in ("depth", "rate"))):
            raise InvalidInput(f"{name} must be from {least:,} to {most:,}, not {value:g}")
    if options.scope not in CrawlOptions.Scope.values():
        raise InvalidInput("scope must be path, host, domain or any")
    patterns = [*options.include, *options.exclude]
    if len(patterns) > MAX_PATTERNS or not all(0 < len(pattern) <= 2048 for pattern in patterns):
        raise InvalidInput(f"give at most {MAX_PATTERNS} patterns, of 1 to 2048 characters each")
    if not re.fullmatch(r"[A-Za-z][ -~]{0,499}", options.user_agent):
        raise InvalidInput("user_agent must start with a letter and be one line of plain ASCII")
    for name in ("rate", "connections", "max_pages"):
        _apply_cap(options, given, name, settings)
    return options


def _apply_cap(options: CrawlOptions, given: CrawlOptions, name: str, settings: Settings) -> None:
    """A default is lowered to the operator's cap; a value that was asked for is refused."""
    setting = f"max_{name.removeprefix('max_')}"
    cap, value = getattr(settings, setting), getattr(options, name)
    if cap > 0 and (math.inf if value == -1 else value) > cap:
        if getattr(given, name):
            raise OverLimit(f"{name} is capped at {cap:g} here (TRAWLINE_{setting.upper()})")
        setattr(options, name, cap)


def checked_seeds(typed: Iterable[str], secrets: Secrets) -> tuple[list[str], list[str]]:
    """The distinct seeds and the refusals. Logins written in seeds move to `secrets`."""
    seeds: dict[str, None] = {}
    refused = []
    for text in typed:
        try:
            written = seed_url(text)
        except InvalidInput as error:
            refused.append(str(error))
            continue
        url = request_url(written)
        if url != written:
            login = unquote(written.split("/", 3)[2].rpartition("@")[0])
            secrets.logins[origin_of(url)] = login if ":" in login else f"{login}:"
        seeds[url] = None
    if not seeds:
        raise InvalidInput(refused[0] if refused else "give at least one URL to crawl")
    return list(seeds), refused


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
        raise InvalidInput("basic_auth must be user:password")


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
    return request_url(seed_url(text))
