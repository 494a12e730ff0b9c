"""Rewrites the XML of a docx or pptx, so that anydoc reads what the document shows."""

import re
from collections.abc import Iterator
from typing import Any

from trawline.page.readers.office.marks import Look, Style, as_shown, inherited
from trawline.page.readers.office.package import Package, attribute
from trawline.page.readers.symbol_fonts import from_symbol_font

_TEXT_PART = re.compile(r"word/[^/]+\.xml|ppt/(slides|notesSlides|diagrams)/[^/]+\.xml")
_MAIN_PART = re.compile(r"word/document\d*\.xml")
_STYLES = "word/styles.xml"
_OFF = ("0", "false", "off")
_PRIVATE_USE = re.compile("[\uf020-\uf0ff]+")


def prepare(package: Package) -> None:
    listed = package.xml(_STYLES).iter("{*}style") if _STYLES in package else ()
    styles = inherited({attribute(style, "styleId"): _style(style) for style in listed})
    for name in filter(_TEXT_PART.fullmatch, package.xml_names()):
        if b":t>" in (data := package.read(name)) or b"<t>" in data:
            _empty_hidden_shapes(root := package.xml(name))
            _spell_out_signs(root)
            _mark_runs(root, styles)


def margin_lines(package: Package) -> Iterator[str]:
    """The paragraphs of the page headers and footers that a docx shows."""
    main = next(filter(_MAIN_PART.fullmatch, package.xml_names()), "")
    relations, parts = package.relations(main), set()
    references = package.xml(main).iter("{*}headerReference", "{*}footerReference") if main else ()
    for reference in references:
        kind, relation = attribute(reference, "type"), relations.get(attribute(reference, "id"))
        has_own_first = reference.getparent().find("{*}titlePg") is not None
        if relation and (kind == "default" or (kind == "first" and has_own_first)):
            parts.add(relation.target)
    roots = [package.xml(part) for part in sorted(parts) if part in package]
    return map(words_in, [paragraph for root in roots for paragraph in root.iter("{*}p")])


def words_in(paragraph: Any) -> str:
    """Without the paragraphs of any text box in it."""
    own = (
        part
        for part in paragraph.iter("{*}t", "{*}tab", "{*}ptab", "{*}br")
        if next(part.iterancestors("{*}p")) is paragraph
    )
    return "".join(part.text or "" if part.tag.endswith("}t") else " " for part in own).strip()


def look_of(properties: Any) -> Look:
    """From a run's `rPr`."""
    look = {"position": height} if (height := properties.get("baseline")) else {}
    for child in properties.iterchildren("{*}vertAlign", "{*}vanish", "{*}rFonts", "{*}latin"):
        if child.tag.endswith("vertAlign"):
            look["position"] = attribute(child, "val")
        elif child.tag.endswith("vanish"):
            look["hidden"] = "" if attribute(child, "val") in _OFF else "yes"
        elif font := attribute(child, "ascii") or child.get("typeface"):
            look["font"] = font
    return look


def _style(style: Any) -> Style:
    properties = style.find("{*}rPr")
    return Style(_value(style, "{*}basedOn"), {} if properties is None else look_of(properties))


def _value(element: Any, path: str) -> str:
    return "" if (found := element.find(path)) is None else attribute(found, "val")


def _mark_runs(root: Any, styles: dict[str, Look]) -> None:
    for paragraph in root.iter("{*}p"):
        general = styles.get(_value(paragraph, "{*}pPr/{*}pStyle"), {})
        for run in paragraph.iter("{*}r"):
            if next(run.iterancestors("{*}p")) is paragraph:
                _mark_run(run, general, styles)


def _mark_run(run: Any, look: Look, styles: dict[str, Look]) -> None:
    sign_font = ""
    for properties in run.iterchildren("{*}rPr"):
        look = look | styles.get(_value(properties, "{*}rStyle"), {}) | look_of(properties)
        # PowerPoint names a font for the private-use characters alone.
        sign_font = next((each.get("typeface", "") for each in properties.iter("{*}sym")), "")
    for text in run.iterchildren("{*}t") if look or sign_font else ():
        words = _PRIVATE_USE.sub(lambda s: from_symbol_font(s[0], sign_font), text.text or "")
        text.text = as_shown(words, look)


def _spell_out_signs(root: Any) -> None:
    """Word has elements for these, and without them `5-7 μg` would read as `57 g`."""
    for sign in list(root.iter("{*}noBreakHyphen", "{*}sym")):
        if sign.tag.endswith("noBreakHyphen"):
            sign.text = "-"
        elif re.fullmatch("(?i)(f0|00)?[2-9a-f][0-9a-f]", code := attribute(sign, "char")):
            private = chr(0xF000 | int(code, 16))
            sign.text = from_symbol_font(private, attribute(sign, "font"))
        else:
            continue
        sign.tag = sign.tag.rpartition("}")[0] + "}t"


def _empty_hidden_shapes(root: Any) -> None:
    for about in root.findall(".//{*}spTree//{*}cNvPr[@hidden]"):
        if about.get("hidden") not in _OFF:
            del about.getparent().getparent()[1:]
