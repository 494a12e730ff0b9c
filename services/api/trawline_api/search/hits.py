"""Shows a page as a hit: the section that matches best, with snippets from there."""

from bisect import bisect_right
from itertools import islice

from trawline.page.model import sections
from trawline.v1.api_pb2 import Hit, Snippet
from trawline.v1.page_pb2 import Content
from trawline_api.search.marks import Finder, Found, Text, blank_frame, joined, section_spans
from trawline_api.search.ranked import Ranked
from trawline_api.search.snippets import best_passages, opening, snippets_of

# Most pages match early, and marking the whole of a huge one would be most of a search's time.
_HEAD = 200_000


def hit_of(ranked: Ranked, collection: str, finder: Finder, is_exact: bool) -> Hit:
    document, content = ranked.document, ranked.content
    hit = Hit(url=document.url, title=content.title, collection=collection, score=ranked.score)
    hit.language, hit.media_type = document.language, document.media_type
    hit.similar_urls.extend(ranked.similar)
    for start, end in joined(finder.find(Text(content.title, document.language))):
        hit.title_ranges.add(start=start, end=end)
    page, number = _Page(content, document.language, finder), ranked.section
    if number is None or number >= len(page.spans):
        number, snippets = page.best_place()
        if number is not None and not is_exact:
            snippets = page.snippets_in(number)
    else:
        snippets = page.snippets_in(number)
    hit.snippets.extend(snippets)
    hit.section.url = document.url
    for section in islice(sections(content), number, number + 1) if number is not None else ():
        hit.section.url += section.anchor
        hit.section.headings.extend(section.headings)
    return hit


class _Page:
    def __init__(self, content: Content, language: str, finder: Finder) -> None:
        self._language, self._finder = language, finder
        self._text, self._frame = content.text, content.frame[:]
        self._description = content.description
        self._own = blank_frame(self._text, self._frame)
        self.spans = section_spans(content, self._text)

    def snippets_in(self, section: int) -> list[Snippet]:
        """From under its heading, unless only the heading matches."""
        start, heading_end, end = self.spans[section]
        text = self._own[heading_end:end]
        if not text.strip():
            text = self._own[start:end]
        found = self._find(text)
        return snippets_of(text, found, best_passages(found)) or opening(text)

    def best_place(self) -> tuple[int | None, list[Snippet]]:
        """The section of the best passage. A page that matches only in its frame has none."""
        found = self._find(self._text)
        own = [
            part._replace(marks=[m for m in part.marks if self._is_own(m[0], m[1])])
            for part in found
        ]
        if passages := best_passages(own):
            number = bisect_right([span.start for span in self.spans], passages[0][0][0]) - 1
            return number if number >= 0 else None, snippets_of(self._own, own, passages)
        if passages := best_passages(found):
            return None, snippets_of(self._text, found, passages)
        # The description is not searched, so a match in it would go unmarked.
        has_no_match = self._description and not joined(self._find(self._description))
        return None, opening(self._description if has_no_match else self._own) or opening(
            self._text
        )

    def _is_own(self, start: int, end: int) -> bool:
        edges = bisect_right(self._frame, start)
        return edges % 2 == 0 and edges == bisect_right(self._frame, end - 1)

    def _find(self, text: str) -> list[Found]:
        if (cut := text.find("\n", _HEAD)) > 0:
            found = self._finder.find(Text(text[:cut], self._language))
            if any(part.marks for part in found):
                return [part._replace(is_cut_short=True) for part in found]
        return self._finder.find(Text(text, self._language))
