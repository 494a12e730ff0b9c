"""Write a tree of boxes as Markdown blocks.

turbohtml's own writer falls back on raw HTML for whatever Markdown cannot express, such as a
table with a spanning cell. Exports must hold no HTML, so this one simplifies instead.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice

from trawline.page.main_content.tree import Box
from trawline.page.markdown.inline import (
    BREAK,
    CODE,
    Run,
    fence_for,
    paragraph_lines,
    single_line,
)
from trawline.page.markdown.tables import data_rows, table_lines
from trawline.page.tags import BLOCKS, HEADINGS

_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*"} | dict.fromkeys(
    ("code", "kbd", "samp", "tt"), CODE
)
_LANGUAGE = re.compile(
    r"(?:^| )(?:language-|lang-|highlight-(?:source-)?|brush: ?)([\w+#-]{1,30})(?![^ ;])", re.ASCII
)
_NO_LANGUAGE = {"default", "none", "text", "plaintext"}
# Deeper lists and quotes are not indented further: output must stay linear in the input.
_DEEPEST_INDENT = 8

Step = Box | str | Callable[[], None]


@dataclass(slots=True)
class _Indent:
    """What starts the first line of a quote or list item, and the lines after it."""

    first: str
    rest: str
    started: bool = False

    def take(self) -> str:
        prefix = self.rest if self.started else self.first
        self.started = True
        return prefix


class MarkdownWriter:
    """Writes one tree. `link_target` makes a safe address of an `href`, or an empty string."""

    def __init__(self, link_target: Callable[[str], str]) -> None:
        self._link_target = link_target
        self._lines: list[str] = []
        self._runs: list[Run] = []
        self._indents: list[_Indent] = []
        self._numbers: list[Iterator[int] | None] = [None]
        self._mark = self._link = ""
        self._in_single_line = False
        self._follows_item = False

    def write(self, root: Box) -> str:
        self._visit([root])
        self._end_paragraph()
        return "".join(f"{line}\n" for line in self._lines)

    def _visit(self, nodes: list[Box | str]) -> None:
        # A stack, since pages nest deeper than Python recurses.
        stack: list[Step] = [*reversed(nodes)]
        while stack:
            step = stack.pop()
            if isinstance(step, str):
                if step:
                    self._runs.append(Run(step, self._mark, self._link))
            elif isinstance(step, Box):
                opener = self._open_block if step.tag in BLOCKS else self._open_inline
                stack.extend(reversed(opener(step)))
            else:
                step()

    def _open_inline(self, box: Box) -> list[Step]:
        if box.tag == "br":
            self._runs.append(BREAK)
        elif box.tag == "img":
            return [f" {alt} "] if (alt := box.attr("alt")) else []
        elif box.tag == "a" and (href := box.attr("href")):
            return self._in_style(box, self._mark, self._link_target(href))
        elif box.tag in _MARKS and self._mark != CODE:
            return self._in_style(box, _MARKS[box.tag], self._link)
        return [*box.children]

    def _in_style(self, box: Box, mark: str, link: str) -> list[Step]:
        outer = self._mark, self._link

        def restore() -> None:
            self._mark, self._link = outer

        self._mark, self._link = mark, link
        return [*box.children, restore]

    def _open_block(self, box: Box) -> list[Step]:
        if self._in_single_line:
            return [" ", *box.children, " "]
        self._end_paragraph()
        if box.tag in HEADINGS:
            self._write_heading(box)
        elif box.tag == "pre":
            self._write_code(box)
        elif box.tag == "table" and (rows := data_rows(box)):
            self._write_table(box, rows)
        elif box.tag in ("ul", "ol"):
            return self._open_list(box)
        elif box.tag in ("li", "blockquote") and len(self._indents) < _DEEPEST_INDENT:
            return self._open_indent(box)
        else:
            return [*box.children, self._end_paragraph]
        return []

    def _open_list(self, box: Box) -> list[Step]:
        def close() -> None:
            self._end_paragraph()
            self._numbers.pop()
            self._follows_item = self._follows_item and bool(self._indents)

        start = box.attr("start")[:6]
        first = int(start) if start.isdecimal() else 1
        self._numbers.append(count(first) if box.tag == "ol" else None)
        # Only a list that starts at 1 may follow its parent's text without a blank line.
        self._follows_item = self._follows_item and first == 1
        return [*box.children, close]

    def _open_indent(self, box: Box) -> list[Step]:
        def close() -> None:
            self._end_paragraph()
            self._indents.pop()

        if box.tag == "li":
            numbers = self._numbers[-1]
            marker = f"{next(numbers)}. " if numbers else "- "
            self._indents.append(_Indent(marker, " " * len(marker)))
        else:
            self._indents.append(_Indent("> ", "> "))
        return [*box.children, close]

    def _write_heading(self, box: Box) -> None:
        if text := self._line_of(box):
            # A closing run of `#` would be read as part of the marker.
            text = f"{text[:-1]}\\#" if text.rstrip("#")[-1:] in ("", " ") else text
            self._emit([f"{'#' * int(box.tag[1])} {text}"])

    def _write_code(self, box: Box) -> None:
        code = box.text().rstrip().lstrip("\r\n")
        if code:
            fence = fence_for(code, 3)
            self._emit([fence + _language(box), *code.splitlines(), fence])

    def _write_table(self, box: Box, rows: list[list[Box]]) -> None:
        for caption in box.boxes():
            if caption.tag == "caption":
                self._visit([caption])
        self._emit(table_lines(rows, lambda cell: self._line_of(cell, in_table=True)))

    def _line_of(self, box: Box, *, in_table: bool = False) -> str:
        self._in_single_line = True
        self._visit(box.children)
        self._in_single_line = False
        runs, self._runs = self._runs, []
        return single_line(runs, in_table=in_table)

    def _end_paragraph(self) -> None:
        runs, self._runs = self._runs, []
        if all(run.text.isspace() for run in runs):
            return
        for paragraph in "\n".join(paragraph_lines(runs)).split("\n\n"):
            if text := paragraph.strip():
                self._emit(text.replace("\n", "  \n").split("\n"))

    def _emit(self, lines: list[str]) -> None:
        starts_item = any(not i.started and i.first != i.rest for i in self._indents)
        if self._lines and not (starts_item and self._follows_item):
            self._lines.append("".join(i.rest for i in self._indents if i.started).rstrip())
        for line in lines:
            self._lines.append("".join(indent.take() for indent in self._indents) + line)
        self._follows_item = starts_item


def _language(pre: Box) -> str:
    """Highlighters name the language on the `pre`, on its `code` or on a wrapper."""
    for box in [*pre.boxes()[:2], *islice(pre.lineage(), 3)]:
        stated = box.attr("data-language") or box.attr("data-lang")
        match = _LANGUAGE.search(f"lang-{stated}" if stated else box.attr("class")[:300])
        if match:
            return "" if match[1] in _NO_LANGUAGE else match[1].lower()
    return ""
