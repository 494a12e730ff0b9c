"""A page's main content as GitHub Flavored Markdown that is safe to render.

It holds no HTML and no images, and its links are absolute web or mail addresses, so rendering it
runs and loads nothing. A page without text gives an empty string, or no sections.
"""

import re
from html import escape

from turbohtml import Document, Element, Text

from trawline.page.characters import clean
from trawline.page.main_content.layout import Layout
from trawline.page.main_content.narrow import content_layout
from trawline.page.markdown.draft import Draft
from trawline.page.markdown.escapes import with_fewer_escapes
from trawline.page.markdown.fallbacks import write_without_html
from trawline.page.markdown.links import base_url, resolve_links
from trawline.page.markdown.lists import drop_empty_items
from trawline.page.markdown.sections import (
    MarkdownSection,
    divide,
    mark_headings,
    without_heading_marks,
)
from trawline.page.markdown.tables import set_tables_apart
from trawline.page.model import Section, sections
from trawline.page.readers.html import parse_text
from trawline.page.readers.reading import NO_SELECTORS, Selectors
from trawline.page.readers.tree_text import anchor_of
from trawline.page.tags import HEADINGS
from trawline.v1.page_pb2 import Content


def html_to_markdown(document: Document, url: str, selectors: Selectors = NO_SELECTORS) -> str:
    """Changes `document`."""
    base = base_url(document, url)
    writer = _Writer(content_layout(document, selectors), base)
    return f"{writer.finish(writer.marked)}\n" if writer.marked else ""


def html_to_sections(
    document: Document, url: str, selectors: Selectors = NO_SELECTORS
) -> list[MarkdownSection]:
    """The same Markdown in parts. Changes `document`."""
    base = base_url(document, url)
    layout = content_layout(document, selectors)
    anchors = {heading: anchor_of(heading) for heading in layout.own_elements(HEADINGS)}
    writer = _Writer(layout, base)
    in_order = [anchors.get(heading, "") for heading in writer.headings]
    return divide(writer.marked, writer.heading_words, in_order, writer.finish)


def sections_to_markdown(content: Content) -> str:
    """For a page that has no tree, from its stored text."""
    blocks = [block for section in content_to_sections(content) for block in section.blocks]
    return "\n\n".join(blocks) + "\n" if blocks else ""


def content_to_sections(content: Content) -> list[MarkdownSection]:
    """For a page that has no tree, from its stored text."""
    written = (
        MarkdownSection(part.headings, part.anchor, min(part.level, 6), _blocks_of(part))
        for part in sections(content)
    )
    return [section for section in written if section.blocks]


def text_to_markdown(text: str) -> str:
    """Plain text as one line that is safe in a heading, a quote, a list item or a link's text."""
    words = Element("p", children=[Text(" ".join(clean(text).replace("\0", "").split()))])
    # As a heading's last sign, `#` would be taken for part of its marker.
    return re.sub(r"(?<= )#+$", r"\\\g<0>", with_fewer_escapes(words.to_markdown()))


def _blocks_of(section: Section) -> list[str]:
    tag = f"h{min(section.level, 6)}"
    has_heading = section.level and section.headings
    heading = f"<{tag}>{escape(section.headings[-1])}</{tag}>" if has_heading else ""
    paragraphs = escape(section.text).replace("\n\n", "<p>").replace("\n", "<br>")
    writer = _Writer(Layout(parse_text(f"{heading}<p>{paragraphs}").select("body")), "")
    return writer.finish(writer.marked).split("\n\n") if writer.marked else []


class _Writer:
    def __init__(self, layout: Layout, base: str) -> None:
        self._draft = Draft(layout)
        self.headings: list[Element] = []
        for area in layout.areas:
            _clean_text(area)
            resolve_links(area, base)
            drop_empty_items(area)
            self.headings += area.iter_elements(HEADINGS, include_self=True)
        self.heading_words = mark_headings(self.headings)
        self.marked = with_fewer_escapes(set_tables_apart(write_without_html(self._draft)))

    def finish(self, marked: str) -> str:
        return self._draft.verbatim.restore(without_heading_marks(marked))


def _clean_text(area: Element) -> None:
    """Before writing, since taking a character out may change what needs an escape."""
    words = area.text
    if "\xa0" in words or clean(words) != words:
        for node in [n for n in area.descendants if type(n) is Text and not n.data.isascii()]:
            node.data = clean(node.data)
