"""The browser's address holds each view's state, so that any view can be shared or reloaded.

Views only read it. An answer can arrive after newer input, so only the browser writes it
(static/address.js).
"""

import re
from collections.abc import Mapping
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from trawline_ui.markup import tag


class Change(str):
    """An address that differs from this view's in `names`. Its link changes only those."""

    names: tuple[str, ...]


def text(name: str) -> str:
    return st.query_params.get(name, "")


def flag(name: str) -> bool:
    return text(name).lower() in ("1", "true")


def amount(name: str) -> float:
    """Anything but a modest, positive number counts as 0."""
    return float(text(name)) if re.fullmatch(r"\d{1,9}(\.\d+)?", text(name)) else 0


def number(name: str) -> int:
    return int(amount(name))


def to(path: str, **values: object) -> str:
    query = urlencode({name: value for name, value in values.items() if value})
    return f"{path}?{query}" if query else path


def changed(**values: object) -> str:
    """This view's address, with some values set and the empty ones taken out."""
    change = Change(to("", **{**st.query_params.to_dict(), **values}) or "?")
    change.names = tuple(values)
    return change


def link(content: object, address: str, style: str = "") -> Markup:
    changes = {"data-changes": " ".join(address.names)} if isinstance(address, Change) else {}
    return tag(f"a.inside{style}", content, href=address, **changes)


def tabs(name: str, labels: Mapping[str, str], **reset: str) -> tuple[str, Markup]:
    """The chosen key of `labels`, by default the first, and the row of links that choose."""
    chosen = text(name) if text(name) in labels else next(iter(labels))
    links = (
        link(label, changed(**{name: key}, **reset), ".chosen" * (key == chosen))
        for key, label in labels.items()
    )
    return chosen, tag("nav.tabs", *links)
