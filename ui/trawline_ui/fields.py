"""Inputs whose values live in the address: a query, an option, a filter.

They are drawn empty, and the browser fills them, so no late answer can undo what was entered.
A view reads them with `address.text` and `address.flag`.
"""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from trawline_ui.markup import draw, tag


def show(*fields: Markup, resets: Iterable[str] = ()) -> None:
    """A change to any of the fields takes `resets` out of the address."""
    on_enter = tag("button", hidden="")
    draw(tag("form.fields", *fields, on_enter, **{"data-resets": " ".join(resets)}))


def text_box(label: str, name: str, placeholder: str, is_main: bool = False) -> Markup:
    """A view's main box has a row of its own, and the focus on arrival."""
    names = {"aria-label": label, "data-name": name}
    element = "input.main" if is_main else "input"
    return tag(element, type="search", placeholder=placeholder, autocomplete="off", **names)


def checkbox(label: str, name: str) -> Markup:
    return tag("label", tag("input", type="checkbox", **{"data-name": name}), label)


def select(label: str, name: str, choices: Mapping[str, str]) -> Markup:
    """`choices` maps values to their labels. The first is shown when the address has none."""
    options = (tag("option", text, value=value) for value, text in choices.items())
    return tag("label", label, tag("select", *options, **{"aria-label": label, "data-name": name}))
