"""A page's own content as a light tree that knows how much text each element holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from turbohtml import Element, Text

from trawline.page.main_content.layout import Layout
from trawline.page.tags import BLOCKS


@dataclass(slots=True, eq=False)
class Box:
    """An element. Sizes are UTF-8 bytes, which weigh Chinese and English words about alike."""

    tag: str
    element: Element
    parent: "Box | None"
    children: "list[Box]" = field(default_factory=list)
    size: int = 0
    link_size: int = 0
    # Text directly in this box or its inline descendants: for a block, its own paragraph.
    own_size: int = 0
    own_link_size: int = 0

    def attr(self, name: str) -> str:
        return self.element.attr(name) or ""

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
            stack += [child for child in reversed(box.children) if not (skip and skip(child))]


def measure(layout: Layout) -> Box:
    """The root stands for no element of the page."""
    root = Box("body", Element("body"), None)
    root.children = [Box(area.tag, area, root) for area in layout.areas]
    boxes = list(root.children)
    for box in boxes:
        for node in box.element:
            if isinstance(node, Text):
                box.own_size += len(node.data.strip().encode(errors="replace"))
            elif isinstance(node, Element) and node not in layout.frame:
                box.children.append(Box(node.tag, node, box))
        boxes += box.children
    for box in [*reversed(boxes), root]:
        _add_children(box)
    return root


def _add_children(box: Box) -> None:
    box.size = box.own_size
    for child in box.children:
        box.size += child.size
        box.link_size += child.link_size
        if child.tag not in BLOCKS:
            box.own_size += child.own_size
            box.own_link_size += child.own_link_size
    if box.tag == "a" and box.attr("href"):
        box.link_size, box.own_link_size = box.size, box.own_size
