"""The steps that all Office formats share: unpacking, anydoc, and what a file says of itself."""

import re
from html import escape
from typing import Any

import anydoc
from turbohtml import Document

from trawline.errors import one_line
from trawline.page.readers.html import parse_text
from trawline.page.readers.office import odf, ooxml
from trawline.page.readers.office.package import Package, damaged, encrypted, over_limit

_PROPERTY_PARTS = ("docProps/core.xml", "meta.xml")
# Each `meta` name, with the properties that may give it.
_PROPERTIES = {
    "title": ("title",),
    "description": ("description", "subject"),
    "content-language": ("language",),
    "dcterms.created": ("created", "creation-date"),
    "dcterms.modified": ("modified", "date"),
}
# What templates leave in a file's properties.
_STOCK_WORDS = re.compile(
    r"(word document|powerpoint.\w+|\w+ (de )?powerpoint|presentation|slide 1|untitled"
    r"|generated (by|using) .*)",
    re.IGNORECASE,
)


def open_office(body: bytes) -> Package:
    package = Package(body)
    manifest = "META-INF/manifest.xml"
    if manifest in package and b"encryption-data" in package.read(manifest):
        raise encrypted()
    return package


def open_for_anydoc(body: bytes) -> Package:
    package = open_office(body)
    package.unpack(package.xml_names())
    (odf if odf.CONTENT in package else ooxml).prepare(package)
    return package


def to_document(packed: bytes) -> anydoc.Document:
    """This call is native code with no network access, unlike anydoc's `to_markdown`."""
    try:
        return anydoc.to_document(packed)
    except anydoc.ResourceLimitError as error:
        raise over_limit(f"passes a limit of its reader: {one_line(error)}") from None
    except anydoc.ConvertError as error:
        raise damaged(one_line(error)) from None


def properties_of(package: Package) -> dict[str, str]:
    part = next((name for name in _PROPERTY_PARTS if name in package), None)
    return properties_in(package.xml(part)) if part else {}


def properties_in(root: Any) -> dict[str, str]:
    found = {}
    for name, tags in _PROPERTIES.items():
        values = (root.findtext(f".//{{*}}{tag}", "").strip() for tag in tags)
        if value := next((v for v in values if v and not _STOCK_WORDS.fullmatch(v)), ""):
            found[name] = value
    return found


def as_tree(properties: dict[str, str], html: str) -> Document:
    title = escape(properties.get("title", ""))
    metas = (f'<meta name="{name}" content="{escape(v)}">' for name, v in properties.items())
    return parse_text(f"<!doctype html><title>{title}</title>{''.join(metas)}<body>{html}")
