"""Reads the URL that a selector has matched, and makes it absolute."""

import re
from typing import Any

import can_ada

from trawline.crawl.urls import MAX_URL_LENGTH
from trawline.page.fields.notation import DoesNotFit

_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
# A page that loads its images late has a placeholder in `src`, so these come first.
_LATE_SOURCES = ("data-src", "data-lazy-src", "data-original")
_ATTRIBUTES = ("href", *_LATE_SOURCES, "src", "srcset", "data-srcset")
_LINKS = ("a", "area", "link", "img", "source", "video", "audio", "iframe", "embed")
_SIZED_IMAGE = re.compile(r"(?<![^\s,])([^\s,]\S*+)\s+(\d+(?:\.\d+)?)[wx]\s*(?:,|$)")


def read_url(text: str, element: Any, base: str, is_prose: bool) -> str | None:
    """`element` is None where only `text` was matched."""
    if element is not None and (link := _link_in(element)):
        text = link
    elif text and (is_prose or element is not None) and not _looks_like_url(text):
        raise DoesNotFit("has no href or src, and its text is not a URL")
    if not text:
        return None
    try:
        url: str = (can_ada.parse(base) + _largest_image(text)).href
    except ValueError:
        raise DoesNotFit("is not a valid URL") from None
    if not url.startswith(_SCHEMES) or len(url) > 4 * MAX_URL_LENGTH:
        raise DoesNotFit("is not a web, mail or telephone address")
    return url


def _link_in(element: Any) -> str:
    own = (element.get(name, "") for name in (*_ATTRIBUTES, "content"))
    inner = (link.get(name, "") for link in element.iter(*_LINKS) for name in _ATTRIBUTES)
    return next((value.strip() for values in (own, inner) for value in values if value.strip()), "")


def _looks_like_url(text: str) -> bool:
    return text.lower().startswith((*_SCHEMES, "/")) and len(text.split()) == 1


def _largest_image(text: str) -> str:
    """Of a `srcset`. Any other text is left as it is."""
    images = _SIZED_IMAGE.findall(text[: 4 * MAX_URL_LENGTH]) if " " in text else []
    return max(images, key=lambda image: float(image[1]))[0] if images else text
