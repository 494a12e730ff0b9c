"""On a page with no `main`, finds the site's header and unnamed menus from where its title is."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

from turbohtml import Element

from trawline.page.characters import line
from trawline.page.main_content.labels import Claim, claim_of_names
from trawline.page.main_content.sizes import holds_at_least, is_mostly_links, link_size, size
from trawline.page.tags import BLOCKS, HEADINGS

_HEADINGS_TRIED = 50
_NEIGHBOURS = 12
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
    found.update(menu for menu in _link_blocks(before - known) if _is_small(menu, body))
    return found.union(_menus_after(spine, body, known))


def names_the_page(heading: Element, title: str) -> bool:
    """Whether the document's title begins with it. A linked one is the site's logo."""
    words = line(heading.text)
    return bool(words) and title.startswith(words) and not _is_linked(heading)


def _is_linked(heading: Element) -> bool:
    return bool(heading.closest("a")) or is_mostly_links(heading)


def _may_be_the_sites(header: Element, body: Element) -> bool:
    if header.tag not in BLOCKS or header.tag in HEADINGS or header.closest("article, section"):
        return False
    whole = size(header)
    return whole < _SHORT_TEXT or whole - link_size(header) < size(body) / 2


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
        elif heading.tag == "h1":
            return heading
        elif not clear:
            clear.append(heading)
    if clear and (not in_headers or line(clear[0].text) in title):
        return clear[0]
    own = (heading for heading, header in in_headers if _is_the_pages(heading, header, title))
    return next(own, clear[0] if clear else None)


def _is_the_pages(heading: Element, header: Element, title: str) -> bool:
    words = line(heading.text)
    if _is_unique(header):
        return words == title and not _is_linked(heading)
    if words in title:
        return names_the_page(heading, title)
    return heading.tag == "h1" and not _is_linked(heading)


def _is_small(block: Element, body: Element) -> bool:
    return holds_at_least(body, 3 * size(block) + 1)


def _menus_after(spine: list[Element], body: Element, known: set[Element]) -> Iterator[Element]:
    """Small blocks of links after an outer element that holds the title and most of the text."""
    for step in reversed(spine[1:]):
        siblings = islice(step.next_siblings, _NEIGHBOURS)
        after = [node for node in siblings if isinstance(node, Element) and node not in known]
        if after and not holds_at_least(step, _SHORT_TEXT):
            return
        if (menus := _link_blocks(after)) and (held := size(step)) > size(body) / 2:
            yield from (menu for menu in menus if size(menu) < held / 2)


def _link_blocks(elements: Iterable[Element]) -> list[Element]:
    """Those that hold mostly links, or only linked images."""
    return [
        element
        for element in elements
        if element.tag in BLOCKS
        and element.select_one("a[href]")
        and (not element.text.strip() or is_mostly_links(element))
    ]
