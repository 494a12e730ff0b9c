"""xlsx and ods: a section for each sheet that is not hidden, with its cells as they are shown."""

import re
from html import escape
from urllib.parse import quote

from turbohtml import Document

from trawline.page.readers.office.blocks import HtmlWriter, heading, words_of
from trawline.page.readers.office.conversion import as_tree, convert, open_office, properties_of
from trawline.page.readers.office.marks import attribute
from trawline.page.readers.office.package import Package

# `Sheet1`, in any language.
_STOCK_NAME = re.compile(r"Sheet|\D+1")


def parse(body: bytes, content_type: str) -> Document:
    package = open_office(body)
    names = _ods_sheets(package) if "content.xml" in package else _xlsx_sheets(package)
    properties, document = properties_of(package), convert(package)
    writer, blocks = HtmlWriter(document), document.blocks
    parts = [
        _heading(words_of(block.content)) if block.kind == "heading" else writer.blocks([block])
        for block in blocks
    ]
    if blocks and names and blocks[0].kind != "heading":  # anydoc does not name a lone sheet.
        parts.insert(0, _heading(names[0]))
    tree = as_tree(properties, "".join(parts))
    if "title" not in properties and names and _STOCK_NAME.fullmatch(names[0]):
        _name_by_first_row(tree)
    return tree


def _heading(name: str) -> str:
    return heading(2, f"sheet={quote(name, safe='')}", escape(name))


def _name_by_first_row(tree: Document) -> None:
    if (title := tree.select_one("title")) and (row := tree.select_one("tr")):
        title.set_text(", ".join(filter(None, (cell.text for cell in row.select("th"))))[:200])


def _xlsx_sheets(package: Package) -> list[str]:
    sheets = package.xml("xl/workbook.xml").iter("{*}sheet")
    return [sheet.get("name", "") for sheet in sheets if sheet.get("state", "visible") == "visible"]


def _ods_sheets(package: Package) -> list[str]:
    """Also takes out the hidden ones, which anydoc leaves out of an xlsx only."""
    content, names = package.xml("content.xml"), []
    hidden = {
        attribute(properties.getparent(), "name")
        for properties in content.iter("{*}table-properties")
        if attribute(properties, "display") == "false"
    }
    for sheet in content.findall("{*}body/{*}spreadsheet/{*}table"):
        if attribute(sheet, "style-name") in hidden:
            sheet.getparent().remove(sheet)
        else:
            names.append(attribute(sheet, "name"))
    return names
