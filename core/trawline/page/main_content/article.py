"""Find an article's text among the teasers, captions and comments around it."""

from collections import defaultdict
from itertools import islice, pairwise, takewhile

from trawline.page.main_content.labels import Label, claim_of
from trawline.page.main_content.tree import Box, code_boxes, prune
from trawline.page.tags import BLOCKS, HEADINGS, vocabulary

# How far prose is believed inside a labelled element. Never zero: labels are often wrong.
_TRUST = {
    None: 1.0,
    Label.HEADER: 0.5,
    Label.SIDEBAR: 0.5,
    Label.PROMOTION: 0.4,
    Label.EXTRA: 0.4,
    Label.NAVIGATION: 0.3,
    Label.CONTROL: 0.3,
    Label.FOOTER: 0.2,
    Label.COMMENTS: 0.1,
    Label.NOTICE: 0.05,
}
# The share of a paragraph's weight that goes to its container, and to the next ones up.
_CREDIT = (1.0, 0.6, 0.3)
_PARTS_OF_TEXT = vocabulary("p li ul ol dl dt dd pre blockquote tr tbody thead")
_SHORTEST_PROSE = 30
_SHORTEST_PART = 80
_FURTHEST_CLIMB = 6


def find_body(root: Box) -> Box | None:
    """The element that holds the page's longest run of prose, if there is any."""
    scores = _container_scores(root)
    if not scores:
        return None
    return _widen(max(scores, key=scores.__getitem__))


def cut_out_article(page: Box, body: Box) -> Box:
    """The headline, and the body without whatever is not its text."""
    headline = _headline(page, body)
    code = code_boxes(body)
    prune(body, lambda box: box not in code and _is_aside(box))
    half = body.size / 2
    prune(body, lambda box: box.size < half and box not in code and _is_link_list(box))
    _drop_trailing_headings(body)
    if headline is None or any(box.tag == "h1" and box.size for box in body.walk()):
        return body
    return Box("div", page.element, None, [headline, body])


def drop_comments(page: Box) -> None:
    """Unless they are most of the page, as in a forum."""
    comments = {box for box in page.walk() if box.tag in BLOCKS and _label(box) is Label.COMMENTS}
    rest = sum(box.own_size for box in page.walk(comments.__contains__) if box.tag in BLOCKS)
    if comments and rest > page.size / 2:
        prune(page, comments.__contains__)


def prose_size(box: Box) -> int:
    """How much of the block's own text reads as sentences."""
    if box.own_size <= _SHORTEST_PROSE or box.tag not in BLOCKS or box.tag in HEADINGS:
        return 0
    return max(0, box.own_size - 2 * box.own_link_size - _SHORTEST_PROSE)


def _container_scores(root: Box) -> dict[Box, float]:
    scores: dict[Box, float] = defaultdict(float)
    stack: list[tuple[Box, float, tuple[Box, ...]]] = [(root, 1.0, ())]
    while stack:
        box, trust, containers = stack.pop()
        own_trust = 1.0 if box is root else _trust_in(box)
        trust *= own_trust
        if box is root or own_trust < 1:
            # The prose of a notice or a comment does not speak for the elements around it.
            containers = (box,)
        elif _is_container(box):
            containers = (box, *containers[: len(_CREDIT) - 1])
        if weight := prose_size(box) * trust:
            for container, credit in zip(containers, _CREDIT, strict=False):
                scores[container] += weight * credit
        for child in box.boxes():
            if child.size > _SHORTEST_PROSE and child.tag != "a":
                stack.append((child, trust, containers))
    return scores


def _is_container(box: Box) -> bool:
    """Whether the box groups paragraphs, as opposed to being one or wrapping one element."""
    if box.tag in _PARTS_OF_TEXT:
        return False
    if box.tag in ("article", "main"):
        return True
    children = box.boxes()
    if box.own_size == box.size:
        return any(child.tag == "br" for child in children)
    return all(child.size < box.size for child in children)


def _label(box: Box) -> Label | None:
    claim = claim_of(box.element)
    return claim.label if claim else None


def _trust_in(box: Box) -> float:
    if "articleBody" in box.attr("itemprop"):
        return 2.0
    return _TRUST[_label(box)]


def _widen(body: Box) -> Box:
    """Climb to take in the other parts of a text that adverts or sections have split."""
    kind = _kind(body)
    held = sum(map(prose_size, body.walk(_is_aside)))
    for inner, outer in islice(pairwise(body.lineage()), _FURTHEST_CLIMB):
        if inner.tag in ("article", "main") or _is_aside(inner):
            break
        others = _beside(inner, outer)
        prose = sum(map(prose_size, others))
        links = sum(box.own_link_size for box in others if box.tag in BLOCKS)
        has_twin = kind and any(_kind(box) == kind and box.size > _SHORTEST_PART for box in others)
        if prose > 2 * links and (has_twin or prose > held / 2):
            body = outer
            held += prose
    return body


def _kind(box: Box) -> str:
    classes = box.attr("class")
    return classes and f"{box.tag} {classes}"


def _beside(inner: Box, outer: Box) -> list[Box]:
    return list(outer.walk(lambda box: box is inner or _is_aside(box)))


def _headline(page: Box, body: Box) -> Box | None:
    """A copy of the `h1` nearest above the text. A short linked one is the site's logo."""
    above = takewhile(lambda box: box is not body, page.walk())
    nearest = [box for box in above if box.tag == "h1"][-1:]
    for box in [*islice((box for box in body.walk() if box.tag == "h1"), 1), *nearest]:
        if box.size and (box.link_density < 0.5 or box.size > _SHORTEST_PROSE):
            return Box("h1", box.element, None, [box.text()])
    return None


def _is_aside(box: Box) -> bool:
    if box.tag == "figure":
        return not _wraps_content(box)
    if box.tag == "img":
        return True
    if box.tag not in BLOCKS and box.parent and box.parent.own_size > box.size + _SHORTEST_PROSE:
        # Words within a sentence stay, even when marked up as a date or an author.
        return _label(box) in (Label.CONTROL, Label.NOTICE)
    label = _label(box)
    return label is not None and not (
        label in (Label.EXTRA, Label.PROMOTION) and _wraps_content(box)
    )


def _wraps_content(box: Box) -> bool:
    """Whether the box is mostly a quotation, a table or code, as an embedded post is."""
    inner = box
    for _ in range(4):
        inner = max(inner.boxes(), key=lambda child: child.size, default=box)
        if inner.tag in ("blockquote", "table", "pre"):
            return inner.size > box.size / 3
    return False


def _is_link_list(box: Box) -> bool:
    if box.tag not in BLOCKS or box.tag in ("td", "th", "tr", "tbody", "thead", "pre", "li"):
        return False
    if box.parent and box.parent.tag in ("li", "td", "blockquote"):
        return False
    return box.link_density > (0.75 if box.tag == "p" else 0.6)


def _drop_trailing_headings(body: Box) -> None:
    """A heading with no text after it introduced something that has been removed."""
    for box in reversed(list(body.walk())):
        if box.tag in HEADINGS:
            box.children = []
        elif box.tag in BLOCKS and box.own_size:
            return
