"""Tells from a page's HTML whether its content is left to its scripts."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from trawline_fetcher.byte_search import contains, count, find, rfind

if TYPE_CHECKING:
    from turbohtml import Document, Element


class Look(NamedTuple):
    # It has scripts, and a place for content, but no content.
    is_shell: bool = False
    # A part of it says that it is loading.
    is_loading: bool = False
    # Its scripts probably add content, or lead elsewhere.
    needs_scripts: bool = False
    # Its own text, if that is only a few words.
    short_text: str | None = None
    # About where its own content starts, in bytes. None if it has no scripts.
    content_start: int | None = None


_STATIC = Look()
# About thirty words, with nothing between them that would end the page's own content.
_PROSE = re.compile(
    rb"(?:(?:\s|<(?!nav|footer|aside|script|style|noscript|template)[^>]*+>)*+[^<\s]{1,8}+){30}"
)
_PARAGRAPH = re.compile(rb"<p(?: [^>]*+)?>([^<]{40,}+)")
_SIGNS = (
    rb"id=[\"']?(?:root|app|__next|__nuxt)[\"' >]|>\s*(?:Loading|loading|Please wait)|aria-busy"
    rb"|fetch\(|XMLHttpRequest|\.ajax\(|getJSON\(|ng-app|v-cloak|[vx]-for|hx-trigger|<app-root"
)
_BYTES_SEARCHED = 8 << 10
_NEAR_BYTES = 1000
_MANY_ELEMENTS = 1000
_SHORT_TEXT = 200
# More than a shell's notices hold.
_ARTICLE_TEXT = 1000
# Beside this much of a page's own, what is still to load is comments or advertising.
LONG_TEXT = 3000

_RUNS = "script:is(:not([type]), [type=''], [type=module], [type*=script i], [type*=babel])"
_REFRESH = "meta[http-equiv=refresh i][content*=url i]:not(noscript *)"
_FRAME = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]"
_UNSEEN = "script, style, noscript, svg, template:not([shadowrootmode]), title"
HIDDEN = "[hidden], [style*='display:none'], [style*='display: none']"
_MEDIA = "img, video, audio, iframe, object, embed, input, a[href]"
_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, main, [role=main]"
_CONTAINERS = ":is(div, section, p):is([id], [class]), article, ul, ol, table, tbody"
_TEMPLATES = (
    "[ng-app], [v-cloak], [v-for], [x-for],"
    " [hx-get]:is([hx-trigger*=load], [hx-trigger*=revealed], [hx-trigger*=intersect])"
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:loading|please wait)(?: \w+){0,2}\s*(?:\.\.\.|…)|loading|please wait)\W*", re.I
)
REQUESTS = re.compile(r"\bfetch\(|XMLHttpRequest|\.ajax\(|getJSON\(")
_SCROLLS = re.compile(r"IntersectionObserver|[\"'.](?:on)?scroll\b")
_WRITES = re.compile(
    r"document\.write|innerHTML|insertAdjacentHTML|attachShadow|hashchange"
    r"|location(?:\.href|\.hash)?\s*=[^=]|location\.(?:replace|assign)\("
)


def has_script(body: bytes) -> bool:
    return bool(contains(body, b"<script")) or (b"<HTML" in body[:500] and b"<SCRIPT" in body)


def look_at(body: bytes, content_type: str = "charset=utf-8") -> Look:
    """Every page passes here, so most are judged from a few of their bytes."""
    if not has_script(body):
        return _STATIC
    start = _start_of_prose(body)
    if _is_plainly_static(body, start):
        return Look(content_start=max(start, 0))
    return _look_closely(_parse(body, content_type))._replace(content_start=max(start, 0))


def own_content(body: bytes) -> "Element":
    """The body without the site's frame, and without what is never shown."""
    document = _parse(body, "charset=utf-8")
    content = document.select_one("body") or document.select("html")[0]
    _remove(content, f"{_FRAME}, {_UNSEEN}")
    return content


def _parse(body: bytes, content_type: str) -> "Document":
    from trawline.page.readers.html import parse

    return parse(body, content_type)


def _start_of_prose(body: bytes) -> int:
    for opening in (b"<h1", b"<main", b"<body"):
        start = find(body, opening)
        if start < 0 or _is_unseen_at(body, start):
            continue
        if _PROSE.match(body, start) or _has_paragraphs(body, start, _ARTICLE_TEXT):
            return start
    return -1


