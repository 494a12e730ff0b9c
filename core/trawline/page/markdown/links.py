"""Makes each link's target absolute and safe to render."""

import re
from functools import lru_cache

import can_ada
from turbohtml import Document, Element

from trawline.crawl.urls import page_url

_SCHEMES = ("http:", "https:", "mailto:")
_LONGEST_LINK = 2048
# A parsed address has no other white space.
_ENDS_A_LINK = re.compile(r"[ <>\\|`\"]")
_parsed = lru_cache(maxsize=16)(can_ada.parse)


def base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    return (link_target(url, base.attr("href") or "") if base else "") or url


def resolve_links(area: Element, base: str) -> None:
    """A link with no text or no safe target becomes plain text, as does a heading's own."""
    folder = link_target(base, "./") or base
    for link in list(area.iter_elements("a", include_self=True)):
        href, words, target = link.attr("href"), link.text, ""
        # With `]:` in a code span, the link would be read as a definition.
        if href and words.strip() and len(href) <= _LONGEST_LINK and "]:" not in words:
            # Pages of one folder share most of their links, and so the cache.
            if href[0] in "./" or (href[0].isalnum() and ":" not in href):
                target = link_target(folder, href)
            elif href[0] != "#" or not link.closest("h1, h2, h3, h4, h5, h6"):
                target = link_target(base, href)
        if target:
            attributes = link.attrs
            attributes.clear()  # The writer would show a title.
            attributes["href"] = target
        else:
            link.tag = "span"


@lru_cache(maxsize=1 << 14)
def link_target(base: str, href: str) -> str:
    """Empty if the address is malformed, unsafe or absurdly long."""
    try:
        target: str = (_parsed(base) + href).href
    except ValueError:
        return ""
    if not target.startswith(_SCHEMES) or len(target) > _LONGEST_LINK:
        return ""
    if "=" in href and not target.startswith("mailto:"):
        # A session or tracking parameter differs on each visit, and would look like a change.
        address, sign, fragment = target.partition("#")
        target = page_url(address) + sign + fragment
    target = target.replace("(", "%28").replace(")", "%29")  # By far the commonest, and quicker.
    return _ENDS_A_LINK.sub(_percent_encoded, target)


def _percent_encoded(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"
