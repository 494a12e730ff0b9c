"""A laid-out HTML tree as text, with the positions of its frame and its sections."""

from collections.abc import Iterable
from itertools import accumulate, islice, pairwise, repeat

from turbohtml import Document, Element, PlainText, Text

from trawline.page.characters import MAX_LINE, clean
from trawline.page.main_content.layout import Layout
from trawline.page.model import own_part
from trawline.page.readers.reading import Reading, SectionStart
from trawline.page.tags import BLOCKS, HEADINGS, UNKNOWN_BLOCKS, vocabulary

PLAIN = PlainText(layout="strict", bullet="")
# to_text() pads and numbers these, and loses nested tables.
_LAID_OUT = vocabulary("table thead tbody tfoot tr td th ol ul menu blockquote caption")
_AS_BLOCKS = _LAID_OUT | UNKNOWN_BLOCKS
_COMMON = BLOCKS | {"span"}
_MARK = "trawline-part"
_OWN, _FRAME = "own", "frame"
_HEADING_SPANS = {tag: [tag] for tag in HEADINGS}
_LEVELS = {tag: int(tag[1]) for tag in HEADINGS}
_MAX_SECTIONS = 20_000
_LONGEST_ANCHOR = 500
_FURTHEST_WRAPPER = 5
_HTML_SPACE = " \t\n\r\f"

_Span = tuple[int, int, str]


def read_text(reading: Reading, document: Document, layout: Layout) -> None:
    """Fill in the text, frame, sections and headings. Changes the document."""
    headings = [e for e in layout.own_elements(HEADINGS) if e.text.strip(_HTML_SPACE)]
    reading.text, spans = _text_and_spans(document, layout)
    reading.frame = _frame_ranges(reading.text, spans)
    text, frame = reading.text, reading.frame
    own = [
        (start, end, _LEVELS[tag], words)
        for start, end, tag in spans
        if tag in _LEVELS and (words := own_part(text, frame, start, end))
    ][:_MAX_SECTIONS]
    # The two lists differ only on odd markup, such as a heading inside `pre`.
    are_paired = len(own) == min(len(headings), _MAX_SECTIONS)
    anchors = map(anchor_of, headings) if are_paired else repeat("")
    reading.sections = [SectionStart(s, e, level, next(anchors)) for s, e, level, _ in own]
    reading.headings = [" ".join(words[:MAX_LINE].split()) for _, _, _, words in own]


def _text_and_spans(document: Document, layout: Layout) -> tuple[str, list[_Span]]:
    renamed = [(element, element.tag) for element in document.iter_elements(_AS_BLOCKS)]
    for element, _ in renamed:
        element.tag = "div"
    rules = _HEADING_SPANS | _mark(layout.areas, _OWN) | _mark(layout.frame, _FRAME)
    text, spans = document.to_annotated_text(rules, PLAIN)
    for element, tag in renamed:
        element.tag = tag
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
    return next(filter(None, map(_name_of, heading.iter_elements())), None)


def _name_around(heading: Element) -> str | None:
    """That of the element which the heading opens, or of an empty anchor just before it."""
    element, nearest = heading, None
    for _ in range(_FURTHEST_WRAPPER):
        for node in islice(element.previous_siblings, _FURTHEST_WRAPPER * 2):
            if isinstance(node, Element):
                if node.text.strip():
                    return nearest
                nearest = nearest or _name_of(node)
            elif isinstance(node, Text) and node.data.strip():
                return nearest
        parent = element.parent
        if not isinstance(parent, Element) or parent.tag == "body":
            break
        if name := parent.attr("id"):
            return name
        element = parent
    return nearest


def _name_of(element: Element) -> str | None:
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)
