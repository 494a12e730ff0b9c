"""On a page with no `main`, finds the site's header and unnamed menus from where its title is."""

from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from trawline.page.characters import line
from trawline.page.main_content.labels import Claim, claim_of_names
from trawline.page.main_content.sizes import holds_at_least, is_mostly_links, link_size, size
from trawline.page.tags import BLOCKS, HEADINGS

_HEADINGS_TRIED = 50
_NEIGHBOURS = 12
_LONGEST_MENU = 6000
_SHORT_HEADER = 300


def frame_around_title(
    body: Element, title: str, frame: set[Element], headers: dict[Element, Claim]
) -> set[Element]:
    """`frame` is what has been found so far, and `headers` are yet to be judged."""
    headers = {e: claim for e, claim in headers.items() if _may_be_the_sites(e, body)}
    heading = _title_heading(body, title, frame, headers)
    if heading is None:
        return {header for header, claim in headers.items() if claim.is_exact}
    spine = [heading, *(e for e in heading.ancestors if isinstance(e, Element))][:-2]
    before = {e for step in spine for e in step.previous_siblings if isinstance(e, Element)}
    found = {
        header
        for header, claim in headers.items()
        if header not in spine and _is_the_sites(header, claim, before)
    }
    return found | set(_menus_beside(spine, body, frame | found))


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
    return whole < _SHORT_HEADER or whole - link_size(header) < size(body) / 2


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
    for heading in islice(body.iter_elements(HEADINGS), _HEADINGS_TRIED):
        lineage = [heading, *heading.ancestors]
        if not frame.isdisjoint(lineage) or not size(heading):
            continue
        header = next((e for e in lineage if isinstance(e, Element) and e in headers), None)
        if header:
            in_headers.append((heading, header))
        elif heading.tag == "h1":
            return heading
        elif not clear:
            clear.append(heading)
    if clear and line(clear[0].text) in title:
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


def _menus_beside(spine: list[Element], body: Element, frame: set[Element]) -> Iterator[Element]:
    """Small blocks of links before the title, or after the element that holds most of the text."""
    for step in spine:
        for block in _link_blocks(step.previous_siblings, frame):
            if size(block) < size(body) / 3:
                yield block
        # The title's nearest wrappers hold no text of their own.
        if not holds_at_least(step, _SHORT_HEADER):
            continue
        after = _link_blocks(step.next_siblings, frame)
        if after and (held := size(step)) > size(body) / 2:
            yield from (block for block in after if size(block) < held / 2)


def _link_blocks(nodes: Iterator[object], frame: set[Element]) -> list[Element]:
    return [
        node
        for node in islice(nodes, _NEIGHBOURS)
        if isinstance(node, Element)
        and node not in frame
        and node.tag in BLOCKS
        and node.select_one("a[href]")
        and len(node.text) < _LONGEST_MENU
        and (is_mostly_links(node) or (not size(node) and node.select_one("a img")))
    ]
