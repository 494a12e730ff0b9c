"""A laid-out HTML tree as text, with the positions of its frame and its sections."""

from collections.abc import Iterable
from itertools import accumulate, pairwise, repeat

from turbohtml import Document, Element, Node, PlainText

from trawline.page.characters import MAX_LINE, clean
from trawline.page.main_content.layout import Layout
from trawline.page.model import own_part
from trawline.page.readers.reading import Reading, SectionStart
from trawline.page.tags import BLOCKS, HEADINGS, UNKNOWN_BLOCKS, vocabulary

PLAIN = PlainText(layout="strict", bullet="")
# to_text() pads and numbers these, and loses nested tables.
_LAID_OUT = vocabulary("table thead tbody tfoot tr td th ol ul menu blockquote caption")
AS_BLOCKS = _LAID_OUT | UNKNOWN_BLOCKS
_VISITED = AS_BLOCKS | HEADINGS
_NAMED = "[id], a[name]"
_COMMON = BLOCKS | {"span"}
_MARK = "trawline-part"
_OWN, _FRAME = "own", "frame"
_HEADING_SPANS = {tag: [tag] for tag in HEADINGS}
_LEVELS = {tag: int(tag[1]) for tag in HEADINGS}
_MAX_SECTIONS = 20_000
_LONGEST_ANCHOR = 500
_WRAPPERS_TRIED, _SIBLINGS_TRIED = range(5), range(10)
_HTML_SPACE = " \t\n\r\f"

_Span = tuple[int, int, str]


def read_text(reading: Reading, document: Document, layout: Layout) -> None:
    """Fill in the text, frame, sections and headings. Leaves `AS_BLOCKS` renamed to `div`."""
    headings = []
    for element in document.iter_elements(_VISITED):
        if element.tag in HEADINGS:
            headings.append(element)
        else:
            element.tag = "div"
    reading.text, spans = _text_and_spans(document, layout)
    reading.frame = _frame_ranges(reading.text, [s for s in spans if s[2] not in _LEVELS])
    if not document.select_one(_NAMED):
        headings.clear()  # None has an anchor to look for.
    _add_sections(reading, [span for span in spans if span[2] in _LEVELS], headings)


def _add_sections(reading: Reading, spans: list[_Span], headings: list[Element]) -> None:
    text, frame = reading.text, reading.frame
    for (start, end, tag), heading in zip(spans, _paired(headings, len(spans)), strict=True):
        if words := own_part(text, frame, start, end):
            anchor = "" if heading is None else anchor_of(heading)
            reading.sections.append(SectionStart(start, end, _LEVELS[tag], anchor))
            reading.headings.append(" ".join(words[:MAX_LINE].split()))
            if len(reading.sections) == _MAX_SECTIONS:
                return


def _paired(headings: list[Element], spans: int) -> Iterable[Element | None]:
    """The heading of each span. One that is empty has no span."""
    if len(headings) != spans:
        headings = [heading for heading in headings if heading.text.strip(_HTML_SPACE)]
    # They still differ on odd markup, such as a heading inside `pre`.
    return headings if len(headings) == spans else repeat(None, spans)


def _text_and_spans(document: Document, layout: Layout) -> tuple[str, list[_Span]]:
    rules = _HEADING_SPANS | _mark(layout.areas, _OWN) | _mark(layout.frame, _FRAME)
    text, spans = document.to_annotated_text(rules, PLAIN)
    spans.sort()
    cleaned = clean(text)
    return (cleaned, spans) if len(cleaned) == len(text) else _clean_in_pieces(text, spans)


def _mark(elements: Iterable[Element], label: str) -> dict[str, list[str]]:
    """The rules that give these elements spans. One that names its tag is far quicker."""
    tags = set()
    for element in elements:
        element.attrs[_MARK] = label
        tags.add(element.tag)
    return {f"{tag}#{_MARK}={label}": [label] for tag in (tags if tags <= _COMMON else [""])}


def _clean_in_pieces(text: str, spans: list[_Span]) -> tuple[str, list[_Span]]:
    """Cleaning changed the length, so every position moves."""
    cuts = sorted({0, len(text), *(position for span in spans for position in span[:2])})
    pieces = [clean(text[start:end]) for start, end in pairwise(cuts)]
    moved = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    return "".join(pieces), [(moved[start], moved[end], label) for start, end, label in spans]


def _frame_ranges(text: str, spans: list[_Span]) -> list[int]:
    """The marked frame and all that is outside the own areas, merged."""
    edges = [0, *(at for start, end, label in spans if label == _OWN for at in (start, end))]
    outside = zip(edges[::2], [*edges[1::2], len(text)], strict=True)
    marked = [(start, end) for start, end, label in spans if label == _FRAME]
    ranges: list[int] = []
    for start, end in sorted([*outside, *marked]):
        if ranges and start <= ranges[-1]:
            ranges[-1] = max(ranges[-1], end)
        elif start < end:
            ranges += (start, end)
    return ranges


def anchor_of(heading: Element) -> str:
    name = heading.attr("id") or _name_inside(heading) or _name_around(heading)
    return f"#{name}" if name and len(name) <= _LONGEST_ANCHOR else ""


def _name_inside(heading: Element) -> str | None:
    for element in heading.iter_elements():
        if name := _name_of(element):
            return name
    return None


def _name_around(heading: Element) -> str | None:
    """That of the element which the heading opens, or of an empty anchor just before it."""
    element, nearest = heading, None
    for _ in _WRAPPERS_TRIED:
        node: Node = element
        for _ in _SIBLINGS_TRIED:
            if (before := node.previous_sibling) is None:
                break
            if (node := before).text.strip():
                return nearest
            if not nearest and type(node) is Element:
                nearest = _name_of(node)
        parent = element.parent
        if type(parent) is not Element:
            break
        if name := parent.attr("id"):
            return nearest if parent.tag == "body" else name
        element = parent
    return nearest


def _name_of(element: Element) -> str | None:
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)
