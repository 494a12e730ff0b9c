"""xlsx and ods: a section for each sheet that is not hidden, with its cells as they are shown."""

import re
from html import escape
from urllib.parse import quote

from turbohtml import Document

from trawline.page.readers.office import odf, ods, xlsx
from trawline.page.readers.office.blocks import heading
from trawline.page.readers.office.conversion import as_tree, open_office, properties_of
from trawline.page.readers.office.grid import Allowance, GridWriter
from trawline.page.readers.office.package import Package

# `Sheet1`, in any language.
_STOCK_NAME = re.compile(r"Sheet|\D+1")


def parse(body: bytes, content_type: str) -> Document:
    package = open_office(body)
    properties = properties_of(package)
    tree = as_tree(properties, _html(package))
    first = tree.select_one("h2")
    if "title" not in properties and first and _STOCK_NAME.fullmatch(first.text):
        _name_by_first_row(tree)
    return tree


def _html(package: Package) -> str:
    writer = GridWriter(allowance := Allowance())
    return "".join(
        heading(2, f"sheet={quote(sheet.name, safe='')}", escape(sheet.name)) + html
        for sheet in (ods if odf.CONTENT in package else xlsx).sheets(package, allowance)
        if (html := writer.html(sheet))
    )


def _name_by_first_row(tree: Document) -> None:
    if (title := tree.select_one("title")) and (row := tree.select_one("p, tr")):
        cells = row.select("th") or [row]
        title.set_text(", ".join(filter(None, (cell.text for cell in cells)))[:200])
