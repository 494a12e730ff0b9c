"""What a page's Markdown shows besides its words, for the content hash to cover.

Making the Markdown would cost a crawl too much. This is the native writer's view of the tree as it
is, with the tags, classes and attributes that `trawline.page.markdown` reshapes it by.
"""

import re
from functools import lru_cache
from itertools import count
from typing import cast

import orjson
from turbohtml import Document, Element, Markdown, XPath

from trawline.page.links import Resolver
from trawline.page.main_content.declared import Kind, kind_of
from trawline.page.main_content.labels import Label, claim_of
from trawline.page.main_content.layout import Layout
from trawline.page.markdown.boxes import as_quote, step_for
from trawline.page.markdown.cells import icons_in
from trawline.page.markdown.draft import leave_out_frame
from trawline.page.markdown.languages import language_of
from trawline.page.tags import BLOCKS, UNKNOWN_BLOCKS

_OPTIONS = Markdown(images=Markdown.Images(mode="alt"))
# The writer shows none of these, so each takes a tag that it does show.
_SHOWN_AS = {"dl": "ul", "dt": "h6", "dd": "li", "summary": "h5", "label": "h4", "tt": "code"}
_SHOWN_AS |= {"samp": "code"} | dict.fromkeys(UNKNOWN_BLOCKS - {"label"}, "div")
_TELLING_TAGS = frozenset({*_SHOWN_AS, "th", "ol", "input", "details", "pre", "table"})
_TELLING_WORDS = re.compile(
    r"title|head(?:ing|er)|tab|\bsig\b|descname|classifier|viewcode|label|backrefs|(?:lower|upper)\w+",
    re.IGNORECASE,
)
_UNSHOWN = "[role]:is([role^=tab], [role=presentation]), a:is(code *)"
_CLASSES = XPath("descendant-or-self::*/@class")
_ADMONITION = as_quote.__name__


class OwnMarkup:
    """Make it before the document is laid out, while the tree's index still serves selectors."""

    def __init__(self, document: Document, resolver: Resolver, url: str) -> None:
        self._kind = kind_of(document)
        self._base = "" if resolver.base == url else resolver.base
        self._resolver = resolver
        self._with_parameters = document.select("a[href*='=']")

    def of(self, layout: Layout) -> str:
        """Changes the document."""
        is_narrowed = self._kind is not Kind.OTHER and not layout.is_chosen
        for link in self._with_parameters:
            # A session or tracking parameter differs on each visit, and resolving drops it.
            address, _, fragment = (link.attr("href") or "").partition("#")
            if "=" in address:
                link.attrs["href"] = f"{self._resolver.resolve(address) or address}#{fragment}"
        leave_out_frame(layout)
        parts = [self._base, f"{self._kind}{_shape_of(layout.areas)}" if is_narrowed else ""]
        for area in layout.areas:
            parts += (*_hints_in(area), area.to_markdown(_OPTIONS))
        return "\0".join(parts)


def _hints_in(area: Element) -> list[str]:
    classes = cast("list[str]", _CLASSES(area))
    hints = list(filter(None, map(_meaning_of, classes)))
    if _ADMONITION in hints:  # The writer does not show where these start and end.
        boxes = area.iter_elements(("div", "aside", "details"))
        hints += [_ends(box) for box in boxes if _meaning_of(box.attr("class")) == _ADMONITION]
    hints += [f"{part.attr('role') or part.attr('href')}" for part in area.select(_UNSHOWN)]
    for element in list(area.iter_elements(_TELLING_TAGS, include_self=True)):
        hints.append(tag := element.tag)
        if tag in _SHOWN_AS:
            element.tag = _SHOWN_AS[tag]
        elif tag == "pre":
            hints.append(language_of(element))
        elif tag == "table":
            hints += [name for _, name in icons_in(element)]
        elif tag != "th":
            hints.append(str([element.attr(name) for name in ("type", "checked", "reversed")]))
    return hints


def _ends(element: Element) -> str:
    words = "".join(element.text.split())
    return words[:8] + words[-8:]


@lru_cache(maxsize=4096)
def _meaning_of(classes: str | None) -> str:
    if step := step_for(classes or ""):
        return step.__name__
    return " ".join(_TELLING_WORDS.findall(classes or ""))


def _shape_of(areas: list[Element]) -> str:
    """What narrowing an article goes by: how its blocks nest, which are alike, and their labels.

    Narrowing itself is too slow for a crawl, and class names differ with each build of a site.
    """
    found = (block for area in areas for block in area.iter_elements(BLOCKS, include_self=True))
    blocks = [block for block in found if any(block.stripped_strings)]
    looks = [(block.tag, block.attr("class")) for block in blocks]
    numbers: dict[object, int] = dict(zip(blocks, count(), strict=False))
    first_with: dict[object, int] = {}
    firsts = list(map(first_with.setdefault, looks, count()))
    parents = [numbers.get(block.parent) for block in blocks]
    shape = [[tag for tag, _ in looks], parents, firsts, _labels(blocks, firsts, areas)]
    return orjson.dumps(shape).decode()


def _labels(blocks: list[Element], firsts: list[int], areas: list[Element]) -> list[Label | None]:
    """Blocks that look alike have one label, but for those with an id or a role."""
    apart = {element for area in areas for element in (area, *area.select("[id], [role]"))}
    groups = [b if b in apart else first for b, first in zip(blocks, firsts, strict=True)]
    one_of = dict(zip(groups, blocks, strict=True))
    labels = {group: (claim := claim_of(b)) and claim.label for group, b in one_of.items()}
    return list(map(labels.get, groups))
