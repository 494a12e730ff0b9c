"""Decides which copy of a page search shows. Nothing here depends on the order of the crawl."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from trawline.crawl.documents import content_of
from trawline.crawl.writes import index_message, send_and_wait
from trawline.page.model import own_text
from trawline.runtime.batches import batched
from trawline.search.analysis import terms_of
from trawline.storage.ports.index import Documents, Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, Entry, Mark
from trawline_api.copies.preference import in_order_of_preference

_BATCH = 200
# So many addresses with one text.
_MAY_BE_A_NOTICE = 3

# By URL, the language that its page declares.
Languages = dict[str, str]


def mark_duplicates(stores: Stores, collection_id: str) -> None:
    documents = stores.index.documents
    documents.refresh_scans()
    marked, canonicals = _aliases(documents, collection_id)
    groups, dated = _exact_copies(documents, collection_id)
    named = set(canonicals.values())
    ordered = (_best_first(documents, collection_id, group, named) for group in groups)
    wanted = choose_originals(ordered, canonicals)
    changed = {url for url in marked | wanted if marked.get(url) != wanted.get(url)}
    for urls in batched(sorted(changed | dated), 10 * _BATCH):
        marks = (
            Mark(
                collection_id=collection_id,
                url=url,
                duplicate_of=wanted.get(url, ""),
                forget_last_modified=url in dated,
            )
            for url in urls
        )
        send_and_wait(stores, [index_message(collection_id, m.url, Entry(mark=m)) for m in marks])


def _aliases(documents: Documents, collection_id: str) -> tuple[dict[str, str], dict[str, str]]:
    """The present marks, and the canonical links that hold."""
    marked: dict[str, str] = {}
    canonicals: dict[str, str] = {}
    aliases = documents.scan(Selection(collection_id, with_content=False, only_aliases=True))
    for batch in batched(aliases, _BATCH):
        marked |= {d.url: d.duplicate_of for d in batch if d.duplicate_of}
        originals = _present(documents, collection_id, {d.canonical for d in batch} - {""})
        naming = {d.url for d in batch if d.canonical in originals}
        for url, copy in _present(documents, collection_id, naming).items():
            if (original := originals.get(copy.canonical)) and _is_copy(copy, original):
                canonicals[url] = original.url
    return marked, canonicals


def _present(documents: Documents, collection_id: str, urls: set[str]) -> dict[str, Document]:
    found = documents.get([(collection_id, url) for url in sorted(urls)])
    return {document.url: document for document in found if document and not document.absent}


def _exact_copies(documents: Documents, collection_id: str) -> tuple[list[Languages], set[str]]:
    """Groups of URLs with one text, and those that may be a notice with only a date to go by."""
    groups, only_dated = defaultdict[str, Languages](dict), set()
    for hashes in batched(documents.shared_text_hashes(collection_id), _BATCH):
        for d in documents.scan(Selection(collection_id, with_content=False, text_hashes=hashes)):
            groups[d.text_hash][d.url] = d.language
            if d.last_modified and not d.etag:
                only_dated.add(d.url)
    many = {url for urls in groups.values() if len(urls) >= _MAY_BE_A_NOTICE for url in urls}
    return list(groups.values()), many & only_dated


def _best_first(
    documents: Documents, collection_id: str, group: Languages, canonical: Container[str]
) -> list[str]:
    def text() -> str:
        [document] = documents.get([(collection_id, min(group))])
        return own_text(content_of(document)) if document else ""

    return in_order_of_preference(group, canonical, text)


def _is_copy(copy: Document, original: Document) -> bool:
    """Sites often name one canonical URL on many different pages, which must not vanish."""
    if copy.text_hash == original.text_hash:
        return True
    own, other = content_of(copy), content_of(original)
    words = set(terms_of(own_text(own)))
    shared = len(words.intersection(terms_of(own_text(other))))
    # An application's pages may all have its shell's title, so the address must agree too.
    is_variant = own.title == other.title and _without_query(copy) == _without_query(original)
    return shared >= len(words) * (0.6 if is_variant else 0.9)


def _without_query(document: Document) -> str:
    return document.url.partition("?")[0]


def choose_originals(groups: Iterable[list[str]], canonicals: Mapping[str, str]) -> dict[str, str]:
    """Each duplicate's original. A group has its best URL first."""
    points_at = dict(canonicals)
    for best, *others in groups:
        points_at |= dict.fromkeys(others, best)
    originals: dict[str, str] = {}
    for start in points_at:
        route, url = dict[str, None](), start
        while url in points_at and url not in route and url not in originals:
            route[url] = None
            url = points_at[url]
        if url in route:  # Pages that name each other: one of them stays.
            ring = list(route)[list(route).index(url) :]
            url = min(ring, key=lambda member: (len(member), member))
        originals |= dict.fromkeys(route, originals.get(url, url))
    return {url: original for url, original in originals.items() if url != original}
