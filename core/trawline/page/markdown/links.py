"""Makes each link's target absolute and safe to render."""

import re
from functools import lru_cache

import can_ada
from turbohtml import Document, Element

from trawline.crawl.urls import page_url

_SCHEMES = ("http:", "https:", "mailto:")
_LONGEST_LINK = 2048
_ENDS_A_LINK = re.compile(r"[\s<>\\|`\"]")
_BACK_TO_TEXT = "↩↑^\ufe0e\ufe0f \n"


def base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    return (link_target(url, base.attr("href") or "") if base else "") or url


def resolve_links(area: Element, base: str) -> None:
    """A link with no text or no safe target becomes plain text."""
    folder = link_target(base, "./")
    for link in list(area.iter_elements("a", include_self=True)):
        href, words, target = link.attr("href"), link.text, ""
        if not href or not words.strip() or len(href) > _LONGEST_LINK or "]:" in words:
            pass  # With `]:` in a code span, the link would be read as a definition.
        elif href[0] != "#":
            # Pages of one folder share most of their links.
            is_shared = folder and (href[0] in "./" or (href[0].isalnum() and ":" not in href))
            target = link_target(folder if is_shared else base, href)
        elif not words.strip(_BACK_TO_TEXT):
            link.clear()
        elif not link.closest("h1, h2, h3, h4, h5, h6"):
            target = link_target(base, href)
        if target:
            link.attrs["href"] = target
            if link.attr("title") is not None:
                del link.attrs["title"]
        else:
            link.tag = "span"


_parsed = lru_cache(maxsize=16)(can_ada.parse)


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
        # As the content hash does, since a session or tracking parameter differs on each visit.
        target = page_url(target) + "".join(target.partition("#")[1:])
    target = target.replace("(", "%28").replace(")", "%29")  # By far the commonest, and quicker.
    return _ENDS_A_LINK.sub(lambda match: f"%{ord(match[0]):02X}", target)
