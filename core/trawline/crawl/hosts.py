"""Hosts as people list them: `name`, `name:port` or `*.name`."""

import re
from collections.abc import Iterable

from trawline.crawl.urls import hostname, join
from trawline.errors import InvalidInput, quoted

_PATTERN = re.compile(r"(?:https?://)?(\*\.)?([^\s/?#@*:\[\]]+|\[[\w:.]+\])(:\d{1,5})?/?", re.I)


def host_pattern(text: str, source: str) -> str:
    """In the spelling that `is_listed` takes. `source` names where it was written."""
    match = _PATTERN.fullmatch(text)
    if not (match and (url := join(None, f"http://{match[2]}/"))):
        raise InvalidInput(f"{source} takes name, name:port or *.name, not {quoted(text)}")
    return f"{match[1] or ''}{hostname(url)}{match[3] or ''}"


def name_and_port(url: str) -> str:
    scheme, _, host, _ = url.split("/", 3)
    return host if host != hostname(url) else f"{host}:{443 if scheme == 'https:' else 80}"


def is_listed(url: str, patterns: Iterable[str]) -> bool:
    """A pattern with no port covers every port."""
    spellings = hostname(url), name_and_port(url)
    return any(
        host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern
        for pattern in patterns
        for host in spellings
    )
