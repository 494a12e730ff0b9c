"""Picks an article's paragraphs from among those of teasers, captions and comments."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element

from trawline.page.main_content.boxes import Box, Style
from trawline.page.main_content.headline import pieces
from trawline.page.main_content.labels import Label
from trawline.page.main_content.paragraphs import Paragraph, find_paragraphs
from trawline.page.main_content.shapes import SHORTEST_PROSE, label_of, prose_size, style_of

# The share of a paragraph's weight that goes to its container, and to the next ones up.
_CREDIT = (1.0, 0.6, 0.3)
_DESCRIBED_BONUS = 1.5
_OPENINGS_TRIED = 100
_SHORTEST_LEAD = 70
_SHORTEST_PART = 400
_FURTHEST_CLIMB = 7


@dataclass(frozen=True, slots=True)
class Article:
    """Both lists are in page order."""

    # Opening paragraphs that are set apart from the others.
    leads: list[Box]
    paragraphs: list[Box]


def find_article(
    page: Box, cards: set[Box], headline: Element | None, descriptions: list[str]
) -> Article | None:
    paragraphs = find_paragraphs(page, cards, headline)
    if not paragraphs:
        return None
    described = _described(paragraphs, descriptions)
    core = _best_container(paragraphs, described)
    scope = _scope(core, cards, headline)
    around, inside = set(core.lineage()), scope.intersection(core.walk())
    near = [paragraph for paragraph in paragraphs if paragraph.box in scope]
    if inside.isdisjoint(paragraph.box for paragraph in near):
        return None
    text = _whole_text(near, core, inside, _wrapper(core, headline))
    leads = [
        p.box
        for p in near[: near.index(text[0])]
        if not p.is_above_headline and _is_plain(p, around) and p.prose > _SHORTEST_LEAD
        if p.box in inside or p in described
    ]
    return Article(leads, [paragraph.box for paragraph in text])


def _described(paragraphs: list[Paragraph], descriptions: list[str]) -> set[Paragraph]:
    """A page's description is most often the opening of its text."""
    wanted = [found for text in set(descriptions[:3]) if len(found := pieces(text[:200])) > 30]
    return {
        paragraph
        for paragraph in (paragraphs[:_OPENINGS_TRIED] if wanted else ())
        if paragraph.prose > SHORTEST_PROSE and (own := pieces(paragraph.box.element.text))
        if any(len(own & opening) > 0.7 * min(len(own), len(opening)) for opening in wanted)
    }


def _best_container(paragraphs: list[Paragraph], described: set[Paragraph]) -> Box:
    scores: dict[Box, float] = defaultdict(float)
    for paragraph in paragraphs:
        weight = paragraph.weight * (_DESCRIBED_BONUS if paragraph in described else 1)
        for container, credit in zip(paragraph.place.containers, _CREDIT, strict=False):
            scores[container] += weight * credit
    return max(scores, key=scores.__getitem__)


def _scope(core: Box, cards: set[Box], headline: Element | None) -> set[Box]:
    """Where the rest of the text can be: in the same `article`, or under the same headline."""
    around_headline = set(headline.ancestors) if headline else set()
    lineage = list(islice(core.lineage(), _FURTHEST_CLIMB))
    ends = [box for box in lineage if box.tag == "article"]
    ends += (box for box in lineage if box.tag == "main" or box.element in around_headline)

    def is_foreign(box: Box) -> bool:
        return box not in lineage and (box in cards or label_of(box) is Label.COMMENTS)

    return set([*ends, lineage[-1]][0].walk(is_foreign))


def _wrapper(core: Box, headline: Element | None) -> Box:
    """Sites fold a text away after its opening paragraphs, which then stand one level up."""
    parent = core.parent
    if parent is None or headline is None or parent.element in headline.ancestors:
        return core
    return parent


def _whole_text(
    near: list[Paragraph], core: Box, inside: set[Box], wrapper: Box
) -> list[Paragraph]:
    """Adverts, pictures and sections split a text. Its parts are set alike, or are long."""
    own = [p for p in near if p.box in inside]
    usual, around = _usual_setting(own), set(core.lineage())
    is_telling = any(name for _, name in usual)
    alike = {p for p in near if _setting(p.box) == usual and (is_telling or p.box in inside)}
    plain = [
        p for p in near if _is_plain(p, around) or (is_telling and p in alike and p.prose > 50)
    ]
    parts: Counter[Box] = Counter()
    for paragraph in plain:
        parts[paragraph.place.containers[0]] += paragraph.prose
    half = sum(p.prose for p in plain if p.box in inside) / 2

    def belongs(paragraph: Paragraph) -> bool:
        container = paragraph.place.containers[0]
        if container is core or (container is wrapper and paragraph.box.tag == usual[0][0]):
            return paragraph in alike or prose_size(paragraph.box) > 0
        if paragraph.box in inside:
            return paragraph in alike or parts[container] > half
        least = SHORTEST_PROSE if paragraph in alike else max(half, _SHORTEST_PART)
        return parts[container] > least

    placed = [p for p in plain if own[-1].is_above_headline or not p.is_above_headline]
    return list(filter(belongs, placed)) or own


def _is_plain(paragraph: Paragraph, around_core: set[Box]) -> bool:
    return paragraph.place.aside is None or paragraph.place.aside in around_core


def _usual_setting(paragraphs: list[Paragraph]) -> tuple[Style, ...]:
    weights: dict[tuple[Style, ...], float] = defaultdict(float)
    for paragraph in paragraphs:
        weights[_setting(paragraph.box)] += paragraph.weight
    return max(weights, key=weights.__getitem__)


def _setting(paragraph: Box) -> tuple[Style, ...]:
    """Its style and its parent's, and the next one's too if those have no class."""
    styles = tuple(map(style_of, islice(paragraph.lineage(), 3)))
    return styles[:2] if any(name for _, name in styles[:2]) else styles
