"""Instructions to robots and browsers, which come in meta tags and in headers alike."""

import re

from trawline.crawl.urls import resolve

_DIRECTIVE = re.compile(r"\s*(?:([\w-]+)\s*:\s*)?(.*)", re.DOTALL)
_REFRESH = re.compile(
    r"""\s*(\d{1,9})[\d.]*[\s;,]*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.DOTALL
)
_TAKES_A_VALUE = ("max-", "unavailable_after")


def refresh_of(value: str, base: str) -> tuple[int, str | None]:
    """The seconds and the target, if any, of a meta refresh or a Refresh header."""
    seconds, written = written_refresh(value)
    return (seconds, resolve(base, written)) if written else (0, None)


def written_refresh(value: str) -> tuple[int, str]:
    match = _REFRESH.match(value)
    return (int(match[1]), (match[2] or match[3] or match[4] or "").strip()) if match else (0, "")


def robots_directives(value: str, agent: str) -> set[str]:
    """Read a robots meta tag or one X-Robots-Tag header, which may name whom it is for."""
    found: set[str] = set()
    applies = True
    for part in value.lower().split(","):
        match = _DIRECTIVE.match(part)
        name, rest = match.groups() if match else (None, "")
        if name and name.startswith(_TAKES_A_VALUE):
            continue
        applies = name in (agent, "robots") if name else applies
        if applies:
            found.update(rest.replace(";", " ").split())
    return {"noindex", "nofollow"} if "none" in found else found & {"noindex", "nofollow"}
