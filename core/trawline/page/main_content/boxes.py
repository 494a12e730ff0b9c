"""A page's own content as a light tree that knows how much text each element holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import EllipsisType

from turbohtml import Element, Text

from trawline.page.main_content.labels import Label
from trawline.page.main_content.layout import Layout
from trawline.page.tags import BLOCKS

Style = tuple[str, str]


@dataclass(slots=True, eq=False)
class Box:
    """An element. Sizes are UTF-8 bytes, which weigh Chinese and English words about alike."""

    tag: str
    element: Element
    parent: "Box | None"
    # All of the page's boxes in page order. This one and its descendants are `[start:end]`.
    in_order: "list[Box]"
    children: "list[Box]"
    start: int = 0
    end: int = 0
    size: int = 0
    link_size: int = 0
    # Text directly in this box or its inline descendants: for a block, its own paragraph.
    own_size: int = 0
    own_link_size: int = 0
    # What `label_of` and `style_of` have found.
    label: Label | EllipsisType | None = ...
    style: Style | None = None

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
        return self._walk_past(skip) if skip else iter(self.in_order[self.start : self.end])

    def _walk_past(self, skip: "Callable[[Box], bool]") -> "Iterator[Box]":
        yield self
        place = self.start + 1
        while place < self.end:
            if skip(box := self.in_order[place]):
                place = box.end
            else:
                yield box
                place += 1


def measure(layout: Layout) -> Box:
    """The root stands for no element of the page."""
    boxes: list[Box] = []
    boxes.append(root := Box("body", Element("body"), None, boxes, []))
    root.children = [Box(area.tag, area, root, boxes, []) for area in layout.areas]
    waiting = root.children[::-1]
    while waiting:
        box = waiting.pop()
        box.start = len(boxes)
        boxes.append(box)
        for node in box.element:
            if type(node) is Text:
                box.own_size += len(node.data.strip().encode(errors="replace"))
            elif type(node) is Element and node not in layout.frame:
                box.children.append(Box(node.tag, node, box, boxes, []))
        waiting += box.children[::-1]
    for box in reversed(boxes):
        _add_children(box)
    return root


def _add_children(box: Box) -> None:
    box.size = box.own_size
    box.end = box.children[-1].end if box.children else box.start + 1
    for child in box.children:
        box.size += child.size
        box.link_size += child.link_size
        if child.tag not in BLOCKS:
            box.own_size += child.own_size
            box.own_link_size += child.own_link_size
    if box.tag == "a" and box.attr("href"):
        box.link_size, box.own_link_size = box.size, box.own_size
