"""The browser's address holds each view's state, so that any view can be shared or reloaded."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from trawline_ui.markup import tag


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
    return to("", **{**st.query_params.to_dict(), **values}) or "?"


def link(content: object, address: str, style: str = "") -> Markup:
    return tag(f"a.inside{style}", content, href=address)


def tabs(name: str, labels: Mapping[str, str], **reset: str) -> tuple[str, Markup]:
    """The chosen key of `labels`, by default the first, and the row of links that choose."""
    chosen = text(name) if text(name) in labels else next(iter(labels))
    links = (
        link(label, changed(**{name: key}, **reset), ".chosen" * (key == chosen))
        for key, label in labels.items()
    )
    return chosen, tag("nav.tabs", *links)


def text_box(label: str, name: str, placeholder: str, resets: Sequence[str] = ()) -> str:
    """A change to it takes `resets` out of the address."""
    st.text_input(
        label,
        key=_follow(name, text(name)),
        on_change=_write,
        args=(name, resets),
        placeholder=placeholder,
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
    )
    return text(name)


def checkbox(label: str, name: str, resets: Sequence[str]) -> None:
    st.checkbox(label, key=_follow(name, flag(name)), on_change=_write, args=(name, resets))


def _follow(name: str, value: str | bool) -> str:
    """The widget's key. Its value is set only when the address differs, so typing is not lost."""
    if st.session_state.get(name, type(value)()) != value:
        st.session_state[name] = value
    return name


def _write(name: str, resets: Sequence[str]) -> None:
    value = st.session_state[name]
    values = st.query_params.to_dict() | {name: "1" if value is True else value}
    st.query_params.from_dict({key: v for key, v in values.items() if v and key not in resets})
