"""A page's own content as a light tree that knows how much text each one holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from turbohtml import Element, Text

from trawline.page.characters import clean
from trawline.page.main_content.layout import Layout
from trawline.page.tags import BLOCKS

# For boxes that stand for nothing in the page.
_NO_ELEMENT = Element("span")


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


def own_tree(layout: Layout) -> Box:
    root = Box("body", _NO_ELEMENT, None)
    boxes = [Box(area.tag, area, root) for area in layout.areas]
    for area in boxes:
        root.children += [area, " "]
    for box in boxes:
        for node in box.element:
            if isinstance(node, Text):
                box.children.append(clean(node.data))
            elif isinstance(node, Element) and node in layout.frame:
                box.children.append(Box(_empty_tag(node.tag), _NO_ELEMENT, box))
            elif isinstance(node, Element):
                box.children.append(child := Box(node.tag, node, box))
                boxes.append(child)
    _measure([root, *boxes])
    return root


def _empty_tag(tag: str) -> str:
    """An empty block stays where one is left out, to keep the text on its two sides apart."""
    return "div" if tag in BLOCKS else "span"


def prune(root: Box, unwanted: Callable[[Box], bool]) -> None:
    """Empty the unwanted descendants of `root`, and measure what remains."""
    kept = [root]
    for box in kept:
        for child in box.boxes():
            if unwanted(child):
                child.children = []
                child.tag = _empty_tag(child.tag)
            kept.append(child)
    _measure(kept)


def code_boxes(root: Box) -> set[Box]:
    """Code and all that is in it, where a class such as `comment` is only a colour."""
    code: set[Box] = set()
    for box in root.walk():
        if box.tag in ("pre", "code") or box.parent in code:
            code.add(box)
    return code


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
