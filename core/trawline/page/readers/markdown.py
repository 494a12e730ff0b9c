"""Markdown, read as the HTML that it renders to."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from turbohtml import Document, Element, Text

from trawline.page.characters import decode_text
from trawline.page.markdown.bare_tex import tex_at
from trawline.page.readers.html import parse_text
from trawline.page.tags import HEADINGS


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A footnote of one word looks like a link's definition, and would be lost."""
    is_note = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    return not is_note and reference(state, start, end, silent)


def _formula(state: StateInline, silent: bool) -> bool:
    """Its backslashes and asterisks are not Markdown's."""
    tex = tex_at(state.src, state.pos) if state.src[state.pos] == "$" else ""
    if not tex or "`" in tex or state.pos + len(tex) > state.posMax:
        return False
    if not silent:
        state.pending += tex
    state.pos += len(tex)
    return True


_RENDERER = MarkdownIt().enable(["table", "strikethrough"])
_RENDERER.block.ruler.at("reference", _reference)
_RENDERER.inline.ruler.before("escape", "formula", _formula)
# The renderer can take 300 bytes of memory for each character, so long files go in pieces.
_LONGEST_PIECE = 250_000
_DEFINITION = re.compile(r"^\[[^\]\n]{1,200}\]: \S+$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:.*\n){0,100}?---\n")
_TITLE = re.compile(r"^title: *(.+)", re.MULTILINE)
_QUOTES = "\"' "
_NOT_IN_ANCHOR = re.compile(r"[^\w\- ]")


def parse(body: bytes, content_type: str) -> Document:
    text = decode_text(body, content_type).replace("\r\n", "\n")
    text = _FRONT_MATTER.sub(_title_of, text, count=1)
    references: dict[str, object] = {}
    if len(text) > _LONGEST_PIECE:  # A link may be defined in a later piece.
        _RENDERER.parse("\n".join(_DEFINITION.findall(text))[:_LONGEST_PIECE], references)
    document = parse_text("".join(_RENDERER.render(piece, references) for piece in _pieces(text)))
    add_anchors(document)
    _add_checkboxes(document)
    return document


def _title_of(front_matter: re.Match[str]) -> str:
    title = _TITLE.search(front_matter[0])
    return f"<title>{escape(title[1].strip(_QUOTES))}</title>\n\n" if title else ""


def _add_checkboxes(document: Document) -> None:
    for item in document.select("li, li > p:first-child"):
        words = next(iter(item), None)
        if isinstance(words, Text) and words.data[:4].lower() in ("[ ] ", "[x] "):
            state = {} if words.data[1] == " " else {"checked": ""}
            words.data = words.data[3:]
            item.insert(0, Element("input", {"type": "checkbox", **state}))


def _pieces(text: str) -> Iterator[str]:
    """Cut between paragraphs and outside code, where there is such a place."""
    start = 0
    while len(text) - start > _LONGEST_PIECE:
        limit = start + _LONGEST_PIECE
        end = max(text.rfind("\n\n", start, limit), 0) or text.rfind("\n", start, limit)
        if text.count("\n```", start, end) % 2:
            end = text.rfind("\n```", start, end)
        end = end if end > start else limit
        yield text[start:end]
        start = end
    yield text[start:]


def add_anchors(document: Document) -> None:
    """Name each heading as GitHub does, which is what links to Markdown files expect."""
    used: Counter[str] = Counter()
    for heading in document.iter_elements(HEADINGS):
        name = _NOT_IN_ANCHOR.sub("", heading.text.strip().lower()).replace(" ", "-")
        if name and not heading.attr("id"):
            heading.attrs["id"] = f"{name}-{used[name]}" if used[name] else name
            used[name] += 1
