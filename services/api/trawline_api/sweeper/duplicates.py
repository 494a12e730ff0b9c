"""Decides which copy of a page search shows. Nothing here depends on the order of the crawl."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from trawline.crawl.documents import content_of
from trawline.runtime.batches import batched
from trawline.search.analysis import terms_of
from trawline.storage.ports.index import Documents, Selection
from trawline.v1.pipeline_pb2 import Document

_BATCH = 200


def mark_duplicates(documents: Documents, collection_id: str) -> None:
    """Expects a refreshed index, and leaves one."""
    marks: dict[str, str] = {}
    canonicals: dict[str, str] = {}
    for batch in batched(documents.scan(Selection(collection_id, only_aliases=True)), _BATCH):
        marks |= {d.url: d.duplicate_of for d in batch if d.duplicate_of}
        naming = [d for d in batch if d.canonical]
        originals = documents.get([(collection_id, d.canonical) for d in naming])
        for copy, original in zip(naming, originals, strict=True):
            if original and not original.absent and _is_copy(copy, original):
                canonicals[copy.url] = original.url
    groups = defaultdict(list)
    for hashes in batched(documents.shared_text_hashes(collection_id), _BATCH):
        for d in documents.scan(Selection(collection_id, with_content=False, text_hashes=hashes)):
            groups[d.text_hash].append(d.url)
    wanted = choose_originals(groups.values(), canonicals)
    changed = sorted(url for url in marks | wanted if marks.get(url) != wanted.get(url))
    for urls in batched(changed, _BATCH):
        found = documents.get([(collection_id, url) for url in urls])
        present = [document for document in found if document and not document.absent]
        for document in present:
            if (document.url in wanted) != bool(document.duplicate_of):
                document.change_time = time.time()  # It comes or goes for whoever exports changes.
            document.duplicate_of = wanted.get(document.url, "")
        for document in present:
            document.revision += 1
        documents.write(present)
    if changed:
        documents.refresh()


def _is_copy(copy: Document, original: Document) -> bool:
    """Sites often name one canonical URL on many different pages, which must not vanish."""
    if copy.text_hash == original.text_hash:
        return True
    own, other = content_of(copy), content_of(original)
    words = set(terms_of(own.text))
    shared = len(words.intersection(terms_of(other.text)))
    return shared >= len(words) * (0.6 if own.title == other.title else 0.9)


def choose_originals(groups: Iterable[list[str]], canonicals: Mapping[str, str]) -> dict[str, str]:
    """Each duplicate's original: a canonical URL first, then the shortest."""
    named = set(canonicals.values())
    points_at = dict(canonicals)
    for urls in groups:
        best = min(urls, key=lambda url: (url not in named, len(url), url))
        points_at |= {url: best for url in urls if url != best}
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
