"""A crawled page as a document that is safe to show, with a search's matches marked.

No markup is copied from the page. The copy is written anew from escaped text and a short list of
tags and attributes, none of which can run, load or navigate.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape

from turbohtml import Document, Element, Node, Text

from trawline.page.characters import clean
from trawline.page.tags import BLOCKS, HEADINGS, vocabulary
from trawline.page.visibility import keep_visible

Find = Callable[[str], Iterable[tuple[int, int]]]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_STYLE = """
body { max-width: 52rem; margin: 1.5rem auto; padding: 0 1rem; background: #fff; color: #1f2328;
  font: 16px/1.55 system-ui, sans-serif; overflow-wrap: break-word }
h1, h2, h3 { line-height: 1.25 }
a { color: #0b57a4 }
pre { padding: .75rem; background: #f4f5f7; white-space: pre-wrap }
table { border-collapse: collapse; margin: 1rem 0 }
td, th { padding: .25rem .5rem; border: 1px solid #d0d7de; vertical-align: top }
blockquote { margin-left: 0; padding-left: 1rem; border-left: 3px solid #d0d7de }
mark { background: #ffe066; color: #000 }
.image { color: #59636e; font-size: .875em }
"""
DOCUMENT_END = "</body></html>\n"

_KEPT = HEADINGS | vocabulary(
    """a abbr b bdi bdo blockquote br caption cite code dd del dfn dl dt em figcaption figure hr i
    ins kbd li ol p pre q rt ruby s samp small strong sub sup table tbody td tfoot th thead tr u ul
    var"""
)
_PREFORMATTED = vocabulary("pre listing plaintext textarea xmp")
_BREAKS = BLOCKS | _PREFORMATTED | {"br", "option"}
# Parsers flatten deep trees, which would part a <mark> from its text.
_MAX_DEPTH = 200
_NUMBER = re.compile(r"[0-9]{1,4}")
_ATTRIBUTES = {
    "colspan": _NUMBER,
    "rowspan": _NUMBER,
    "start": _NUMBER,
    "dir": re.compile(r"ltr|rtl|auto"),
    "lang": re.compile(r"[A-Za-z0-9-]{1,35}"),
}
_WHITESPACE = re.compile(r"\s+")


def saved_copy_of_html(document: Document, find: Find) -> str:
    """`find` is called once, with the running text, and gives the ranges to mark.

    Changes `document`.
    """
    title = document.select_one("head > title")
    keep_visible(document)
    copy = _Copy()
    if body := document.select_one("body"):
        copy.add_tree(body)
    attributes = _attributes(document.root) if document.root is not None else ""
    start = document_start(title.text if title is not None else "", attributes)
    return start + copy.marked(find) + DOCUMENT_END


def saved_copy_of_text(text: str, find: Find) -> str:
    """`find` is called once, with the text as it is."""
    copy = _Copy()
    copy.add_text(text, preformatted=True)
    return f"{document_start('')}<pre>\n{copy.marked(find)}</pre>{DOCUMENT_END}"


def document_start(title: str, attributes: str = "") -> str:
    """Up to the body of a page in which the browser refuses to load or run anything."""
    return (
        f'<!doctype html>\n<html{attributes}><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title.strip() or 'Saved copy')}</title>\n"
        f"<style>{_STYLE}</style></head><body>"
    )


class _Copy:
    """The running text in pieces, and the markup that goes between them."""

    def __init__(self) -> None:
        self._running: list[str] = []
        self._length = 0
        # Markup, or the start and end of a piece of the running text.
        self._output: list[str | tuple[int, int]] = []

    def add_tree(self, root: Element) -> None:
        stack: list[tuple[Iterator[Node], str, bool, bool]] = [(iter([root]), "", False, False)]
        while stack:
            children, end_tag, is_block, preformatted = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
                self._add_markup(end_tag, is_block)
            elif isinstance(node, Text):
                self.add_text(clean(node.data), preformatted)
            elif isinstance(node, Element):
                tag = node.tag
                flat = ("<br>" if tag in _BREAKS else "", "")
                start_tag, end_tag = _tags(node) if len(stack) < _MAX_DEPTH else flat
                self._add_markup(start_tag, tag in _BREAKS)
                inside = preformatted or tag in _PREFORMATTED
                stack.append((iter(node), end_tag, tag in _BREAKS, inside))

    def add_text(self, text: str, preformatted: bool) -> None:
        if not preformatted:
            text = _WHITESPACE.sub(" ", text)
            if not self._running or self._running[-1][-1] in " \n":
                text = text.removeprefix(" ")
        if text:
            self._running.append(text)
            self._output.append((self._length, self._length + len(text)))
            self._length += len(text)

    def _add_markup(self, markup: str, is_block: bool) -> None:
        self._output.append(markup)
        if not is_block or not self._running or self._running[-1].endswith("\n"):
            return
        if self._running[-1].endswith(" "):
            self._running[-1] = self._running[-1][:-1] + "\n"
        else:
            self._running.append("\n")
            self._length += 1

    def marked(self, find: Find) -> str:
        text = "".join(self._running)
        ranges = _merged(find(text))[::-1]
        parts = []
        for piece in self._output:
            if isinstance(piece, str):
                parts.append(piece)
            else:
                parts.extend(_marked_piece(text, *piece, ranges))
        return "".join(parts)


def _marked_piece(text: str, at: int, end: int, ranges: list[tuple[int, int]]) -> Iterator[str]:
    """Uses up `ranges`, which are in falling order. One that runs on is left for the next piece."""
    while ranges and ranges[-1][0] < end:
        low, high = max(ranges[-1][0], at), min(ranges[-1][1], end)
        if low < high:
            yield f"{escape(text[at:low], False)}<mark>{escape(text[low:high], False)}</mark>"
            at = high
        if ranges[-1][1] > end:
            break
        ranges.pop()
    yield escape(text[at:end], False)


def _merged(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _tags(element: Element) -> tuple[str, str]:
    """What to write before and after an element's content."""
    tag = element.tag
    if tag in ("br", "hr"):
        return f"<{tag}>", ""
    if tag == "img":
        alt = (element.attr("alt") or "").strip()
        return f'<span class="image">[{escape(alt)}]</span>' if alt else "", ""
    attributes = _attributes(element)
    if tag in _PREFORMATTED:
        # Parsers drop a newline that follows <pre>, so they are given one that is not the page's.
        return f"<pre{attributes}>\n", "</pre>"
    if tag not in _KEPT:
        if tag not in _BREAKS and not attributes:
            return "", ""
        tag = "div" if tag in _BREAKS else "span"
    return f"<{tag}{attributes}>", f"</{tag}>"


def _attributes(element: Element) -> str:
    return "".join(
        f' {name}="{value}"'
        for name, allowed in _ATTRIBUTES.items()
        if (value := element.attr(name)) and allowed.fullmatch(value)
    )
