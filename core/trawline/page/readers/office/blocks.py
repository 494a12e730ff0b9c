"""anydoc's blocks as HTML. All of a document's text is escaped here."""

import re
from collections.abc import Iterable
from html import escape

from anydoc import Block, Cell, CellSlot, Document, Inline, List, Table

from trawline.page.readers.office import marks
from trawline.page.readers.office.grid import MAX_TABLE_CELLS

_MARKED = re.compile(f"[{marks.SUP}-{marks.SUB_END}]")
_LIST_TYPES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def words_of(inlines: Iterable[Inline] | None) -> str:
    return "".join(
        " " if inline.kind == "line_break" else inline.text or words_of(inline.content)
        for inline in inlines or ()
    )


def heading(level: int, anchor: str, html: str) -> str:
    return f'<h{level} id="{escape(anchor)}">{html}</h{level}>'


class HtmlWriter:
    def __init__(self, document: Document) -> None:
        self._notes = document.notes
        self._note_numbers = {note.id: n for n, note in enumerate(self._notes, 1)}
        self._room_for_cells = MAX_TABLE_CELLS

    def blocks(self, blocks: Iterable[Block] | None) -> str:
        return "".join(map(self._block, blocks or ()))

    def notes(self) -> str:
        """Footnotes and endnotes, numbered as the text refers to them."""
        items = (
            f'<li id="note-{number}">{self._compact(note.blocks)}</li>'
            for number, note in enumerate(self._notes, 1)
        )
        return f"<hr><ol>{''.join(items)}</ol>" if self._notes else ""

    def inlines(self, inlines: Iterable[Inline] | None) -> str:
        html = "".join(map(self._inline, inlines or ()))
        return html.replace("</sup><sup>", "").replace("</sub><sub>", "")

    def _block(self, block: Block) -> str:
        match block.kind:
            case "heading":
                level = min(block.level or 1, 6)
                return f"<h{level}>{_anchor(block.anchor)}{self.inlines(block.content)}</h{level}>"
            case "list" if items := block.list:
                return self._list(items)
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f"<pre>{_MARKED.sub('', escape(block.text or ''))}</pre>"
            case "math":
                return _math(block.text or "", "block")
            case "rule":
                return "<hr>"
        return f"<p>{self.inlines(block.content)}</p>"

    def _compact(self, blocks: list[Block]) -> str:
        """A lone paragraph needs no tag."""
        if len(blocks) == 1 and blocks[0].kind == "paragraph":
            return self.inlines(blocks[0].content)
        return self.blocks(blocks)

    def _list(self, listed: List) -> str:
        items = []
        for item in listed.items:
            label = f"{escape(item.marker_label)} " if item.marker_label else ""
            items.append(f"<li>{label}{self._compact(item.blocks)}</li>")
        if listed.marker == "bullet" or any(item.marker_label for item in listed.items):
            return f"<ul>{''.join(items)}</ul>"
        kind = _LIST_TYPES.get(listed.marker, "1")
        return f'<ol start="{listed.start}" type="{kind}">{"".join(items)}</ol>'

    def _table(self, table: Table) -> str:
        grid, rows, header_rows = table.grid, [], max(table.header_rows, 1)
        if table.kind == "layout":
            cells = (slot.cell for row in grid for slot in row)
            return "".join(self.blocks(cell.blocks) for cell in cells if cell)
        if (size := sum(map(len, grid))) > self._room_for_cells:
            return _as_lines(grid)
        self._room_for_cells -= size
        for number, row in enumerate(grid):
            tag = "th" if number < header_rows else "td"
            rows.append("".join([self._cell(tag, cell) for slot in row if (cell := slot.cell)]))
        return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"

    def _cell(self, tag: str, cell: Cell) -> str:
        columns, rows = cell.col_span, cell.row_span
        spans = f' colspan="{columns}" rowspan="{rows}"' if columns + rows > 2 else ""
        return f"<{tag}{spans}>{self._compact(cell.blocks)}</{tag}>"

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "text":
                return _styled(inline)
            case "link":
                return self._link(inline)
            case "image":
                return f'<img alt="{escape(inline.alt)}">' if inline.alt else ""
            case "anchor":
                return _anchor(inline.anchor)
            case "note_ref" if number := self._note_numbers.get(inline.note_id or ""):
                return f'<a href="#note-{number}">[{number}]</a>'
            case "math":
                return _math(inline.text or "", "inline")
            case "checkbox":
                return "☑ " if inline.checked else "☐ "
        return "<br>" if inline.kind == "line_break" else ""

    def _link(self, link: Inline) -> str:
        """A relative link names a file on the author's disk, and is left out."""
        html, target = self.inlines(link.content), link.target
        if target is None or target.kind == "relative":
            return html
        href = f"#{target.value}" if target.kind == "anchor" else target.value
        return f'<a href="{escape(href)}">{html}</a>'


def _as_lines(grid: list[list[CellSlot]]) -> str:
    rows = ([cell_words(slot.cell) for slot in row] for row in grid)
    lines = (" | ".join(cells) for cells in rows if any(cells))
    return f"<pre>{marks.as_html(chr(10).join(lines))}</pre>"


def cell_words(cell: Cell | None) -> str:
    return " ".join([_block_words(block) for block in cell.blocks]) if cell else ""


def _block_words(block: Block) -> str:
    if listed := block.list:
        return " ".join(_block_words(inner) for item in listed.items for inner in item.blocks)
    if table := block.table:
        return " ".join(cell_words(slot.cell) for row in table.grid for slot in row)
    return block.text or words_of(block.content) or " ".join(map(_block_words, block.blocks or ()))


def _styled(text: Inline) -> str:
    html, style = marks.as_html(text.text or ""), text.style
    if style:
        tags = ("code", style.code), ("del", style.strike), ("i", style.italic), ("b", style.bold)
        for tag, applies in tags:
            if applies:
                html = f"<{tag}>{html}</{tag}>"
    return html


def _anchor(name: str | None) -> str:
    return f'<a id="{escape(name)}"></a>' if name else ""


def _math(tex: str, display: str) -> str:
    tex = escape(_MARKED.sub("", tex))
    source = f'<annotation encoding="application/x-tex">{tex}</annotation>'
    return f'<math display="{display}"><semantics><mrow></mrow>{source}</semantics></math>'
