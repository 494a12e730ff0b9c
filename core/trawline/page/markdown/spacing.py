"""Keeps apart the values that only a style sheet separates, as in `Weight` `5 kg`."""

import re

from turbohtml import Element, Text

_PARTS = ":is(span, a, time, small, data, output)"
_FOLLOWER = f"{_PARTS}:is({_PARTS} + *, a + wbr + *)"
_BADGE = re.compile(r"(badge|label|tag|chip|pill|stab)\b", re.IGNORECASE)
_CURRENCY = "$€£¥₹₩₽"
# The last two characters of one part and the first two of the next. One letter or digit alone is
# more often a part of a word, such as a dropped capital.
_NEW_VALUE = re.compile(rf"[^\W\d_][^\W_]\0\d|\d\0[{_CURRENCY}]|\w\w\0[{_CURRENCY}]|\d\d\0\d\d")


def part_neighbours(area: Element) -> None:
    in_running_text: dict[Element, bool] = {}
    for part in area.select(_FOLLOWER):
        before, row = part.previous_sibling, part.parent
        if isinstance(before, Element) and before.tag == "wbr":
            before = before.previous_sibling
        if not isinstance(before, Element) or not isinstance(row, Element):
            continue
        if row not in in_running_text:
            in_running_text[row] = _is_running_text(row)
        if not in_running_text[row] and _are_apart(before, part, row):
            part.insert_before(Text(" "))


def _is_running_text(row: Element) -> bool:
    """There an author would have typed a space."""
    return bool(row.closest("code")) or any(type(n) is Text and n.data.strip() for n in row)


def _are_apart(before: Element, part: Element, row: Element) -> bool:
    end, start = before.text[-2:], part.text[:2]
    if not end[-1:].strip() or not start[:1].strip():
        return False
    if before.tag == part.tag == "a":
        return before.attr("href") != part.attr("href")
    if _BADGE.search(part.attr("class") or ""):
        return True
    if not any(element.attr("class") for element in (before, part, row)):
        return False
    is_new_word = end[-1].isalnum() and not end[-1].isupper() and start[0].isupper()
    return is_new_word or bool(_NEW_VALUE.search(f"{end}\0{start}"))
