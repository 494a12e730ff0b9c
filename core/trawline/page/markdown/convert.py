"""A page's main content as Markdown that is safe to render."""

import re
from functools import cache, partial
from html import escape

import can_ada
from turbohtml import Document

from trawline.page.main_content.narrow import main_content
from trawline.page.markdown.blocks import MarkdownWriter
from trawline.page.model import Section, sections
from trawline.page.readers.html import parse_text
from trawline.page.readers.reading import NO_SELECTORS, Selectors
from trawline.v1.page_pb2 import Content

_LINK_SCHEMES = ("http:", "https:", "mailto:")
_LONGEST_LINK = 2048
_ENDS_A_LINK = re.compile(r"[\s()<>\\|`\"]")
_READS_AS_ENTITY = re.compile(r"&(?=#?\w+;)")


def html_to_markdown(document: Document, url: str, selectors: Selectors = NO_SELECTORS) -> str:
    """The main content of the page at `url`, as GitHub Flavored Markdown. Changes `document`.

    The result holds no HTML and no images, and its links are absolute web or mail addresses,
    so rendering it runs and loads nothing. A page without text gives an empty string.
    """
    writer = MarkdownWriter(cache(partial(_link_target, _base_url(document, url))))
    return writer.write(main_content(document, selectors))


def sections_to_markdown(content: Content) -> str:
    """The same for a page that has no tree, from its stored text."""
    html = "".join(map(_section_html, sections(content)))
    return html_to_markdown(parse_text(html), "", Selectors(content="body"))


def _section_html(section: Section) -> str:
    tag = f"h{min(section.level, 6)}"
    has_heading = section.level and section.headings
    heading = f"<{tag}>{escape(section.headings[-1])}</{tag}>" if has_heading else ""
    paragraphs = escape(section.text).replace("\n\n", "<p>").replace("\n", "<br>")
    return f"{heading}<p>{paragraphs}"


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
