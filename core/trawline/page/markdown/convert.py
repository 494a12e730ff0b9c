"""A page's main content as Markdown that is safe to render."""

import re
from functools import cache, partial

import can_ada
from turbohtml import Document

from trawline.page.main_content.choose import main_content
from trawline.page.markdown.blocks import MarkdownWriter

_LINK_SCHEMES = ("http:", "https:", "mailto:")
_LONGEST_LINK = 2048
_ENDS_A_LINK = re.compile(r"[\s()<>\\|`\"]")
_READS_AS_ENTITY = re.compile(r"&(?=#?\w+;)")


def html_to_markdown(document: Document, url: str) -> str:
    """The main content of the page at `url`, as GitHub Flavored Markdown.

    The result holds no HTML and no images, and its links are absolute web or mail addresses,
    so rendering it runs and loads nothing. A page without text gives an empty string.
    """
    content = main_content(document)
    if content is None:
        return ""
    return MarkdownWriter(cache(partial(_link_target, _base_url(document, url)))).write(content)


def _base_url(document: Document, url: str) -> str:
    base = document.select_one("base[href]")
    declared = _resolve(url, base.attr("href") or "") if base else ""
    return declared or url


def _link_target(base: str, href: str) -> str:
    target = _ENDS_A_LINK.sub(lambda match: f"%{ord(match[0]):02X}", _resolve(base, href))
    return _READS_AS_ENTITY.sub("&amp;", target)


def _resolve(base: str, href: str) -> str:
    """The absolute address, or an empty string if it is malformed, unsafe or absurdly long."""
    try:
        target: str = (can_ada.parse(base) + href).href
    except ValueError:
        return ""
    return target if target.startswith(_LINK_SCHEMES) and len(target) <= _LONGEST_LINK else ""
