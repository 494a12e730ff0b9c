"""The first form of a page's Markdown: turbohtml's native writer, on a tree reshaped for it.

Each step visits only the elements that it changes.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from turbohtml import Element, Markdown

from trawline.page.formulas import FORMULA
from trawline.page.main_content.layout import Layout
from trawline.page.markdown import boxes, cells, inline, lists, tables, tabs
from trawline.page.markdown.bare_tex import mark_bare_tex
from trawline.page.markdown.spacing import part_neighbours
from trawline.page.markdown.verbatim import Verbatim
from trawline.page.tags import BLOCKS, HEADINGS, UNKNOWN_BLOCKS

_OPTIONS = Markdown(
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
    links=Markdown.Links(autolink=False),
)
# In the order that they run.
_STEPS: dict[str, Callable[[Element], None]] = {
    "input": lists.place_checkbox,
    "label": tabs.place_labels,
    "img": inline.show_alt_text,
    "br": inline.end_paragraph_at_gap,
    "tt": inline.as_code,
    "samp": inline.as_code,
    "aside": boxes.shape,
    "details": boxes.shape_details,
    "dl": lists.shape_definitions,
    "ol": lists.keep_labels,
    "table": tables.shape,
}
_VISITED = frozenset({*_STEPS, *HEADINGS, *UNKNOWN_BLOCKS, "div", "pre", FORMULA})
_BLANK_LINES = re.compile(r"\n{3,}")
_TABLE_PARTS = ("td", "th", "tr", "thead", "tbody", "tfoot")


class Draft:
    """Changes the document."""

    def __init__(self, layout: Layout) -> None:
        self.areas = layout.areas
        self.verbatim = Verbatim()
        leave_out_frame(layout)
        for area in self.areas:
            self._reshape(area)

    def write(self) -> str:
        """Code and formulas are still placeholders."""
        written = "\n\n".join(filter(None, [area.to_markdown(_OPTIONS) for area in self.areas]))
        return _BLANK_LINES.sub("\n\n", written) if "\n\n\n" in written else written

    def _reshape(self, area: Element) -> None:
        for widget in area.select("[role]:is([role=tablist], [role=table], [role=grid])"):
            (tabs.place_tabs if widget.attr("role") == "tablist" else cells.table_from_roles)(
                widget
            )
        found: dict[str, list[Element]] = defaultdict(list)
        for element in area.iter_elements(_VISITED, include_self=True):
            found[element.tag].append(element)
        for box in found.get("div", ()):
            if (classes := box.attr("class")) and (shape := boxes.step_for(classes)):
                shape(box)
        for tag, step in _STEPS.items():
            for element in found.get(tag, ()):
                step(element)
        for tag in UNKNOWN_BLOCKS.intersection(found):
            for element in found[tag]:
                element.tag = "div"
        for tag in sorted(HEADINGS.intersection(found)):
            for heading in found[tag]:
                lists.free_heading(heading)
                if boxes.is_signature(heading):
                    inline.as_signature(heading)
        for pre in found.get("pre", ()):
            self.verbatim.hold_code(pre)
        part_neighbours(area)
        for formula in [*found.get(FORMULA, ()), *mark_bare_tex(area)]:
            self.verbatim.hold_formula(formula)
        for code in area.select("code:has(a[href])"):
            inline.move_links_outside(code)


def leave_out_frame(layout: Layout) -> None:
    for element in layout.frame:
        _empty(element)
    for area in layout.areas:
        _free_from_surroundings(area)


def _empty(element: Element) -> None:
    """An empty block stays where one is left out, to keep the text on its two sides apart."""
    element.clear()
    element.attrs.clear()
    if element.tag not in ("td", "th"):
        is_block = element.tag in BLOCKS or element.tag in UNKNOWN_BLOCKS
        element.tag = "div" if is_block else "span"


def _free_from_surroundings(area: Element) -> None:
    """A table or list that holds the area is the page's layout."""
    for outer in area.ancestors:
        if isinstance(outer, Element) and outer.tag not in ("body", "html"):
            outer.tag = "div"
    if area.tag in _TABLE_PARTS:
        for part in [area, *tables.parts_of(area)]:
            part.tag = "div"
