"""What a reader makes of a page, whatever its media type."""

import re
import unicodedata
from dataclasses import dataclass, field

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve

_MAX_LINE = 1000
_DIRECTIVE = re.compile(r"\s*(?:([\w-]+)\s*:\s*)?(.*)", re.DOTALL)
_REFRESH = re.compile(
    r"""\s*(\d{1,9})[\d.]*[\s;,]*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.DOTALL
)
_TAKES_A_VALUE = ("max-", "unavailable_after")


@dataclass(slots=True)
class Reading:
    text: str = ""
    title: str = ""
    description: str = ""
    language: str = ""
    headings: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    # Those of the links that would act on the site, each with the sign that shows it.
    actions: dict[str, str] = field(default_factory=dict)
    # Those that might, and so are left alone by a job that is signed in.
    doubtful_actions: dict[str, str] = field(default_factory=dict)
    has_password_field: bool = False
    canonical: str = ""
    # `noindex` and `nofollow`, where the page asks for them.
    directives: set[str] = field(default_factory=set)
    # Where the page sends its readers instead.
    redirect: str = ""
    # Why there is nothing to index.
    skip: Reason | None = None


def clean(text: str) -> str:
    """One spelling for text that looks the same."""
    if text.isascii():
        return text
    for invisible, plain in (("\xa0", " "), ("\xad", ""), ("\u200b", ""), ("\ufeff", "")):
        text = text.replace(invisible, plain)
    return unicodedata.normalize("NFC", text)


def line(text: str) -> str:
    return clean(" ".join(text[: 4 * _MAX_LINE].split())[:_MAX_LINE])


def refresh_of(value: str, base: str) -> tuple[int, str | None]:
    """The seconds and the target, if any, of a meta refresh or a Refresh header."""
    match = _REFRESH.match(value)
    if not match or not (written := (match[2] or match[3] or match[4] or "").strip()):
        return 0, None
    return int(match[1]), resolve(base, written)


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
