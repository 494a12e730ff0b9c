"""Finds the pages that look complete, but have an empty place that one of their scripts names.

Static sites have such places too, for a table of contents, say. So the page is rendered on trial,
and a place that never gains any words is no longer tried.
"""

import asyncio
import html
import re
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from trawline.crawl.urls import join, origin_of, request_url
from trawline_fetcher.byte_search import find
from trawline_fetcher.http.answers import Response
from trawline_fetcher.http.session import Request, site_of
from trawline_fetcher.render import shells
from trawline_fetcher.render.traffic import SCRIPT, PageRequest
from trawline_fetcher.render.writes import why_not_a_read

if TYPE_CHECKING:
    from turbohtml import Element

    from trawline_fetcher.politeness.downloader import Downloader

_TRIALS = 8
_MAX_SCRIPTS = 10
_MAX_SCRIPT_BYTES = 5 << 20
# A longer inline script is data.
_MAX_INLINE_BYTES = 20_000
_REMEMBERED = 200
# Content that goes on for longer has more than a heading and an introduction.
_CONTENT_BYTES = 16 << 10

_CONTENT_ENDS = (b"</main", b"<footer", b"</body")
# With the tags that open just before it, since it may be a spinner in the place itself.
_EMPTY_ELEMENT = (
    rb"(?:<\w[^<>]*>\s*){0,3}<(?:div|section|article|[uod]l|table|tbody|\w+-[\w-]+)(?:\s[^<>]*)?>"
    rb"\s*(?:<!--[^>]*>\s*)?</"
)
_TABLE = re.compile(rb"<table[^>]*>")
# By the form of their selector. Each starts with plain text, which `re` is quick to find.
_NAMES_IN_TAGS = {
    "{}": re.compile(rb"<([a-z]\w*+-[\w-]+)"),
    "[{}]": re.compile(rb"(data-(?<=\sdata-)[\w-]+)"),
    "#{}": re.compile(rb"id=(?<=\sid=)([\"'][^\"']*|[\w-]+)"),
    ".{}": re.compile(rb"class=(?<=\sclass=)([\"'][^\"']*|[\w-]+)"),
}
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*")
_SCRIPT_TAG = re.compile(rb"<script([^>]*)>")
_SOURCE = re.compile(rb"\ssrc=[\"']?([^\"'\s]+)")
# A selector, a word in quotes, or an id that is used as a variable.
_NAME_IN_CODE = re.compile(
    rb"[\"'`]\w*+ ?([#.\[][\w-]++)|[\"'`]([\w-]++)[\"'`]"
    rb"|(?<![\w.])(\w++)\.(?:inner|append|insertAdjacent|textContent|replaceChildren)"
)
_NOT_FOR_CONTENT = f"form, dialog, button, [role=dialog], [aria-hidden=true], {shells.HIDDEN}"
_TAG_OR_WORD = re.compile(r"<[^>]*>|(\w+)")


class _Code(NamedTuple):
    selectors: frozenset[str] = frozenset()
    requests_data: bool = False


class Gaps:
    """For one job's pages from one origin. A gap is given by its selector."""

    def __init__(self) -> None:
        self._code: dict[str, _Code] = {}
        self._reading = asyncio.Lock()
        self._in_vain: Counter[str] = Counter()
        self._filled: set[str] = set()

    async def find(
        self, downloader: "Downloader", url: str, body: bytes, look: shells.Look
    ) -> set[str]:
        """Where a page has next to no text, any element may hold a note that data replaces."""
        if look.content_start is None:
            return set()
        is_short = look.short_text is not None
        places = _selectors_in(body) if is_short else empty_places(body, look.content_start)
        places = {gap for gap in places if gap in self._filled or self._in_vain[gap] < _TRIALS}
        if not places:
            return places
        named: set[str] = set()
        for code in await self._scripts(downloader, url, body):
            if code.requests_data or not is_short:
                named |= places & code.selectors
        return named and _open_in_content(body, named, is_short)

    def were_filled(self, gaps: set[str], served: bytes, rendered: bytes) -> bool:
        before, after = shells.own_content(served), shells.own_content(rendered)
        known = _words(before)
        filled = {gap for gap in gaps if _words(*after.select(gap) or [after]) - known}
        if len(self._in_vain) + len(self._filled) > _REMEMBERED:
            self._in_vain, self._filled = Counter(), set()
        self._filled |= filled
        self._in_vain.update(gaps - filled)
        return bool(filled)

    async def _scripts(self, downloader: "Downloader", url: str, body: bytes) -> list[_Code]:
        """The inline ones, and the last files from the page's own site: libraries come first."""
        inline, files = [], []
        for tag in _SCRIPT_TAG.finditer(body):
            if source := _SOURCE.search(tag[1]):
                files.append(join(url, html.unescape(source[1].decode(errors="replace"))))
            elif b"json" not in tag[1]:
                end = find(body, b"</script", tag.end(), tag.end() + _MAX_INLINE_BYTES)
                inline.append(_read_code(body[tag.end() : max(end, 0)]))
        site = site_of(url)
        own = [request_url(file) for file in files if file and site_of(file) == site]
        return inline + [await self._file(downloader, file) for file in own[-_MAX_SCRIPTS:]]

    async def _file(self, downloader: "Downloader", url: str) -> _Code:
        async with self._reading:
            code = self._code.pop(url, None) or await _download_code(downloader, url)
            if code is None:
                return _Code()
            self._code[url] = code
            if len(self._code) > _REMEMBERED:
                del self._code[next(iter(self._code))]
            return code


