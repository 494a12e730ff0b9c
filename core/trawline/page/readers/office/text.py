"""docx and odt: a section for each heading."""

from collections.abc import Iterable

from turbohtml import Document

from trawline.page.readers.markdown import add_anchors
from trawline.page.readers.office import odf, ooxml
from trawline.page.readers.office.blocks import HtmlWriter
from trawline.page.readers.office.conversion import (
    as_tree,
    open_for_anydoc,
    properties_of,
    to_document,
)
from trawline.page.readers.office.marks import as_html

_LONGEST_TITLE = 200


def parse(body: bytes, content_type: str) -> Document:
    package = open_for_anydoc(body)
    margins = (odf if odf.CONTENT in package else ooxml).margin_lines(package)
    properties, document = properties_of(package), to_document(package.repacked())
    writer = HtmlWriter(document)
    tree = as_tree(properties, writer.blocks(document.blocks) + writer.notes() + _footer(margins))
    add_anchors(tree)
    if "title" not in properties:
        _name_by_first_line(tree)
    return tree


def _footer(lines: Iterable[str]) -> str:
    """Page headers and footers. A line with no letter is a page's number."""
    worded = dict.fromkeys(line for line in lines if any(map(str.isalpha, line)))
    html = "".join(f"<p>{as_html(line)}</p>" for line in worded)
    return f"<footer data-page-margins>{html}</footer>" if html else ""


def _name_by_first_line(tree: Document) -> None:
    """Many authors make a title by its size alone, so it need not be a heading."""
    lines = (block.text.strip() for block in tree.iter_elements(("p", "h1", "h2", "h3", "th")))
    first = next(filter(None, lines), "")
    if (title := tree.select_one("title")) and (
        len(first) <= _LONGEST_TITLE // 2 or not tree.select_one("h1, h2, h3")
    ):
        title.set_text(first[:_LONGEST_TITLE])
