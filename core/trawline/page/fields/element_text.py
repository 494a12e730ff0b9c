"""The text of an element that a selector has matched."""

import re
from collections.abc import Collection
from typing import Any

from trawline.page.fields.numbers import APART, SPLIT
from trawline.page.tags import BLOCKS

_UNSEEN = frozenset({"script", "style", "template"})
_STRUCK_OUT = frozenset({"del", "s", "strike"})
_SPACE_BEFORE_CENTS = re.compile(rf"(?<=\d)(?=[ .,]*{SPLIT})[ .,{SPLIT}]+(?=\d\d(?!\d))")
_SPACE_AT_EDGE = re.compile(rf"(?<=\d)(?:{SPLIT}+ | {SPLIT})[ {SPLIT}]*(?=\d)")
_SPLIT_IN_VAIN = re.compile(rf"(?<![\d{SPLIT}]){SPLIT}+|{SPLIT}+(?!\d)")


def visible_text(root: Any, left_out: Collection[str] = _UNSEEN, edge: str = "") -> str:
    """Blocks are kept apart. A script counts only when it is itself the match."""
    parts: list[str] = []
    stack = [*reversed(root), root.text]
    while stack:
        node = stack.pop()
        if node is None or isinstance(node, str):
            parts.append(node or "")
            continue
        stack.append(node.tail)
        if node.tag not in left_out:
            gap = f"{edge} " if node.tag in BLOCKS or node.tag == "br" else edge
            stack += [gap, *reversed(node), node.text, gap]
    return " ".join("".join(parts).split())


def number_text(root: Any) -> str:
    """Without a struck-out price, and with digits in different elements kept apart."""
    if root.find(".//del") is not None and (current := root.find(".//ins")) is not None:
        root = current
    text = visible_text(root, _UNSEEN | _STRUCK_OUT, SPLIT)
    if not any(map(str.isalnum, text)):  # The field asks for the old price itself.
        text = visible_text(root, _UNSEEN, SPLIT)
    if root.find(".//sup") is not None:  # Templates put line breaks around raised cents.
        text = _SPACE_BEFORE_CENTS.sub(lambda gap: gap[0].replace(" ", ""), text)
    return _SPLIT_IN_VAIN.sub("", _SPACE_AT_EDGE.sub(APART, text))
