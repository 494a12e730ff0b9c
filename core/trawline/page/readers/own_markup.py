"""All that a page's Markdown is made from, for the content hash to cover."""

from trawline.page.links import Resolver
from trawline.page.main_content.declared import Kind
from trawline.page.main_content.labels import claim_of
from trawline.page.main_content.layout import Layout
from trawline.page.markdown.draft import Draft
from trawline.page.tags import BLOCKS


def own_markup(layout: Layout, resolver: Resolver, url: str, kind: Kind) -> str:
    """Changes the document."""
    shape = "" if layout.is_chosen or kind is Kind.OTHER else f"{kind}{_shape_of(layout)}"
    draft = Draft(layout)
    for area in layout.areas:
        # A session or tracking parameter differs on each visit, and resolving drops it.
        for link in area.select("a[href*='=']"):
            link.attrs["href"] = _without_session(link.attr("href") or "", resolver)
    base = "" if resolver.base == url else resolver.base
    verbatim = [f"{language}\0{text}" for text, language in draft.verbatim.pieces]
    return "\0".join([draft.write(), base, shape, *verbatim])


def _shape_of(layout: Layout) -> str:
    """What narrowing an article goes by: how its blocks nest, which are alike, and their labels.

    Narrowing itself is too slow for a crawl, and class names differ with each build of a site.
    """
    blocks = [block for block in layout.own_elements(BLOCKS) if block.text.strip()]
    numbers: dict[object, int] = {block: number for number, block in enumerate(blocks)}
    shape = []
    for block in blocks:
        first_alike = numbers.setdefault((block.tag, block.attr("class")), numbers[block])
        label = claim.label.name if (claim := claim_of(block)) else ""
        shape.append(f"{block.tag} {numbers.get(block.parent)} {first_alike} {label}")
    return ",".join(shape)


def _without_session(href: str, resolver: Resolver) -> str:
    address, _, fragment = href.partition("#")
    return f"{resolver.resolve(address) or address}#{fragment}"
