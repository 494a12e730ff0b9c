"""Other search engines, set up for the judged queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

from bench.judged_sets import Search, Sites
from bench.search_peers import meilisearch_peer, pagefind_peer, tantivy_peer
from bench.search_peers.pages import Page, SiteSearch, read_pages

Peer = Callable[[Sequence[Page]], AbstractContextManager[SiteSearch]]


@contextmanager
def _on_each_site(peer: Peer, sites: Sites) -> Iterator[Search]:
    """Each site has an index of its own."""
    with ExitStack() as running:
        searches = {
            name: running.enter_context(peer(read_pages(site.folder, site.paths)))
            for name, site in sites.items()
        }
        yield lambda site, query: searches[site](query)


PEERS = {
    "pagefind": partial(_on_each_site, pagefind_peer.running),
    "meilisearch": partial(_on_each_site, meilisearch_peer.running),
    "tantivy": partial(_on_each_site, tantivy_peer.running),
}
