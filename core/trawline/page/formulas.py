"""Replaces each typeset formula by its TeX, since its glyphs in a row say something else."""

import re
from unicodedata import normalize

from turbohtml import Document, Element, Text

from trawline.page.tags import vocabulary

# The tag of an element whose text is TeX between dollar signs.
FORMULA = "trawline-formula"
# What MathJax draws. The index has no such tag, so whoever walks the tree looks out for it.
DRAWN_FORMULA = "mjx-container"
# The most exact come first. Each selector has one tag, and so uses the tree's index.
_SOURCES = (
    *("math", "script[type^='math/tex']", "img.math[alt]"),
    *("span:is(.katex, .math, .arithmatex)", "div:is(.math, .arithmatex)"),
)
_WRAPPERS = ".katex, mjx-container, .mwe-math-element"
_DISPLAYS = (
    ".katex-display, [display=block], [display=true], [type*='mode=display'], div.math,"
    " div.arithmatex"
)
_DELIMITED = re.compile(r"\s*(?:\\\((.*)\\\)|\\\[(.*)\\\]|(\\begin\{.*\}))\s*", re.DOTALL)
_WIKI_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}")
_COMMENT = re.compile(r"(?<!\\)%.*\n")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_UNSHOWN = vocabulary("annotation annotation-xml mphantom none mprescripts")
_PATTERNS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}
_DEEPEST = 60


def find_formulas(document: Document) -> list[Element]:
    """All but those with the tag `DRAWN_FORMULA`."""
    return [formula for selector in _SOURCES for formula in document.select(selector)]


def write_as_tex(formula: Element) -> None:
    if not formula.closest("body") or not (tex := " ".join(_tex_of(formula).split())):
        return
    holder = formula.closest(_WRAPPERS) or formula
    if formula.tag == "script":
        _remove_rendering(formula)
    if formula.closest(_DISPLAYS):
        written = Element("div", children=[Element(FORMULA, children=[Text(f"$${tex}$$")])])
    else:
        written = Element(FORMULA, children=[Text(f"${tex}$")])
    # Sphinx puts an equation's number beside its source.
    holder.replace_with(*holder.select(".eqno"), written)


def _tex_of(formula: Element) -> str:
    if formula.tag == "img":
        return formula.attr("alt") or ""
    if formula.tag == "script":
        return _without_comments(formula.text)
    if formula.tag == "math":
        source = formula.select_one("annotation[encoding*=tex i]")
        tex = _without_comments(source.text if source else formula.attr("alttext") or "").strip()
        return (match[1] if (match := _WIKI_STYLE.fullmatch(tex)) else tex) or _translate(formula)
    if formula.tag == DRAWN_FORMULA:
        return _translate(formula)
    if formula.has_class("katex"):
        return _translate_katex(formula)
    match = _DELIMITED.fullmatch("".join(node.data for node in formula if isinstance(node, Text)))
    is_bare = all(child.closest(".eqno") for child in formula.iter_elements())
    return _without_comments(match[match.lastindex or 0]) if match and is_bare else ""


def _without_comments(tex: str) -> str:
    return _COMMENT.sub(" ", tex)


def _remove_rendering(script: Element) -> None:
    """MathJax 2 puts a preview and the glyphs before the script that holds the source."""
    while isinstance(shown := script.previous_sibling, Element) and shown.matches(
        "[class^=MathJax], [class^=mjx-]"
    ):
        shown.extract()


def _translate(element: Element, depth: int = 0) -> str:
    """MathML, or the drawing that MathJax makes of it, which has the same shape."""
    name = element.attr("data-mml-node") or element.tag.removeprefix("mjx-")
    if name in _UNSHOWN or name == "defs":
        return ""
    if glyph := _glyph_of(element):
        return glyph
    children = _operands(element, name)
    if not children or depth > _DEEPEST:
        return element.text.translate(_INVISIBLE_OPERATORS).strip()
    return _combine(element, name, [_translate(child, depth + 1) for child in children])


def _glyph_of(element: Element) -> str:
    code = element.attr("data-c") or (element.attr("class") or "").partition("mjx-c")[2]
    match = re.match(r"(?:1?[0-9A-F]{1,4})\b", code)
    if not match or 0xD800 <= (number := int(match[0], 16)) < 0xE000 or number < 0x20:
        return ""
    return normalize("NFKC", chr(number)).translate(_INVISIBLE_OPERATORS)


def _operands(element: Element, name: str) -> list[Element]:
    children = [child for child in element if isinstance(child, Element)]
    if element.tag == "mjx-mfrac":
        top = element.select_one("mjx-num")
        return [top, *(n for n in top.next_siblings if isinstance(n, Element))] if top else children
    if element.tag == "mjx-msubsup" and len(children) == 2:
        scripts = [s for s in children[1] if isinstance(s, Element) and s.tag != "mjx-spacer"]
        return [children[0], *reversed(scripts)]
    if element.tag == "g" and name in ("msubsup", "munderover") and len(children) == 3:
        is_swapped = name == "msubsup"
        return [children[0], children[2], children[1]] if is_swapped else children
    if element.tag == "g" and name == "msqrt":
        return children[:1]
    return [child for child in children if child.tag not in ("rect", "mjx-surd")]


def _combine(element: Element, name: str, parts: list[str]) -> str:
    if name == "mfrac" and element.attr("linethickness") in ("0", "0px"):
        return "{" + r" \atop ".join(parts) + "}"
    if (pattern := _PATTERNS.get(name)) and len(parts) == (3 if "{2}" in pattern else 2):
        return pattern.format(*parts)
    if name == "msqrt":
        return rf"\sqrt{{{' '.join(parts)}}}"
    if name == "mfenced":
        return f"{element.attr('open', '(')}{', '.join(parts)}{element.attr('close', ')')}"
    if name == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    return (
        {"mtr": " & ", "mn": "", "mi": "", "mo": "", "mtext": ""}.get(name, " ").join(parts).strip()
    )


def _translate_katex(element: Element, depth: int = 0) -> str:
    """KaTeX's drawing alone, in which stacked parts are listed from the bottom up."""
    children = [child for child in element if isinstance(child, Element)]
    if not children or depth > _DEEPEST:
        return element.text.replace("\u200b", "")
    stack = element.select_one(".vlist") if element.matches(".mfrac, .msupsub") else None
    layers = [layer for layer in stack or () if isinstance(layer, Element) and layer.text.strip()]
    parts = [_translate_katex(child, depth + 1) for child in layers or children]
    if layers and element.has_class("mfrac"):
        return _PATTERNS["mfrac"].format(parts[-1], parts[0])
    if layers:
        signs = "_^" if element.select_one(":scope > .vlist-t2") else "^"
        return "".join(f"{sign}{{{part}}}" for sign, part in zip(signs, parts, strict=False))
    return rf"\sqrt{{{''.join(parts)}}}" if element.has_class("sqrt") else "".join(parts)
