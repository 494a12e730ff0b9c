"""Keeps HTML out of the Markdown.

The native writer falls back on HTML for what Markdown cannot express, such as emphasis that starts
with a bracket in the middle of a word. The tree is then made simpler and written again. It also
does so for all of a page's emphasis once some holds a letter outside ASCII. Such emphasis gets its
signs back here.
"""

import re
from collections.abc import Iterator

from turbohtml import Element

from trawline.page.markdown.draft import Draft
from trawline.page.markdown.escapes import CODE_SPAN
from trawline.page.markdown.lists import flatten
from trawline.page.tags import BLOCKS

_TAG = re.compile(r"<[a-z]")
_END_OF_EMPHASIS = re.compile(r"</(?:strong|em|del)>")
_TOKEN = re.compile(rf"{CODE_SPAN}|\\.|<(?P<tag>[a-z]+)>?(?=(?P<inside>[^<\n]{{0,2000}}))")
_SIGNS = {"strong": "**", "em": "*", "del": "~~"}
# Emphasis that any reader sees as such: it touches no other, and each sign has a space on its outer
# side or a letter on its inner side.
_PLAIN_EMPHASIS = re.compile(
    rf"""{CODE_SPAN}|\\.
    |<(?:(?<!\S<)|(?<![*~>]<)(?=\w+>[^\W_]))(?P<mark>strong|em|del)>(?!\s)
    (?P<words>(?:`[^`\n]++`(?!`)|\\.|[^<*~`\\\n])++)(?<!\s)
    (?:</(?P=mark)>(?=[.,:;]?(?!\S))|(?<=[^\W_])</(?P=mark)>(?![*~<]))""",
    re.VERBOSE,
)
_NOT_TEXT = re.compile(r"\]\([^)]*\)|[\W_]+")
_SOURCES = {
    "strong": ("b", "strong"),
    "em": ("i", "em"),
    "del": ("del", "s", "strike"),
    "code": ("code", "kbd"),
}
_MARKS = [tag for tags in _SOURCES.values() for tag in tags]
_NESTING = ("ul", "ol", "menu", "blockquote")
_DEEPEST = 8


def write_without_html(draft: Draft) -> str:
    markdown = _with_signs(draft.write())
    for simplify in (_simplify_the_causes, _simplify_the_causes, _drop_marks, _drop_structure):
        if not (fallbacks := _fallbacks_in(markdown)):
            break
        for area in draft.areas:
            simplify(area, fallbacks)
        markdown = _with_signs(draft.write())
    return markdown


def _with_signs(markdown: str) -> str:
    parts, done = list[str](), 0
    for start, end in _lines_with(_END_OF_EMPHASIS, markdown):
        parts += (markdown[done:start], _PLAIN_EMPHASIS.sub(_signed, markdown[start:end]))
        done = end
    return "".join([*parts, markdown[done:]])


def _signed(match: re.Match[str]) -> str:
    sign = _SIGNS.get(match["mark"])
    return f"{sign}{match['words']}{sign}" if sign else match[0]


def _lines_with(sign: re.Pattern[str], markdown: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. Slower expressions then need to read only these."""
    end = 0
    while found := sign.search(markdown, end):
        start = markdown.rfind("\n", 0, found.start()) + 1
        end = markdown.find("\n", start) % (len(markdown) + 1)
        yield start, end


def _fallbacks_in(markdown: str) -> dict[str, set[str]]:
    """For each tag that was written as HTML, the letters that its elements start with."""
    found: dict[str, set[str]] = {}
    for start, end in _lines_with(_TAG, markdown):
        for token in _TOKEN.finditer(markdown, start, end):
            if token["tag"]:
                found.setdefault(token["tag"], set()).add(_NOT_TEXT.sub("", token["inside"]))
    return found


def _simplify_the_causes(area: Element, fallbacks: dict[str, set[str]]) -> None:
    if fallbacks.keys() - _SOURCES.keys():
        _limit_nesting(area)
        return
    for tag, texts in fallbacks.items():
        marked = list(area.iter_elements(_SOURCES[tag]))
        if not _join_neighbours(marked, ", ".join(_SOURCES[tag])):
            for element in marked:
                if _NOT_TEXT.sub("", element.text) in texts:
                    element.tag = "span"


def _join_neighbours(marked: list[Element], selector: str) -> bool:
    """Make one of those that touch or hold each other. Returns whether there were any."""
    joined = False
    for element in marked:
        before, parent = element.previous_sibling, element.parent
        if isinstance(before, Element) and before.matches(selector):
            before.append(element)
        elif not (isinstance(parent, Element) and parent.closest(selector)):
            continue
        element.tag, joined = "span", True
    return joined


def _limit_nesting(area: Element) -> None:
    depths = {area: 0}
    for element in list(area.iter_elements()):
        parent = element.parent
        depth = depths.get(parent, 0) if isinstance(parent, Element) else 0
        depths[element] = depth + (element.tag in _NESTING)
        if depth >= _DEEPEST and element.tag in _NESTING:
            flatten(element)


def _drop_marks(area: Element, _: object) -> None:
    for element in list(area.iter_elements(_MARKS, include_self=True)):
        element.tag = "span"


def _drop_structure(area: Element, _: object) -> None:
    for element in list(area.iter_elements(include_self=True)):
        element.tag = "div" if element.tag in BLOCKS or element.tag == "br" else "span"
