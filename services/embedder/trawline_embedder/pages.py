"""Makes a page's vectors, embedding only the passages that it did not have before."""

from collections.abc import Callable, Iterable, Sequence

from trawline.crawl.documents import content_of, is_searchable
from trawline.v1.pipeline_pb2 import Document
from trawline.v1.vectors_pb2 import PageVectors
from trawline_embedder.passages import passages_of


def page_vectors(
    set_id: str,
    document: Document,
    stored: PageVectors | None,
    embed: Callable[[Sequence[str]], Iterable[bytes]],
) -> PageVectors:
    page = PageVectors(set_id=set_id, url=document.url, revision=document.revision)
    if not is_searchable(document):
        return page
    passages, known = passages_of(content_of(document)), _by_hash(stored) if stored else {}
    new = {passage.hash: passage.text for passage in passages if passage.hash not in known}
    known.update(zip(new, embed(list(new.values())), strict=True))
    page.content_hash, page.language = document.content_hash, document.language
    page.media_type = document.media_type
    page.sections.extend(passage.section for passage in passages)
    page.hashes.extend(passage.hash for passage in passages)
    page.vectors = b"".join(known[own] for own in page.hashes)
    return page


def _by_hash(page: PageVectors) -> dict[int, bytes]:
    vectors = page.vectors
    size = len(vectors) // max(1, len(page.hashes))
    return {own: vectors[n * size : (n + 1) * size] for n, own in enumerate(page.hashes)}
