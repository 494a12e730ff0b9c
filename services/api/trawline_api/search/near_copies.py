"""Shows one of each set of near-copies."""

from collections.abc import Iterable

from trawline.search.analysis import terms_of
from trawline_api.copies.grouping import Candidate, group_candidates
from trawline_api.copies.preference import in_order_of_preference
from trawline_api.copies.versions import versions_in
from trawline_api.search.forms import is_stop_word, stems
from trawline_api.search.ranked import Ranked


def group_near_copies(text: str, ranked: list[Ranked]) -> list[Ranked]:
    """`text` is the corrected query. Both lists are best first, and a group has its best score."""
    places = {id(hit): place for place, hit in enumerate(ranked)}
    groups = group_candidates(list(map(Candidate, ranked)))
    groups.sort(key=lambda group: min(places[id(page.ranked)] for page in group))
    return [_one_hit(text, group) if group[1:] else group[0].ranked for group in groups]


def _one_hit(text: str, group: list[Candidate]) -> Ranked:
    by_url = {page.document.url: page for page in group}
    declared = {url: page.document.language for url, page in by_url.items()}
    canonical = {page.document.canonical for page in group}
    urls = in_order_of_preference(declared, canonical, lambda: group[0].text)
    shown = _best_for(text, [by_url[url] for url in urls])
    urls.remove(shown.document.url)
    shown.ranked.score, shown.ranked.similar = max(page.ranked.score for page in group), urls
    return shown.ranked


def _best_for(text: str, pages: list[Candidate]) -> Candidate:
    """The first that is of the version asked for, and has as many of the words as any."""
    asked = versions_in(text)
    pages = [p for p in pages if any(v.covers(p.address.version()) for v in asked)] or pages
    found = _words_that_differ(text, pages)
    return pages[found.index(max(found))]


def _words_that_differ(query: str, pages: list[Candidate]) -> list[int]:
    """For each page, how many of the query's words it has that are not in the lines all share."""
    lines = {text: set(text.splitlines()) for text in {page.text for page in pages}}
    shared = set.intersection(*lines.values())
    language = pages[0].document.language
    words = _stems((w for w in terms_of(query) if not is_stop_word(w, language)), language)
    found = {text: words & _stems(own - shared, language) for text, own in lines.items()}
    # The shared lines are most of the text, so they are only read if they can decide.
    everywhere = _stems(shared, language) if any(found.values()) else set()
    return [len(found[page.text] - everywhere) for page in pages]


def _stems(lines: Iterable[str], language: str) -> set[str]:
    return set(stems(list(set(terms_of("\n".join(lines)))), language))
