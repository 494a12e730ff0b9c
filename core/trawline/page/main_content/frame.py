"""Remove a site's frame (menus, banners, notices, footers) and keep everything else."""

from dataclasses import dataclass
from itertools import takewhile

from trawline.page.main_content.labels import Label, declared_label, guessed_label, label_of
from trawline.page.main_content.tree import BLOCKS, HEADINGS, Box, code_boxes, prune

_NEVER_CONTENT = (Label.NOTICE, Label.COMMENTS, Label.NAVIGATION, Label.FOOTER)
_LONGEST_MENU_TEXT = 800


def remove_frame(area: Box, body: Box | None) -> None:
    """`body` is the page's longest run of prose, which shows where the content lies."""
    prune(area, _Layout.of(area, body).is_frame)


def is_in_frame(box: Box) -> bool:
    return any(label_of(outer) in _NEVER_CONTENT for outer in box.lineage() if outer.parent)


@dataclass(frozen=True, slots=True)
class _Layout:
    area: Box
    # The smallest element that holds both the title and the prose.
    core: Box
    # The title and its ancestors.
    spine: set[Box]
    # What lies before the title or outside the core.
    outskirts: set[Box]
    code: set[Box]

    @classmethod
    def of(cls, area: Box, body: Box | None) -> "_Layout":
        title = _title(area)
        spine = set(title.lineage()) if title else set()
        core = area
        outskirts: set[Box] = set()
        if title and area.tag == "body":
            if body and not is_in_frame(body):
                core = next(box for box in body.lineage() if box in spine)
            outskirts.update(takewhile(lambda box: box is not title, area.walk()))
            outskirts.update(area.walk(lambda box: box is core) if core is not area else ())
        return cls(area, core, spine, outskirts - spine, code_boxes(area))

    def is_frame(self, box: Box) -> bool:
        if box in self.spine or box in self.code:
            return False
        declared = declared_label(box)
        label = declared or guessed_label(box, by_id=not _is_section(box))
        if label is None:
            return self._is_bare_menu(box)
        if label is Label.CONTROL:
            return True
        if box.tag not in BLOCKS:
            return False
        if label is Label.NOTICE:
            return True
        if self._is_most_of_the_text(box) and not (declared and label in _NEVER_CONTENT):
            return False
        if label is Label.NAVIGATION:
            return not box.element.has_class("contents") if declared else _reads_as_menu(box)
        if label in _NEVER_CONTENT:
            return True
        return self._is_beside_content(box, label)

    def _is_most_of_the_text(self, box: Box) -> bool:
        return box.size - box.link_size > self.area.size / 2 or box.size > self.area.size * 0.9

    def _is_beside_content(self, box: Box, label: Label) -> bool:
        """Headers, sidebars and captions are often the content's own."""
        if any(child.tag == "article" and not child.link_size for child in box.boxes()):
            return False
        is_top_level = label is Label.MARGIN and box.parent is not None and box.parent.tag == "body"
        return is_top_level or box in self.outskirts or (box.link_density > 0.9 and _is_list(box))

    def _is_bare_menu(self, box: Box) -> bool:
        """An unlabelled block of links or logos, at the edge of a larger content."""
        return (
            box in self.outskirts
            and box.tag in BLOCKS
            and box.parent in self.spine
            and box.size < self.core.size / 2
            and (box.link_density > 0.6 or not box.size)
        )


def _title(area: Box) -> Box | None:
    """The first `h1` or `h2` clear of the frame, else an `h1` in a header, else any heading."""
    unlabelled = area.walk(lambda box: label_of(box) is not None and box.size < area.size * 0.9)
    clear = [box for box in unlabelled if box.tag in HEADINGS and box.size]
    title = next((box for box in clear if box.tag == "h1"), None)
    if title is None:
        framed = area.walk(lambda box: label_of(box) in _NEVER_CONTENT or _is_site_banner(box))
        title = next((box for box in framed if box.tag == "h1" and box.link_density < 0.5), None)
    return title or next(iter(clear), None)


def _is_site_banner(box: Box) -> bool:
    return box.attr("role") == "banner"


def _is_section(box: Box) -> bool:
    """A section's id names its subject, not its purpose: `<section id="cookie-objects">`."""
    if not box.attr("id") or box.tag not in BLOCKS:
        return False
    first: Box | None = box
    for _ in range(5):
        first = next((child for child in first.boxes() if child.size), None) if first else None
        if first and first.tag in HEADINGS:
            return all(child.tag != "button" for child in box.boxes())
    return False


def _reads_as_menu(box: Box) -> bool:
    return box.link_density > 0.5 or (box.link_size > 0 and box.size < _LONGEST_MENU_TEXT)


def _is_list(box: Box) -> bool:
    return box.tag not in HEADINGS and box.tag not in ("td", "th", "tr", "dt", "dd")
