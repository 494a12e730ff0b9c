"""docx and odt: a section for each heading."""

from turbohtml import Document

from trawline.page.readers.markdown import add_anchors
from trawline.page.readers.office.blocks import HtmlWriter
from trawline.page.readers.office.conversion import as_tree, convert, open_office, properties_of

_LONGEST_TITLE = 200


def parse(body: bytes, content_type: str) -> Document:
    package = open_office(body)
    properties, document = properties_of(package), convert(package)
    writer = HtmlWriter(document)
    tree = as_tree(properties, writer.blocks(document.blocks) + writer.notes())
    add_anchors(tree)
    if "title" not in properties:
        _name_by_first_line(tree)
    return tree


def _name_by_first_line(tree: Document) -> None:
    """Many authors make a title by its size alone, so it need not be a heading."""
    lines = (block.text.strip() for block in tree.iter_elements(("p", "h1", "h2", "h3", "th")))
    first = next(filter(None, lines), "")
    if (title := tree.select_one("title")) and (
        len(first) <= _LONGEST_TITLE // 2 or not tree.select_one("h1, h2, h3")
    ):
        title.set_text(first[:_LONGEST_TITLE])
