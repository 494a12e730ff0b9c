"""Tells from a page's HTML whether its content is left to its scripts."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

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


_STATIC = Look()
# About thirty words, with nothing between them that would end the page's own content.
_PROSE = re.compile(
    rb"(?:(?:\s|<(?!nav|footer|aside|script|style|noscript|template)[^>]*+>)*+[^<\s]{1,8}+){30}"
)
_SIGNS = (
    rb"id=[\"']?(?:root|app|__next|__nuxt)[\"' >]|>\s*(?:Loading|loading|Please wait)|aria-busy"
    rb"|fetch\(|XMLHttpRequest|\.ajax\(|getJSON\(|ng-app|v-cloak|v-for|hx-trigger|<app-root"
)
_BYTES_SEARCHED = 8 << 10
_MAX_ELEMENTS = 3000
_SHORT_TEXT = 200

_RUNS = "script:is(:not([type]), [type=''], [type=module], [type*=script i], [type*=babel])"
_REFRESH = "meta[http-equiv=refresh i][content*=url i]:not(noscript *)"
_FRAME = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]"
_UNSEEN = "script, style, noscript, svg, template:not([shadowrootmode]), title"
_HIDDEN = "[hidden], [style*='display:none'], [style*='display: none']"
_MEDIA = "img, video, audio, iframe, object, embed, input, a[href]"
_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, main, [role=main]"
_CONTAINERS = ":is(div, section, article, ul, ol, table, tbody, p):is([id], [class])"
_TEMPLATES = (
    "[ng-app], [v-cloak], [v-for], [hx-get]:is([hx-trigger*=load], [hx-trigger*=revealed],"
    " [hx-trigger*=intersect])"
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:loading|please wait)(?: \w+){0,2}\s*(?:\.\.\.|…)|loading|please wait)\W*", re.I
)
_REQUESTS = re.compile(r"\bfetch\(|XMLHttpRequest|\.ajax\(|getJSON\(")
_SCROLLS = re.compile(r"IntersectionObserver|[\"'.](?:on)?scroll\b")
_WRITES = re.compile(
    r"document\.write|innerHTML|insertAdjacentHTML|attachShadow|hashchange"
    r"|location(?:\.href|\.hash)?\s*=[^=]|location\.(?:replace|assign)\("
)


def has_script(body: bytes) -> bool:
    return b"<script" in body or b"<SCRIPT" in body


def look_at(body: bytes, content_type: str = "charset=utf-8") -> Look:
    """Every page passes here, so most are judged from a few of their bytes."""
    if not has_script(body):
        return _STATIC
    if (start := body.find(b"<h1")) < 0:
        start = max(0, body.find(b"<main"), body.find(b"<body"))
    is_full = _PROSE.match(body, start) or body.count(b"</") > _MAX_ELEMENTS
    if is_full and not _signs().search(body[start : start + _BYTES_SEARCHED]):
        return _STATIC
    from trawline.page.readers.html import parse

    return _look_closely(parse(body, content_type))


@cache
def _signs() -> Any:
    import re2  # Many times quicker than `re` at a search for one of several strings.

    return re2.compile(_SIGNS)


def _look_closely(document: "Document") -> Look:
    body = document.select_one("body")
    if not body or not document.select_one(_RUNS) or document.select_one(_REFRESH):
        return _STATIC
    has_frame = _remove(body, _FRAME)
    code = "\n".join(script.text for script in document.select(_RUNS))
    _remove(body, _UNSEEN)
    text = " ".join(body.text.split())
    is_loading = _says_loading(body)
    has_empty_root = any(map(_is_empty, body.select(_ROOTS)))
    has_nothing = _is_empty(body)
    is_shell = has_nothing and (has_empty_root or is_loading or not has_frame)
    is_short = len(text) < _SHORT_TEXT
    needs_scripts = (
        has_nothing
        or has_empty_root
        or is_loading
        or bool(document.select_one(_TEMPLATES))
        or _loads_more(body, code)
        or (is_short and (bool(_WRITES.search(code)) or _has_place_to_fill(body)))
    )
    return Look(is_shell, is_loading, needs_scripts, text if is_short else None)


def _remove(body: "Element", selector: str) -> bool:
    for element in (found := body.select(selector)):
        element.extract()
    return bool(found)


def _is_empty(element: "Element") -> bool:
    text = element.text.strip()
    return (not text or bool(_PLACEHOLDER.fullmatch(text))) and not element.select_one(_MEDIA)


def _says_loading(body: "Element") -> bool:
    if body.select_one("[aria-busy=true]") or _PLACEHOLDER.fullmatch(body.text):
        return True
    leaves = body.select(":is(div, p, span, main, section, li, td):not(:has(*), pre *, code *)")
    return any(_PLACEHOLDER.fullmatch(leaf.text) and not leaf.closest(_HIDDEN) for leaf in leaves)


def _loads_more(body: "Element", code: str) -> bool:
    """Whether the page's inline scripts request data on scrolling, or for an empty element."""
    if not _REQUESTS.search(code):
        return False
    names = (each.attr("id") for each in body.select(_CONTAINERS) if _is_empty(each))
    return bool(_SCROLLS.search(code)) or any(name and name in code for name in names)


def _has_place_to_fill(body: "Element") -> bool:
    places = [each for each in body.select("*") if "-" in each.tag]
    return any(map(_is_empty, places + body.select(_CONTAINERS)))
