"""Puts each tab's name above its panel, so that a reader can tell the panels apart."""

from itertools import islice

from turbohtml import Element

from trawline.page.markdown.inline import as_title, children_of

_FURTHEST_PANEL = 100


def place_tabs(tab_list: Element) -> None:
    names = tab_list.select("[role=tab]")
    # The panels follow the list or its wrapper, bare or in a wrapper of their own.
    parent = tab_list.parent
    after = _after(tab_list) or (_after(parent) if isinstance(parent, Element) else [])
    near = [*after, *children_of(after[0])] if after else []
    panels = [panel for panel in near if panel.attr("role") == "tabpanel"]
    if _place(names, panels) and not tab_list.text.strip():
        tab_list.tag, tab_list.text = "div", ""


def place_labels(label: Element) -> None:
    """Tabs that need no script are the labels of radio buttons."""
    row = label.parent
    if label.tag != "label" or not isinstance(row, Element):
        return
    if "tab" in (label.attr("class") or ""):
        as_title(label)
    elif "tab" in (row.attr("class") or "") and row.select_one("label") == label:
        for content in _after(row)[:1]:
            _place(row.select("label"), children_of(content))


def _after(element: Element) -> list[Element]:
    nodes = islice(element.next_siblings, _FURTHEST_PANEL)
    return [node for node in nodes if isinstance(node, Element)]


def _place(names: list[Element], panels: list[Element]) -> bool:
    if len(names) != len(panels):
        return False
    for name, panel in zip(names, panels, strict=True):
        as_title(name)
        panel.insert_before(name)
    return True
