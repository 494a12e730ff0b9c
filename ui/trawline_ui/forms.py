"""The inputs of a form, and what was entered in them."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from trawline_ui.labels import CHOICES, LABELS

Values = Mapping[str, str | bool]


@dataclass(frozen=True)
class Form:
    key: str
    # What the inputs hold at first.
    initial: Values = field(default_factory=dict)
    # What was submitted is still there after a visit to another view.
    is_kept: bool = False
    # Beyond those of a crawl's settings.
    labels: Mapping[str, str] = field(default_factory=dict)

    def text_box(self, name: str, placeholder: str = "", **more: Any) -> None:
        value = str(self.initial.get(name, ""))
        st.text_input(value=value, placeholder=placeholder, **self._common(name), **more)

    def secret_box(self, name: str, placeholder: str = "") -> None:
        self.text_box(name, placeholder, type="password", autocomplete="new-password")

    def row(self, placeholders: Mapping[str, str], secrets: Container[str] = ()) -> None:
        """Text boxes side by side, by name."""
        for column, name in zip(st.columns(len(placeholders)), placeholders, strict=True):
            with column:
                (self.secret_box if name in secrets else self.text_box)(name, placeholders[name])

    def checkbox(self, name: str, **more: Any) -> None:
        st.checkbox(value=bool(self.initial.get(name)), **self._common(name), **more)

    def select(self, name: str) -> None:
        st.selectbox(**self._choices(name))

    def radio(self, name: str) -> None:
        """For a choice far down a form, where a late answer could scroll an open list shut."""
        st.radio(horizontal=True, **self._choices(name))

    def _choices(self, name: str) -> dict[str, Any]:
        choices = CHOICES[name]
        index = next((n for n, each in enumerate(choices) if each == self.initial.get(name)), 0)
        shown = {"options": choices, "index": index, "format_func": choices.__getitem__}
        return shown | self._common(name)

    def _common(self, name: str) -> dict[str, Any]:
        kept = "session" if self.is_kept else None
        label = self.labels.get(name) or LABELS[name]
        return {"label": label, "key": f"{self.key}/{name}", "persist_state": kept}

    def value(self, name: str) -> Any:
        return st.session_state.get(f"{self.key}/{name}", self.initial.get(name, ""))

    def text(self, name: str) -> str:
        return str(self.value(name)).strip()

    def items(self, name: str) -> list[str]:
        return split_items(self.text(name))

    def is_changed(self, name: str) -> bool:
        return bool((self.value(name) or "") != (self.initial.get(name) or ""))


def split_items(text: str) -> list[str]:
    """URLs or patterns, apart by spaces or commas. A comma inside a URL's path or query stays."""
    words = (word.strip(",;") for word in re.split(r"\s+|[,;](?=https?://|\*)", text))
    parts = (part for word in words for part in ([word] if "/" in word else word.split(",")))
    return [part for part in parts if part]
