"""Leaves in a `pre` its code alone: no line numbers or buttons, and a break after each line."""

from itertools import islice

from turbohtml import Document, Element, Text

from trawline.page.tags import BLOCKS

_NUMBERS = """.ln, .lnt, .gutter, .hljs-ln-numbers, [class*=lineno i], [class*=linenum i],
    [class*=line-num i], [style*='user-select:none'], [style*='user-select: none']"""
_SPACE = " \t\n\xa0"
_DIGITS_AND_SPACE = "0123456789" + _SPACE
_NOT_CODE = BLOCKS | {"br", "button"}
_NOT_COLOURING = ":not(span, a, code, em, strong)"
# Doxygen, SyntaxHighlighter and GitHub's gists set code with no `pre`.
_STYLED_AS_CODE = "div:is(.fragment:has(> div.line), .syntaxhighlighter, .blob-wrapper)"


def find_code(document: Document) -> list[Element]:
    return document.select("pre") + document.select(_STYLED_AS_CODE)


def keep_code_alone(pre: Element) -> None:
    if pre.tag == "div":
        _as_pre(pre)
    _remove_numbers_beside(pre)
    _part_versions(pre)
    # To name so many tags costs more than to find that there are none.
    parts = list(pre.iter_elements(_NOT_CODE)) if pre.select_one(_NOT_COLOURING) else []
    for button in [part for part in parts if part.tag == "button"]:
        button.extract()
    for numbers in _line_numbers(pre):
        numbers.extract()
    # Some highlighters make each line an element, with no line break in the text.
    for part in reversed(parts):
        if part.tag == "br":
            part.text = "\n"
        elif part.parent:
            _end_line(part)
    for part in parts:
        before = part.previous_sibling
        if part.tag != "br" and before and before.text[-1:] not in "\n":
            part.insert_before(Text("\n"))
        part.tag = "span"


def _as_pre(box: Element) -> None:
    box.remove(".ttc, .toolbar")  # Tooltips and buttons.
    for holder in [box, *box.iter_elements(("table", "tbody", "tr"))]:
        for gap in [node for node in holder if isinstance(node, Text) and not node.data.strip()]:
            gap.extract()
    for number in box.select("td.blob-num"):
        number.extract()
    box.tag = "pre"


def _remove_numbers_beside(pre: Element) -> None:
    for beside in (pre.previous_sibling, pre.next_sibling):
        is_gutter = isinstance(beside, Element) and beside.matches(_NUMBERS)
        if beside and is_gutter and not beside.text.strip(_DIGITS_AND_SPACE):
            beside.extract()


def _part_versions(pre: Element) -> None:
    """One `pre` may hold an example in two languages, of which a switch shows one."""
    for code in list(islice(pre.iter_elements("code"), 1, None)):
        if code.matches("pre > code + code[class*=language-]"):
            code.insert_before(Text("\n\n"))


def _end_line(line: Element) -> None:
    after = line.next_sibling
    if not line.text.endswith("\n") and not (isinstance(after, Text) and after.data[:1] == "\n"):
        line.append(Text("\n"))


def _line_numbers(pre: Element) -> list[Element]:
    code = pre.text
    if not code.lstrip()[:1].isdigit():
        return []
    if not code.strip(_DIGITS_AND_SPACE) and (gutter := _gutter_around(pre)):
        return [gutter]
    marked = [(part, part.text.strip(_SPACE + ".:|")) for part in pre.select(_NUMBERS)]
    return [part for part, text in marked if text and not text.strip(_DIGITS_AND_SPACE)]


def _gutter_around(pre: Element) -> Element | None:
    """The first of a table's only two data cells, where the second holds code."""
    cell, table = pre.closest("td"), pre.closest("table")
    if cell is None or table is None or cell.text.strip(_DIGITS_AND_SPACE):
        return None
    cells = table.iter_elements("td")
    first, second, third = next(cells, None), next(cells, None), next(cells, None)
    is_gutter = first == cell and second and not third and second.select_one("pre")
    is_plain_row = not table.select_one("th + th, th + td, td:only-child")
    return cell if is_gutter and is_plain_row else None
