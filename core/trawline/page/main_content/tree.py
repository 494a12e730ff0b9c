"""A page's visible elements as a light tree that knows how much text each one holds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from turbohtml import Document, Element, Text


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


HEADINGS = vocabulary("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | vocabulary(
    """address article aside blockquote body caption center dd details dir div dl dt fieldset
    figcaption figure footer form header hgroup hr html legend li main menu nav ol p pre search
    section summary table tbody td tfoot th thead tr ul"""
)
_NOT_TEXT = vocabulary(
    """annotation annotation-xml audio canvas datalist dialog embed head iframe input link meta
    noembed noframes noscript object rp script select source style svg template textarea title
    video"""
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Box:
    """An element. Sizes are UTF-8 bytes, which weigh Chinese and English words about alike."""

    tag: str
    element: Element
    parent: "Box | None"
    children: "list[Box | str]" = field(default_factory=list)
    size: int = 0
    link_size: int = 0
    # Text directly in this box or its inline descendants: for a block, its own paragraph.
    own_size: int = 0
    own_link_size: int = 0

    @property
    def link_density(self) -> float:
        return self.link_size / self.size if self.size else 0.0

    def attr(self, name: str) -> str:
        return self.element.attr(name) or ""

    def boxes(self) -> "list[Box]":
        return [child for child in self.children if isinstance(child, Box)]

    def lineage(self) -> "Iterator[Box]":
        """This box, then its ancestors."""
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent

    def walk(self, skip: "Callable[[Box], bool] | None" = None) -> "Iterator[Box]":
        """This box and its descendants in page order, less the subtrees that `skip` names."""
        stack = [self]
        while stack:
            box = stack.pop()
            yield box
            for child in reversed(box.children):
                if isinstance(child, Box) and not (skip and skip(child)):
                    stack.append(child)

    def text(self) -> str:
        """The text as written, with a line break for each `br` and after each block."""
        parts: list[str] = []
        stack: list[Box | str | None] = [self]
        while stack:
            node = stack.pop()
            if node is None:
                if parts and not parts[-1].endswith("\n"):
                    parts.append("\n")
            elif isinstance(node, str):
                parts.append(node)
            elif node.tag == "br":
                parts.append("\n")
            else:
                edge = [None] if node.tag in BLOCKS else []
                stack.extend([*edge, *reversed(node.children), *edge])
        return "".join(parts)


def visible_tree(document: Document) -> Box | None:
    """The page's body without scripts, controls and hidden elements."""
    body = document.select_one("body")
    if body is None:
        return None
    boxes = [Box("body", body, None)]
    for box in boxes:
        for node in box.element:
            if isinstance(node, Text):
                box.children.append(node.data)
            elif isinstance(node, Element) and _is_visible(node):
                child = Box(node.tag, node, box)
                box.children.append(child)
                boxes.append(child)
    _measure(boxes)
    return boxes[0]


def prune(root: Box, unwanted: Callable[[Box], bool]) -> None:
    """Empty the unwanted descendants of `root`, and measure what remains."""
    kept = [root]
    for box in kept:
        for child in box.boxes():
            if unwanted(child):
                # An empty block stays, to keep the text on its two sides apart.
                child.children = []
                child.tag = "div" if child.tag in BLOCKS else "span"
            kept.append(child)
    _measure(kept)


def code_boxes(root: Box) -> set[Box]:
    """Code and all that is in it, where a class such as `comment` is only a colour."""
    code: set[Box] = set()
    for box in root.walk():
        if box.tag in ("pre", "code") or box.parent in code:
            code.add(box)
    return code


def _is_visible(element: Element) -> bool:
    if element.tag in _NOT_TEXT or element.attr("hidden") not in (None, "until-found"):
        return False
    style = element.attr("style")
    return not (style and _HIDING_STYLE.search(style))


def _measure(parents_first: list[Box]) -> None:
    for box in reversed(parents_first):
        size = link_size = own_size = own_link_size = 0
        for child in box.children:
            if isinstance(child, str):
                length = len(child.strip().encode(errors="replace"))
                size += length
                own_size += length
                continue
            size += child.size
            link_size += child.link_size
            if child.tag not in BLOCKS:
                own_size += child.own_size
                own_link_size += child.own_link_size
        if box.tag == "a" and box.attr("href"):
            link_size, own_link_size = size, own_size
        box.size, box.link_size = size, link_size
        box.own_size, box.own_link_size = own_size, own_link_size
