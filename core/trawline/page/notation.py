"""Spells out what position or style alone says, so that `10<sup>3</sup>` is not read as 103."""

import re

from turbohtml import Document, Element, Node, Text

from trawline.page.tags import BLOCKS, vocabulary

NOTATION = vocabulary("sup sub rt del s strike")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|eme|o|a|º|ª")
_SIMPLE = re.compile(r"[-+\u2212]?(\d+(\.\d+)?|[^\W\d_]+)|\d*[-+\u2212]|\(.*\)|\[.*\]")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LONGEST_SCRIPT = 200
_FURTHEST_NEIGHBOUR = 8
_RAISED_OR_LOWERED = re.compile(r"vertical-align\s*:\s*(sup|sub)")


def tag_styled_scripts(document: Document) -> None:
    """Word processors raise and lower text with a style."""
    for span in document.select("span[style*=vertical-align]"):
        style = _RAISED_OR_LOWERED.search(span.attr("style") or "")
        if style and not span.closest("sup, sub") and not span.select_one("sup, sub"):
            span.tag = style[1]


def spell_out(element: Element) -> None:
    """`element` has one of the tags in `NOTATION`."""
    if element.tag in ("sup", "sub"):
        _spell_script(element)
    elif element.tag == "rt":
        _enclose(element, "(", ")")
    elif element.tag != "span":  # A numerator is spelt with its denominator.
        _part_from_replacement(element)


def _spell_script(script: Element) -> None:
    words = script.text.strip()
    if len(words) > _LONGEST_SCRIPT or not any(map(str.isalnum, words)):
        return  # Signs such as ® and † cannot be mistaken.
    before, after = _character_before(script), _character_after(script)
    if script.tag == "sup" and _is_note_mark(script):
        if words[0] not in "[(":
            _enclose(script.select_one("a") or script, "[", "]")
    elif not before.strip() and (len(words.split()) > 1 or (len(words) > 3 and words.isalpha())):
        return  # Small print.
    elif script.tag == "sub" and (numerator := _numerator_of(script)):
        _enclose(numerator, " " * _character_before(numerator).isdigit(), "")
        _enclose(script, "", " " * after.isdigit())
    elif script.tag == "sub":
        _spell_subscript(script, words, before, after)
    elif words != "TM" and not (before.isdigit() and _is_ordinal(words)):
        _mark_script(script, "^", words, after)


def _numerator_of(denominator: Element) -> Element | None:
    """As in `<sup>1</sup>/<sub>2</sub>`."""
    slash = denominator.previous_sibling
    above = slash.previous_sibling if slash and slash.text in ("/", "\u2044") else None
    if isinstance(above, Element) and above.tag == "sup":
        return above if (above.text + denominator.text).isdecimal() else None
    return None


def _is_ordinal(words: str) -> bool:
    # A lone letter may as well be an exponent.
    return bool(_ORDINAL.fullmatch(words)) and (len(words) > 1 or not words.isascii())


def _is_note_mark(script: Element) -> bool:
    link = script.select_one("a[href*='#']") or script.closest("a[href*='#']")
    return link is not None and link.text.strip("[]() \n") == script.text.strip("[]() \n")


def _spell_subscript(script: Element, words: str, before: str, after: str) -> None:
    if words.isdecimal() and (before.isalpha() or before == ")") and not after.isdigit():
        script.text, script.tag = script.text.translate(_LOWERED), "span"
    else:
        _mark_script(script, "_", words, after)


def _mark_script(script: Element, sign: str, words: str, after: str) -> None:
    if _SIMPLE.fullmatch(words) and not after.isalnum():
        _enclose(script, sign, "")
    else:
        _enclose(script, f"{sign}(", ")")


def _enclose(element: Element, opening: str, closing: str) -> None:
    element.insert(0, Text(opening))
    element.append(Text(closing))
    if element.tag != "a":
        element.tag = "span"


def _part_from_replacement(struck: Element) -> None:
    """An old price and the new one often have only a margin between them."""
    words = struck.text
    is_replaced = words[-1:].isdigit() or isinstance(struck.next_sibling, Element)
    if is_replaced and words[-1:].strip() and _character_after(struck).strip(" \n.,;:)"):
        struck.insert_after(Text(" "))
    if words[:1].strip() and _character_before(struck).isdigit():
        struck.insert_before(Text(" "))


def _character_before(element: Element) -> str:
    return _neighbour(element, "previous_sibling")[-1:]


def _character_after(element: Element) -> str:
    return _neighbour(element, "next_sibling")[:1]


def _neighbour(node: Node, side: str) -> str:
    """The nearest text on one side, within the same line."""
    for _ in range(_FURTHEST_NEIGHBOUR):
        sibling: Node | None = getattr(node, side)
        nearest = sibling or node.parent
        if nearest is None or (isinstance(nearest, Element) and _ends_the_line(nearest)):
            break
        if isinstance(sibling, Text | Element) and (words := sibling.text):
            return words
        node = nearest
    return ""


def _ends_the_line(element: Element) -> bool:
    return element.tag in BLOCKS or element.tag in ("br", "sup", "sub")
