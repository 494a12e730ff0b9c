"""Shows one of each set of near-copies."""

from trawline_api.copies.grouping import Candidate, group_candidates
from trawline_api.copies.preference import in_order_of_preference
from trawline_api.copies.versions import versions_in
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
    return max(pages, key=lambda page: page.ranked.parts_found)