def _is_plainly_static(body: bytes, start: int) -> bool:
    if start < 0:
        return count(body, b"</") > _MANY_ELEMENTS and not _signs().search(body)
    near = body[start : start + _BYTES_SEARCHED]
    if not _signs().search(near):
        return True
    may_scroll = b"IntersectionObserver" in near or b"scroll" in near
    is_long = not may_scroll and _has_paragraphs(body, start, LONG_TEXT)
    return is_long or count(body, b"</", start) > _MANY_ELEMENTS


def _has_paragraphs(body: bytes, start: int, length: int) -> bool:
    """Whether paragraphs with so many bytes of text follow."""
    for number, paragraph in enumerate(_PARAGRAPH.finditer(body, start)):
        if not number and _is_unseen_at(body, paragraph.start()):
            return False
        if (length := length - len(paragraph[1])) < 0:
            return find(body, b"<footer", start, paragraph.start()) < 0
    return False


def _is_unseen_at(body: bytes, at: int) -> bool:
    """Whether that place is inside a script, or is a script's template or fallback."""
    near = max(0, at - _NEAR_BYTES)
    for name, start in ((b"script", 0), (b"noscript", near), (b"template", near)):
        opened = rfind(body, b"<" + name, start, at)
        if opened >= 0 and find(body, b"</" + name, opened, at) < 0:
            return True
    return False


@cache
def _signs() -> Any:
    import re2  # Many times quicker than `re` at a search for one of several strings.

    return re2.compile(_SIGNS)


def _look_closely(document: "Document") -> Look:
    body = document.select_one("body")
    if not body or not document.select_one(_RUNS) or document.select_one(_REFRESH):
        return _STATIC
    has_frame = _remove(body, _FRAME)
    scripts = [script.text for script in document.select(_RUNS)]
    code = "\n".join(scripts)
    has_template = bool(document.select_one(_TEMPLATES))
    _remove(body, _UNSEEN)
    text = " ".join(body.text.split())
    is_loading = len(text) <= LONG_TEXT and _says_loading(body)
    has_empty_root = any(map(is_empty, body.select(_ROOTS)))
    has_nothing = is_empty(body)
    is_shell = has_nothing and (has_empty_root or is_loading or not has_frame)
    is_short, is_long = len(text) < _SHORT_TEXT, len(text) > LONG_TEXT
    has_gap = has_empty_root or is_loading or has_template
    needs_scripts = (
        has_nothing
        or (not is_long and (has_gap or _fills_an_element(body, code)))
        or (is_short and (bool(_WRITES.search(code)) or _has_place_to_fill(body)))
        or any(map(_loads_on_scrolling, scripts))
    )
    return Look(is_shell, is_loading, needs_scripts, text if is_short else None)


def _remove(body: "Element", selector: str) -> bool:
    for element in (found := body.select(selector)):
        element.extract()
    return bool(found)


def is_empty(element: "Element") -> bool:
    text = element.text.strip()
    return (not text or bool(_PLACEHOLDER.fullmatch(text))) and not element.select_one(_MEDIA)


def _says_loading(body: "Element") -> bool:
    if body.select_one("[aria-busy=true]") or _PLACEHOLDER.fullmatch(text := body.text):
        return True
    if "loading" not in (text := text.lower()) and "please wait" not in text:
        return False
    leaves = body.select(":is(div, p, span, main, section, li, td):not(:has(*), pre *, code *)")
    return any(_PLACEHOLDER.fullmatch(leaf.text) and not leaf.closest(HIDDEN) for leaf in leaves)


def _fills_an_element(body: "Element", code: str) -> bool:
    """Whether the page's inline scripts request data, and name an element that is empty."""
    containers = body.select(_CONTAINERS) if REQUESTS.search(code) else []
    names = (each.attr("id") for each in containers if is_empty(each))
    return any(name and name in code for name in names)


def _loads_on_scrolling(script: str) -> bool:
    """A long script is a library, which can do that and much else."""
    return len(script) < LONG_TEXT and bool(REQUESTS.search(script) and _SCROLLS.search(script))


def _has_place_to_fill(body: "Element") -> bool:
    places = [each for each in body.select("*") if "-" in each.tag]
    return any(map(is_empty, places + body.select(_CONTAINERS)))
