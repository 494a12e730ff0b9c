"""Carries through anydoc what its model has no place for, as private-use characters in the text.

Without them, 10³ would read as 103, and one slide would run into the next.
"""

from collections.abc import Iterator
from typing import Any

from trawline.page.readers.office.package import Package

SUP, SUP_END, SUB, SUB_END, SLIDE, HIDDEN_SLIDE = map(chr, range(0x10FF00, 0x10FF06))

_AROUND = {"sup": (SUP, SUP_END), "sub": (SUB, SUB_END)}
_SIGNS = (b'"superscript"', b'"subscript"', b"baseline=", b":vanish")
ODF_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
ODF_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def mark_raised_and_lowered(package: Package) -> None:
    """Also takes out the text that Word hides."""
    if "content.xml" in package:
        _mark_spans(package)
        return
    for name in package.xml_names():
        if any(sign in package.read(name) for sign in _SIGNS):
            _mark_runs(package.xml(name))


def attribute(element: Any, name: str) -> str:
    """Whatever its namespace, which differs between formats and their editions."""
    found = (value for key, value in element.items() if key.rpartition("}")[2] == name)
    return next(found, "")


def _mark_runs(root: Any) -> None:
    for properties in root.iter("{*}rPr"):
        alignment = properties.find("{*}vertAlign")
        written = (
            properties.get("baseline", "") if alignment is None else attribute(alignment, "val")
        )
        hidden = properties.find("{*}vanish")
        if hidden is not None and attribute(hidden, "val") not in ("0", "false", "off"):
            for text in properties.itersiblings("{*}t"):
                text.text = ""
        elif shift := _shift(written):
            for text in properties.itersiblings("{*}t"):
                text.text = (text.text or "").join(_AROUND[shift])


def _mark_spans(package: Package) -> None:
    shifts = dict(_shifted_styles(package))
    for span in package.xml("content.xml").iter(f"{ODF_TEXT}span") if shifts else ():
        shift = shifts.get(span.get(f"{ODF_TEXT}style-name"))
        if shift and span.text and span.find(f".//{ODF_TEXT}note") is None:
            span.text = span.text.join(_AROUND[shift])


def _shifted_styles(package: Package) -> Iterator[tuple[str, str]]:
    for name in ("styles.xml", "content.xml"):
        if name in package and b"text-position" in package.read(name):
            for properties in package.xml(name).iter(f"{ODF_STYLE}text-properties"):
                if shift := _shift(properties.get(f"{ODF_STYLE}text-position", "")):
                    yield properties.getparent().get(f"{ODF_STYLE}name"), shift


def _shift(written: str) -> str:
    """From a word such as `superscript`, or a height such as `30000` or `-25% 58%`."""
    if written.startswith(("sub", "-")):
        return "sub"
    return "sup" if written.startswith(("sup", *"123456789")) else ""
