"""On a page with no `main`, finds the site's header and unnamed menus from where its title is."""

from itertools import islice
from typing import cast

from turbohtml import Element

from trawline.page.characters import line
from trawline.page.main_content.columns import frame_beside, is_link_block, links_home
from trawline.page.main_content.labels import Claim, claim_of_names
from trawline.page.main_content.sizes import holds_at_least, is_mostly_links, link_size, size
from trawline.page.tags import BLOCKS, HEADINGS

_HEADINGS_TRIED = 50
_SHORT_TEXT = 300


def frame_around_title(
    body: Element, title: str, frame: set[Element], headers: dict[Element, Claim]
) -> set[Element]:
    """`frame` is what has been found so far, and `headers` are yet to be judged."""
    headers = {e: claim for e, claim in headers.items() if _may_be_the_sites(e, body)}
    heading = _title_heading(body, title, frame, headers)
    if heading is None:
        return {header for header, claim in headers.items() if claim.is_exact}
    spine = cast("list[Element]", [heading, *heading.ancestors])
    del spine[spine.index(body) :]
    before = {e for step in spine for e in step.previous_siblings if isinstance(e, Element)}
    found = {
        header
        for header, claim in headers.items()
        if header not in spine and _is_the_sites(header, claim, before)
    }
    known = frame | found
    found.update(e for e in before - known if is_link_block(e) and _is_small(e, body))
    return found.union(frame_beside(spine, body, title, known))


def names_the_page(heading: Element, title: str) -> bool:
    """Whether the document's title begins with it. A linked one is the site's logo."""
    words = line(heading.text)
    return bool(words) and title.startswith(words) and not _is_linked(heading)


def _is_linked(heading: Element) -> bool:
    return bool(heading.closest("a")) or is_mostly_links(heading)


def _may_be_the_sites(header: Element, body: Element) -> bool:
    if header.tag not in BLOCKS or header.tag in HEADINGS or header.closest("article, section"):
        return False
    if (whole := size(header)) < _SHORT_TEXT:
        return True
    prose = whole - link_size(header)
    # The first test spares measuring the whole of a long page.
    return holds_at_least(body, 5 * prose + 1) or prose < size(body) / 2


def _is_the_sites(header: Element, claim: Claim, before_title: set[Element]) -> bool:
    if header in before_title or not before_title.isdisjoint(header.ancestors):
        return claim.is_exact or link_size(header) > 0
    return _is_unique(header)


def _is_unique(header: Element) -> bool:
    """Cards and tables have headers too, but not with this role or an id such as `hd`."""
    by_id = claim_of_names(header.attr("id") or "")
    return header.attr("role") == "banner" or bool(by_id and by_id.is_exact)


def _title_heading(
    body: Element, title: str, frame: set[Element], headers: dict[Element, Claim]
) -> Element | None:
    """The first `h1` clear of headers, else a header's that is the page's, else any heading."""
    clear: list[Element] = []
    in_headers: list[tuple[Element, Element]] = []
    # Of headings after the first clear one, only an `h1` can still be the title.
    has_h1 = body.select_one("h1")
    for heading in islice(body.iter_elements(HEADINGS), _HEADINGS_TRIED):
        if clear and not has_h1:
            break
        lineage = cast("list[Element]", [heading, *heading.ancestors])
        if not frame.isdisjoint(lineage) or not heading.text.strip():
            continue
        header = next(filter(headers.__contains__, lineage), None)
        if header:
            in_headers.append((heading, header))
        elif _is_site_name(heading, body, title):
            continue
        elif heading.tag == "h1":
            return heading
        elif not clear:
            clear.append(heading)
    if clear and (not in_headers or line(clear[0].text) in title):
        return clear[0]
    own = (heading for heading, header in in_headers if _is_the_pages(heading, header, title))
    return next(own, clear[0] if clear else None)


def _is_site_name(heading: Element, body: Element, title: str) -> bool:
    """Whether it links to the home page, or ends a title that another heading begins."""
    if heading.tag != "h1":
        return False
    words = line(heading.text)
    if not title.endswith(words) or title.startswith(words):
        return links_home(heading.closest("a") or heading)
    headings = islice(body.iter_elements(HEADINGS), _HEADINGS_TRIED)
    return any(names_the_page(other, title) for other in headings)


def _is_the_pages(heading: Element, header: Element, title: str) -> bool:
    words = line(heading.text)
    if _is_unique(header):
        return bool(title) and words.startswith(title) and not _is_linked(heading)
    if words in title:
        return names_the_page(heading, title)
    return heading.tag == "h1" and not _is_linked(heading)


def _is_small(block: Element, body: Element) -> bool:
    return holds_at_least(body, 3 * size(block) + 1)
