"""Reading the values of response headers."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from multidict import CIMultiDictProxy

from trawline.crawl.urls import join

REDIRECTS = (301, 302, 303, 307, 308)
_LOGIN_IN_URL = re.compile(r"(?<=//)[^/?#\s<>]*@")


def location(url: str, headers: CIMultiDictProxy[str]) -> str | None:
    """Where a redirect leads, less any login. Bytes beyond ASCII are escaped just as they came."""
    if (value := headers.get("Location")) is None:
        return None
    target = join(url, quote(value.encode(errors="surrogateescape"), safe=bytes(range(32, 127))))
    if target and (login := _LOGIN_IN_URL.match(target, target.index("//") + 2)):
        return target[: login.start()] + target[login.end() :]
    return target


def without_logins(value: str) -> str:
    """Remove `user:password@` from each URL in a header."""
    return _LOGIN_IN_URL.sub("", value) if "@" in value else value


def retry_after(headers: CIMultiDictProxy[str]) -> float | None:
    """The seconds that the server asks to be left alone."""
    value = headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    date = http_date(value)
    return None if date is None else max(0, date - time.time())


def http_date(value: str) -> float | None:
    """As a timestamp. The asctime form names no zone, and is GMT like the others."""
    try:
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def storable(value: str) -> str:
    """Header bytes that are not UTF-8 arrive as surrogates, which no message can hold."""
    return value if value.isascii() else value.encode(errors="replace").decode()
