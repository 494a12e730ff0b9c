"""Builds the dashboard's HTML, escaping every value.

Streamlit reads labels, captions and messages as Markdown, so they are only ever given our own
words. Whatever comes from a page, a user or the API goes through here.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import streamlit as st
from markupsafe import Markup, escape

from trawline.errors import TrawlineError, Unavailable
from trawline.v1.api_pb2 import Range
from trawline.wording import sentence

Tone = Literal["neutral", "good", "busy", "warn", "bad"]


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """`name` is an element and its classes, as in `p.quiet`. Children are text unless `Markup`."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    if name == "input":
        return Markup("<input{}>").format(pairs)
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, Markup().join(map(escape, children)))


def draw(*children: object) -> None:
    st.html(str(tag("div.trawline", *children)))


def marked(text: str, ranges: Iterable[Range]) -> Markup:
    pieces: list[str] = []
    position = 0
    for span in ranges:
        pieces += text[position : span.start], tag("mark", text[span.start : span.end])
        position = span.end
    return Markup().join([*pieces, text[position:]])


def outside_link(url: str, text: str = "") -> Markup:
    if not url.startswith(("http://", "https://")):
        return escape(text or url)
    return tag("a", text or url, href=url, target="_blank", rel="noopener noreferrer")


def badge(text: str, tone: Tone) -> Markup:
    return tag(f"span.badge.{tone}", text)


def notice(tone: Tone, *children: object) -> Markup:
    return tag(f"div.notice.{tone}", *children, role="alert" if tone == "bad" else "status")


def empty_state(heading: str, *advice: object) -> Markup:
    return tag("div.empty", tag("h2", heading), tag("p.quiet", *advice))


def facts(*items: object) -> Markup:
    return tag("p.facts", *(tag("span", item) for item in items))


def figures(**values: object) -> Markup:
    """Large numbers in a row, named by the keywords."""
    cells = (
        tag("div", tag("dt", name.replace("_", " ").capitalize()), tag("dd", _formatted(value)))
        for name, value in values.items()
    )
    return tag("dl.figures", *cells)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """Columns of whole numbers are set to the right. On a phone, each cell has its heading."""
    rows = list(rows)
    styles = [".number" if isinstance(cell, int) else "" for cell in (rows or [headings])[0]]

    def row(name: str, cells: Sequence[object]) -> Markup:
        styled = zip(styles, cells, headings, strict=True)
        return tag(
            "tr", *(tag(name + s, _formatted(c), **{"data-heading": h}) for s, c, h in styled)
        )

    body = tag("tbody", *(row("td", cells) for cells in rows))
    return tag("div.table", tag("table", tag("thead", row("th", headings)), body))


def _formatted(value: object) -> object:
    return f"{value:,}" if isinstance(value, int) else value


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        draw(_outage(error))
    except TrawlineError as error:
        draw(notice("bad", sentence(str(error))))


def _outage(error: Unavailable) -> Markup:
    retry = tag("a.inside", "Try again", href="?", **{"data-changes": ""})
    system = tag("a.inside", "See the system's health", href="/system")
    heading = tag("b", "A server that Trawline needs is not answering.")
    return notice("bad", heading, tag("p.small", sentence(str(error))), facts(retry, system))
