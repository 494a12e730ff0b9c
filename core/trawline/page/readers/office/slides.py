"""pptx and odp: a section for each slide that is not hidden, with its speaker's notes."""

import re
from typing import Any

from anydoc import Block
from lxml import etree  # type: ignore[import-untyped]
from turbohtml import Document

from trawline.page.readers.office.blocks import HtmlWriter, heading, words_of
from trawline.page.readers.office.conversion import (
    as_tree,
    open_for_anydoc,
    properties_of,
    to_document,
)
from trawline.page.readers.office.marks import HIDDEN_SLIDE, SLIDE
from trawline.page.readers.office.package import Package, attribute

_PPTX = "ppt/presentation.xml"
_SLIDE_PART = re.compile(r"ppt/slides/[^/]+\.xml")
# A title comes first on its slide, so a mark is the first of its titles.
_PPTX_MARK = """<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"
 xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><nvSpPr><nvPr><ph type="title"/>
 </nvPr></nvSpPr><txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"""
_ODP_MARK = """<frame xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
 xmlns:p="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0" p:class="title"><text-box>
 <p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{}</p></text-box></frame>"""


def parse(body: bytes, content_type: str) -> Document:
    package = open_for_anydoc(body)
    if _PPTX in package and package.xml(_PPTX).find(".//{*}sldId") is None:
        return as_tree({}, "")  # anydoc calls a presentation with no slides damaged.
    (_mark_odp if "content.xml" in package else _mark_pptx)(package)
    properties, document = properties_of(package), to_document(package.repacked())
    writer = HtmlWriter(document)
    numbered = enumerate(_split(document.blocks), 1)
    shown = {number: blocks for number, (mark, blocks) in numbered if mark == SLIDE and blocks}
    first = next(iter(shown.values()), [])
    lines = (words_of(block.content).strip() for block in first)
    properties.setdefault("title", next(filter(None, lines), "")[:200])
    return as_tree(properties, "".join(_slide(writer, *slide) for slide in shown.items()))


def _split(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    slides: list[tuple[str, list[Block]]] = []
    for block in blocks:
        if (words := words_of(block.content).strip()) in (SLIDE, HIDDEN_SLIDE):
            slides.append((words, []))
        elif slides:
            slides[-1][1].append(block)
        elif words:
            slides.append((SLIDE, [block]))
    return slides


def _slide(writer: HtmlWriter, number: int, blocks: list[Block]) -> str:
    title = next((block for block in blocks if block.kind == "heading"), None)
    rest = (
        f"<p>{writer.inlines(block.content)}</p>"
        if block.kind == "heading"
        else writer.blocks([block])
        for block in blocks
        if block is not title
    )
    words = writer.inlines(title.content) if title else f"Slide {number}"
    return heading(2, f"slide={number}", words) + "".join(rest)


def _mark_pptx(package: Package) -> None:
    for slide in map(package.xml, filter(_SLIDE_PART.fullmatch, package.xml_names())):
        if (shapes := slide.find("{*}cSld/{*}spTree")) is not None:
            _mark(shapes, _PPTX_MARK, is_hidden=slide.get("show") in ("0", "false"))


def _mark_odp(package: Package) -> None:
    content = package.xml("content.xml")
    hidden = {
        attribute(properties.getparent(), "name")
        for properties in content.iter("{*}drawing-page-properties")
        if attribute(properties, "visibility") == "hidden"
    }
    for slide in content.findall("{*}body/{*}presentation/{*}page"):
        _mark(slide, _ODP_MARK, is_hidden=attribute(slide, "style-name") in hidden)


def _mark(slide: Any, shape: str, is_hidden: bool) -> None:
    slide.insert(0, etree.fromstring(shape.format(HIDDEN_SLIDE if is_hidden else SLIDE)))