def gaps_of(downloader: "Downloader", url: str) -> Gaps:
    origin = downloader.origin(origin_of(url))
    origin.gaps = origin.gaps or Gaps()
    return origin.gaps


@cache
def _quick(pattern: bytes) -> Any:
    import re2

    return re2.compile(pattern)


def empty_places(body: bytes, start: int) -> set[str]:
    """Every page with a script passes here, so this is judged from a few of its bytes."""
    content = body[start : start + _CONTENT_BYTES]
    if ends := [at for tag in _CONTENT_ENDS if (at := find(content, tag)) >= 0]:
        content = content[: min(ends)]
    elif len(content) == _CONTENT_BYTES:
        return set()
    tags = b"".join(_quick(_EMPTY_ELEMENT).findall(content))
    if b"<tbody" in tags:
        tags += b"".join(_TABLE.findall(content))
    return _selectors_in(tags)


def _selectors_in(markup: bytes) -> set[str]:
    selectors: set[str] = set()
    for form, pattern in _NAMES_IN_TAGS.items() if markup else ():
        names = b" ".join(pattern.findall(markup)).translate(None, b"\"'").decode(errors="replace")
        selectors.update(map(form.format, filter(_PLAIN_NAME.fullmatch, set(names.split()))))
    return selectors


async def _download_code(downloader: "Downloader", url: str) -> _Code | None:
    """None if it may be a session's end that kept the file back."""
    if downloader.network.renderer.why_unavailable() or why_not_a_read(
        PageRequest(SCRIPT, "GET", url, {}, None), downloader.session.is_signed_in
    ):
        return _Code()
    request = Request(url, headers={"Accept": "*/*"})
    answer = await downloader.get_for_script(request, _script_limit)
    if downloader.session.keeper and answer.status in (302, 303, 307, 401, 403):
        return None
    return _read_code(answer.body or b"") if isinstance(answer, Response) else _Code()


def _script_limit(status: int, _: object) -> int | None:
    return _MAX_SCRIPT_BYTES if status == 200 else None


def _read_code(code: bytes) -> _Code:
    selectors: set[str] = set()
    for selector, quoted, variable in set(_NAME_IN_CODE.findall(code)):
        name = (selector or quoted or variable).decode()
        selectors.add(f"{name}]" if name[0] == "[" else name)
        if not selector:
            selectors.add(f"#{name}")
    return _Code(frozenset(selectors), bool(shells.REQUESTS.search(code.decode("latin-1"))))


def _open_in_content(body: bytes, gaps: set[str], is_short: bool) -> set[str]:
    content = shells.own_content(body)
    if len(" ".join(content.text.split())) > shells.LONG_TEXT:
        return set()
    return {
        gap
        for gap in gaps
        for place in content.select(gap)
        if (is_short or _is_open(place)) and not place.closest(_NOT_FOR_CONTENT)
    }


def _is_open(place: "Element") -> bool:
    return any(map(shells.is_empty, [place, *place.select("tbody")]))


def _words(*elements: "Element") -> set[str]:
    return {word for element in elements for word in _TAG_OR_WORD.findall(element.html)} - {""}
