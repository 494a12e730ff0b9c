"""Finds the TeX that a page leaves in its text, for MathJax or KaTeX to typeset in the browser."""

import re

from turbohtml import Element, Text

from trawline.page.formulas import FORMULA

# Each form starts with a plain character, which makes the search several times quicker.
_DELIMITED = re.compile(
    r"""\\(?<!\\\\)\((?P<inline>[^$]{1,1000}?)\\\)
    |\\(?<!\\\\)\[(?P<display>[^$]{1,3000}?)\\\]
    |\$\$(?P<dollars>[^$]{1,3000})\$\$
    |\$(?P<dollar>(?!\s)(?=[^$]{0,300}[\\^])[^$]{1,300}(?<!\s))\$(?!\w)""",
    re.VERBOSE,
)
_SIGN_OF_TEX = re.compile(r"\\[a-zA-Z]{2}|[\w})][_^][\w{\\]")


def mark_bare_tex(area: Element) -> list[Element]:
    """Puts each formula in an element of its own. Does so only if one of them is clearly TeX."""
    words = area.text
    if not ("\\" in words or "$" in words) or not _has_tex(words):
        return []
    nodes = [node for node in area.descendants if type(node) is Text and _is_prose(node)]
    if not any(_has_tex(node.data) for node in nodes):
        return []
    return [formula for node in nodes for formula in _mark(node)]


def tex_at(text: str, position: int) -> str:
    """The formula that starts there, if it is clearly TeX."""
    match = _DELIMITED.match(text, position)
    return match[0] if match and _SIGN_OF_TEX.search(match[0]) else ""


def _has_tex(text: str) -> bool:
    return any(_SIGN_OF_TEX.search(match[0]) for match in _DELIMITED.finditer(text))


def _is_prose(node: Text) -> bool:
    parent = node.parent
    if not isinstance(parent, Element) or not _DELIMITED.search(node.data):
        return False
    return not parent.closest(f"code, kbd, var, {FORMULA}")


def _mark(node: Text) -> list[Element]:
    text, end, formulas = node.data, 0, []
    for match in _DELIMITED.finditer(text):
        sign = "$$" if match.lastgroup in ("display", "dollars") else "$"
        tex = match[match.lastgroup or 0].strip()
        formulas.append(Element(FORMULA, children=[Text(f"{sign}{tex}{sign}")]))
        node.insert_before(Text(text[end : match.start()]), formulas[-1])
        end = match.end()
    node.data = text[end:]
    return formulas
