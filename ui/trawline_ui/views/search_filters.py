"""A search's filters: the ones that are on, and the ones to choose from."""

from markupsafe import Markup

from trawline.v1.api_pb2 import Facet
from trawline_ui import address
from trawline_ui.address import changed, link
from trawline_ui.markup import tag

FIRST_PAGE = dict.fromkeys(("start", "cursor", "seconds"), "")
_FILTERS = {
    "collection": "Collection",
    "host": "Host",
    "language": "Language",
    "media_type": "Type",
}
_TYPE_NAMES = {
    "text/html": "HTML",
    "text/markdown": "Markdown",
    "text/plain": "Text",
    "application/pdf": "PDF",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "Word",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "Excel",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "PowerPoint",
}
_SHORT_LIST = 8


def active() -> dict[str, str]:
    return {name: value for name in _FILTERS if (value := address.text(name))}


def active_chips() -> Markup:
    chips = [_chip(name, value) for name, value in active().items()]
    if len(chips) > 1:
        chips.append(removing_all("Remove all"))
    return tag("nav.chips.active", *chips, **{"aria-label": "Active filters"})


def removing_all(label: str) -> Markup:
    return link(label, changed(**dict.fromkeys(_FILTERS, ""), **FIRST_PAGE))


def choices(facet: Facet, total: int, is_partial: bool) -> Markup:
    chosen, rows = address.text(facet.name), []
    for entry in facet.values:
        is_chosen = entry.value.lower() == chosen.lower()
        count = tag("span.quiet", f"{entry.count:,}", "+" * is_partial)
        target = changed(**{facet.name: "" if is_chosen else entry.value}, **FIRST_PAGE)
        content = tag("span.name", _label(facet.name, entry.value)) + count
        rows.append(link(content, target, ".choice" + ".chosen" * is_chosen))
    if rest := rows[_SHORT_LIST:]:
        rows[_SHORT_LIST:] = [tag("details", tag("summary.quiet", f"{len(rest)} more"), *rest)]
    style = ".narrowing" * any(entry.count < total for entry in facet.values)
    return tag(f"section{style}", tag("h4", _FILTERS[facet.name]), *rows) if rows else Markup()


def _chip(name: str, value: str) -> Markup:
    cross = tag("span.quiet", "✕", role="img", **{"aria-label": "remove"})
    content = tag("span.name", f"{_FILTERS[name]}: {_label(name, value)}") + cross
    return link(content, changed(**{name: ""}, **FIRST_PAGE), ".chip.chosen")


def _label(name: str, value: str) -> str:
    return _TYPE_NAMES.get(value, value) if name == "media_type" else value
