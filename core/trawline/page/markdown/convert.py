"""A page's main content as GitHub Flavored Markdown that is safe to render.

It holds no HTML and no images, and its links are absolute web or mail addresses, so rendering it
runs and loads nothing. A page without text gives an empty string, or no sections.
"""

import re
from collections.abc import Iterable
from html import escape
from itertools import groupby
from typing import cast

from turbohtml import Document, Element, NodeFilter, NodeIterator, Text

from trawline.page.characters import clean, line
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
    joined,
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
    return f"{writer.finish(marked)}\n" if (marked := writer.write()) else ""


def html_to_sections(
    document: Document, url: str, selectors: Selectors = NO_SELECTORS
) -> list[MarkdownSection]:
    """The same Markdown in parts. Changes `document`."""
    base = base_url(document, url)
    return layout_to_sections(content_layout(document, selectors), base)


def layout_to_sections(layout: Layout, base: str) -> list[MarkdownSection]:
    """Changes the layout's document."""
    anchors = {heading: anchor_of(heading) for heading in layout.own_elements(HEADINGS)}
    writer = _Writer(layout, base)
    in_order = [anchors.get(heading, "") for heading in writer.headings]
    words = [line(heading.to_text()) for heading in writer.headings]
    return divide(writer.write(), words, in_order, writer.finish)


def sections_to_markdown(content: Content) -> str:
    """For a page that has no tree, from its stored text."""
    return joined(content_to_sections(content))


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
    runs = groupby(escape(section.text).split("\n\n"), _is_laid_out)
    body = "".join(_as_html(paragraphs, is_laid_out) for is_laid_out, paragraphs in runs)
    writer = _Writer(Layout(parse_text(heading + body).select("body")), "")
    return list(map(writer.finish, marked.split("\n\n"))) if (marked := writer.write()) else []


def _is_laid_out(paragraph: str) -> bool:
    """Whether its spaces carry meaning, as in code or columns. Prose has one left margin."""
    lines = [line for line in paragraph.split("\n") if line.strip()]
    margins = [len(line) - len(line.lstrip()) for line in lines]
    is_indented = max(margins[1:], default=0) > min(margins, default=0)
    return is_indented or sum("   " in line.strip() or "\t" in line.strip() for line in lines) > 1


def _as_html(paragraphs: Iterable[str], is_laid_out: bool) -> str:
    if is_laid_out:
        return "<pre>{}</pre>".format("\n\n".join(paragraphs))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs).replace("\n", "<br>")


class _Writer:
    def __init__(self, layout: Layout, base: str) -> None:
        self._draft = Draft(layout)
        self.headings: list[Element] = []
        for area in layout.areas:
            _clean_text(area)
            resolve_links(area, base)
            drop_empty_items(area)
            self.headings += area.iter_elements(HEADINGS, include_self=True)

    def write(self) -> str:
        """With marks in the headings, and placeholders for code and formulas. Call it once."""
        mark_headings(self.headings)
        return with_fewer_escapes(set_tables_apart(write_without_html(self._draft)))

    def finish(self, marked: str) -> str:
        if "\0" not in marked:
            return marked
        return self._draft.verbatim.restore(without_heading_marks(marked))


def _clean_text(area: Element) -> None:
    """Before writing, since taking a character out may change what needs an escape."""
    words = area.text
    if "\xa0" in words or "\u200b" in words or clean(words) != words:
        for node in cast("Iterable[Text]", NodeIterator(area, NodeFilter.SHOW_TEXT)):
            if not (text := node.data).isascii():
                node.data = clean(text)
