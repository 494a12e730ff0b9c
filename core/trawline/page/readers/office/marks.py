"""Carries through anydoc what its model has no place for, as private-use characters in the text.

Without them, 10³ would read as 103, and one slide would run into the next.
"""

from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from trawline.page.readers.symbol_fonts import from_symbol_font

SUP, SUP_END, SUB, SUB_END, SLIDE, HIDDEN_SLIDE = map(chr, range(0x10FF00, 0x10FF06))

_TAGS = str.maketrans({SUP: "<sup>", SUP_END: "</sup>", SUB: "<sub>", SUB_END: "</sub>"})
_LONGEST_ANCESTRY = 20

# What changes the meaning of a run of text: any of `position`, `font` and `hidden`.
Look = dict[str, str]


class Style(NamedTuple):
    parent: str
    look: Look


def inherited(styles: Mapping[str, Style]) -> dict[str, Look]:
    """Each style's look, with what it takes from the styles that it is based on."""
    looks: dict[str, Look] = {}
    for name, style in styles.items():
        looks[name] = style.look
        for _ in range(_LONGEST_ANCESTRY):
            if style.parent not in styles:
                break
            style = styles[style.parent]
            looks[name] = style.look | looks[name]
    return looks


def as_shown(text: str | None, look: Look) -> str:
    """A position is a word such as `superscript`, or a height such as `30000` or `-25% 58%`."""
    if not text or look.get("hidden"):
        return ""
    text, position = from_symbol_font(text, look.get("font", "")), look.get("position", "")
    if position.startswith(("sub", "-")):
        return SUB + text + SUB_END
    return SUP + text + SUP_END if position.startswith(("sup", *"123456789")) else text


def as_html(text: str) -> str:
    html = escape(text, quote=False)
    return html if html.isascii() else html.translate(_TAGS)


def cell_html(text: str) -> str:
    return as_html(text.strip()).replace("\r", "").replace("\n", "<br>")
