"""What Markdown shows of a page's own content besides its words, for the content hash to cover."""

from turbohtml import XPath

from trawline.page.links import Resolver
from trawline.page.main_content.layout import Layout

_JOINED_HREFS = XPath("str:concat(descendant-or-self::a/@href)")
_EMPHASIS = ("b", "em", "i", "strong")
# Each tag, with the attribute that Markdown shows of it.
_STRUCTURE = {"img": "alt", "ol": "start", "pre": "class", "blockquote": "", "table": ""}
_SHOWN = (*_EMPHASIS, *_STRUCTURE)


def own_links(layout: Layout, resolver: Resolver) -> str:
    if not layout.frame:
        joined = "".join([str(_JOINED_HREFS(area)) for area in layout.areas])
        if "=" not in joined:
            return joined
    hrefs = [href for link in layout.own_elements(("a",)) if (href := link.attr("href"))]
    # A session or tracking parameter differs on each visit, and resolving drops it.
    return "".join([_resolved(href, resolver) if "=" in href else href for href in hrefs])


def own_markup(layout: Layout) -> str:
    parts: list[str] = []
    for element in layout.own_elements(_SHOWN):
        tag = element.tag
        parts += (tag, element.text if tag in _EMPHASIS else element.attr(_STRUCTURE[tag]) or "")
    return "\0".join(parts)


def _resolved(href: str, resolver: Resolver) -> str:
    address, _, fragment = href.partition("#")
    return f"{resolver.resolve(address) or address}#{fragment}"
