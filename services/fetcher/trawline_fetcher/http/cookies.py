"""An RFC 6265 cookie jar that hands values back exactly as they came."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self

import can_ada

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# The minimums of RFC 6265 6.1.
MAX_COOKIE_BYTES = 4096
MAX_COOKIES_PER_DOMAIN = 50
MAX_COOKIES = 3000

_MAX_ATTRIBUTE_LENGTH = 1024
_MAX_HOST_LENGTH = 254
_BLANKS = " \t"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_MAX_AGE = re.compile(r"-?[0-9]+")
_IP_HOST = re.compile(r"[0-9.]+|\[.*")
_FAR_FUTURE = 1e12


class _Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    host_only: bool
    path: str
    secure: bool
    expires: float | None
    http_only: bool = False

    def expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def applies_to(self, url: can_ada.URL) -> bool:
        path = url.pathname
        return (
            (not self.host_only or self.domain == url.hostname)
            and (not self.secure or url.protocol == "https:")
            and (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
        )


class CookieJar:
    """Cookies by domain. A full jar drops the oldest cookie of the domain idle for longest."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._domains: dict[str, dict[tuple[str, str], _Cookie]] = {}
        self._count = 0

    def store(self, url: str, set_cookie_values: Iterable[str]) -> bool:
        """Apply a response's Set-Cookie values, ignoring bad ones. True if the jar changed."""
        changed = False
        for text in set_cookie_values:
            if cookie := _parse(text, can_ada.parse(url), self._clock()):
                changed |= self._put(cookie)
        return changed

    def header(self, url: str) -> str:
        """The Cookie header's value for a request, or "" when no cookie applies."""
        if not self._domains:
            return ""
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in self._sent_to(url))

    def for_scripts(self, url: str) -> list[tuple[str, str]]:
        """The names and values that a page's scripts may read."""
        return [(c.name, c.value) for c in self._sent_to(url) if not c.http_only]

    def _sent_to(self, url: str) -> list[_Cookie]:
        target, now = can_ada.parse(url), self._clock()
        cookies = [
            cookie
            for domain in _domains_of(target.hostname)
            for cookie in self._domains.get(domain, {}).values()
            if cookie.applies_to(target) and not cookie.expired(now)
        ]
        return sorted(cookies, key=lambda cookie: -len(cookie.path))

    def dumps(self) -> bytes:
        """The whole jar, session cookies included. Treat it as a secret."""
        # Unlike orjson, json keeps the lone surrogates that stand for undecodable header bytes.
        return json.dumps([c for held in self._domains.values() for c in held.values()]).encode()

    @classmethod
    def loads(cls, data: bytes, clock: Callable[[], float] = time.time) -> Self:
        """Restore what `dumps` wrote. Empty data gives an empty jar."""
        jar = cls(clock)
        for fields in json.loads(data or b"[]"):
            jar._put(_Cookie(*fields))
        return jar

    def _put(self, cookie: _Cookie) -> bool:
        now, key = self._clock(), (cookie.name, cookie.path)
        held = self._domains.pop(cookie.domain, {})
        self._count -= len(held)
        previous = held.get(key)
        held[key] = cookie
        live = [item for item in held.items() if not item[1].expired(now)]
        if held := dict(live[-MAX_COOKIES_PER_DOMAIN:]):
            self._domains[cookie.domain] = held
            self._count += len(held)
        if self._count > MAX_COOKIES:
            self._evict()
        return held.get(key) != previous

    def _evict(self) -> None:
        domain, held = next(iter(self._domains.items()))
        del held[next(iter(held))]
        self._count -= 1
        if not held:
            del self._domains[domain]


def _parse(text: str, url: can_ada.URL, now: float) -> _Cookie | None:
    pair, *attributes = text.split(";")
    name, equals, value = (part.strip(_BLANKS) for part in pair.partition("="))
    size = len((name + value).encode(errors="replace"))
    if not (name and equals) or size > MAX_COOKIE_BYTES or _CONTROL.search(pair):
        return None
    settings = dict(_usable_attributes(attributes))
    host, domain = url.hostname, settings.get("domain", "").lower().removeprefix(".")
    shared = domain in _domains_of(host) and not _public_suffixes().is_public(domain)
    if (domain and domain != host and not shared) or len(host) > _MAX_HOST_LENGTH:
        return None
    path = settings.get("path", "")
    if not path.startswith("/"):
        path = url.pathname.rpartition("/")[0] or "/"
    secure, expires = "secure" in settings, _expiry(settings, now)
    http_only = "httponly" in settings
    return _Cookie(name, value, domain or host, not shared, path, secure, expires, http_only)


def _usable_attributes(attributes: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Leave out invalid attributes, so that they do not displace an earlier valid one."""
    for attribute in attributes:
        key, _, value = (part.strip(_BLANKS) for part in attribute.partition("="))
        key = key.lower()
        if not (
            len(value) > _MAX_ATTRIBUTE_LENGTH
            or (key == "domain" and not value)
            or (key == "max-age" and not _MAX_AGE.fullmatch(value))
            or (key == "expires" and _timestamp(value) is None)
        ):
            yield key, value


def _expiry(settings: dict[str, str], now: float) -> float | None:
    if "max-age" in settings:
        return max(0.0, min(now + float(settings["max-age"]), _FAR_FUTURE))
    return _timestamp(settings["expires"]) if "expires" in settings else None


def _timestamp(date: str) -> float | None:
    try:
        parsed = parsedate_tz(date.replace("-", " "))
        return float(mktime_tz(parsed)) if parsed else None
    except (ValueError, OverflowError, IndexError):
        return None


def _domains_of(host: str) -> list[str]:
    """The host and each domain above it."""
    if len(host) > _MAX_HOST_LENGTH or _IP_HOST.fullmatch(host):
        return [host]
    labels = host.split(".")
    return [domain for start in range(len(labels)) if (domain := ".".join(labels[start:]))]


@cache
def _public_suffixes() -> "PublicSuffixList":
    # Loading the list takes tens of milliseconds, and most crawls never meet a Domain attribute.
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
