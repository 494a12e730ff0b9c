"""Finds an article's headline, by its agreement with the document's titles."""

import re

from turbohtml import Document, Element

from trawline.page.main_content.columns import links_home
from trawline.page.main_content.declared import meta_values
from trawline.page.main_content.layout import title_of

_WORD = re.compile(r"\w+")
_HEADINGS_TRIED = 200
_LONGEST_HEADLINE = 300
_LEAST_AGREEMENT = 0.5
_H1_BONUS = 0.3
_OWN_CONTENT_BONUS = 0.1


def find_headline(document: Document, frame: set[Element]) -> Element | None:
    titles = [title_of(document), *meta_values(document, "og:title", "twitter:title")[:3]]
    wanted = list(filter(None, map(pieces, titles)))
    site = list(map(pieces, meta_values(document, "og:site_name")[:1]))
    scores: dict[Element, float] = {}
    for heading in document.select("h1, h2, h3")[:_HEADINGS_TRIED]:
        own = pieces(heading.text)
        if (
            not 0 < len(own) < _LONGEST_HEADLINE
            or own in site
            or links_home(heading.closest("a") or heading)
        ):
            continue
        agreement = max((2 * len(own & t) / (len(own) + len(t)) for t in wanted), default=0.0)
        score = agreement * (agreement >= _LEAST_AGREEMENT) + _H1_BONUS * (heading.tag == "h1")
        if score:
            scores[heading] = score + _OWN_CONTENT_BONUS * frame.isdisjoint(heading.ancestors)
    return max(scores, key=scores.__getitem__, default=None)


def pieces(text: str) -> set[str]:
    """Runs of letters, which compare texts in scripts with and without spaces alike."""
    letters = "".join(_WORD.findall(text[:1000].lower()))
    return {letters[start : start + 5] for start in range(max(len(letters) - 4, bool(letters)))}
