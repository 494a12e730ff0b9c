"""Tells whether a page has changed, even where only its Markdown has.

Markdown would cost a crawl too much, so it is made only when a stored page gets a new body with the
same words. If it differs from the old body's, the page gets a new edition.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from turbohtml import Document

from trawline.crawl.documents import header
from trawline.page.links import Resolver, all_links
from trawline.page.markup import parse_markup
from trawline.page.media_types import TEXT, readable_type
from trawline.page.model import selectors_of, words_hash
from trawline.page.readers.by_media_type import read_links
from trawline.page.readers.reading import Reading, Selectors
from trawline.storage.compression import decompress
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Fetched

# Two conversions of a longer text could use up the time for reading it, so its body decides.
_LONGEST_COMPARED = 2_000_000


class Version(NamedTuple):
    words: bytes
    edition: bytes = b""
    markdown_hash: bytes = b""

    @property
    def content_hash(self) -> bytes:
        return self.words + self.edition


def version_of(fetched: Fetched, reading: Reading, content: Content) -> Version:
    words, prior = words_hash(content, reading), fetched.prior
    if fetched.accepted:
        return Version(words, fetched.edition)
    kept = Version(words, prior.edition, prior.markdown_hash)
    has_same_words = kept.content_hash == prior.content_hash
    if fetched.not_modified:
        return kept if has_same_words else Version(words, prior.edition)
    if not has_same_words:
        return Version(words)
    if content.rewritten or fetched.body_hash == prior.body_hash:
        return kept
    if len(content.text) > _LONGEST_COMPARED:
        return Version(words, fetched.body_hash)
    new = _markdown_hash(fetched, content)
    old = prior.markdown_hash or (
        fetched.replaced.body and _markdown_hash(fetched.replaced, content)
    )
    return Version(words, prior.edition if new == old else new, new)


def _markdown_hash(page: Fetched, content: Content) -> bytes:
    """Also covers the content's links, since Markdown leaves out those with no words."""
    url, body, content_type = page.link.url, decompress(page.body), header(page, "content-type")
    media_type, selectors = readable_type(content_type, url, body) or TEXT, selectors_of(content)
    if tree := parse_markup(body, media_type, content_type):
        shown = _sections_and_links(tree, url, selectors)
    else:
        links = read_links(page, body, media_type, selectors).links
        shown = [link.url for link in links if link.in_own_content and not link.is_asset]
    return hashlib.sha256(repr(shown).encode()).digest()[:8]


def _sections_and_links(tree: Document, url: str, selectors: Selectors) -> Sequence[object]:
    # Most crawls never need these.
    from trawline.page.main_content.narrow import content_layout
    from trawline.page.markdown.convert import layout_to_sections
    from trawline.page.markdown.links import base_url

    found, base = list(all_links(tree, Resolver(tree, url))), base_url(tree, url)
    layout = content_layout(tree, selectors)
    own = set(layout.own_elements())
    links = [link.url for element, link in found if element in own and not link.is_asset]
    return [*layout_to_sections(layout, base), *links]
