"""Finding a collection or a page's document, and counting words."""

import unicodedata
from collections import Counter
from collections.abc import Iterator

from trawline.crawl.documents import content_of, is_searchable
from trawline.errors import InvalidInput, NotFound, WrongState
from trawline.search.analysis import words_of
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CountWordsRequest, CountWordsResponse
from trawline.v1.crawl_pb2 import INDEXED, UNCHANGED
from trawline.v1.pipeline_pb2 import Collection, Document
from trawline_api.collections.listing import list_collections
from trawline_api.validation import checked_limit, page_address


def find_document(stores: Stores, typed_url: str, collection: str) -> Document:
    url, catalog = page_address(typed_url), stores.catalog
    ids = [catalog.collection(collection).id] if collection else list(catalog.collections.all())
    found = [d for d in stores.index.documents.get([(i, url) for i in ids]) if d and not d.absent]
    if not found:
        raise NotFound(f"{url} is not in the index; `trawline explain` can say why")
    return max(found, key=lambda document: document.fetch_time)


def chosen_collection(stores: Stores, name: str) -> Collection:
    """The name may be left out when there is only one."""
    if name:
        return stores.catalog.collection(name)
    found = list_collections(stores)
    if not found:
        raise InvalidInput("there is nothing to export yet; start with `trawline crawl URL`")
    if len(found) > 1:
        names = ", ".join(collection.name for collection in found[:20])
        raise InvalidInput(f"name the collection to export: {names}")
    return stores.catalog.collection(found[0].name)


def count_words(stores: Stores, request: CountWordsRequest) -> CountWordsResponse:
    if bool(request.job_id) == bool(request.url):
        raise InvalidInput("give either a job or a URL")
    limit = checked_limit(request.limit, 2**31, 2**31)
    documents = (
        _pages_of_job(stores, request.job_id)
        if request.job_id
        else [find_document(stores, request.url, request.collection)]
    )
    counts, response = Counter[str](), CountWordsResponse()
    for document in documents:
        counts.update(words_of(content_of(document).text))
        response.pages += 1
    words = sorted(counts, key=_alphabetical)
    if request.sort == CountWordsRequest.COUNT:
        words.sort(key=counts.__getitem__, reverse=True)
    response.total, response.distinct = sum(map(counts.__getitem__, words)), len(words)
    for word in words[:limit]:
        response.words.add(word=word, count=counts[word])
    return response


def _alphabetical(word: str) -> tuple[str, str]:
    """Accents only break ties, so `école` comes before `zone`."""
    if word.isascii():
        return word, word
    letters = unicodedata.normalize("NFD", word)
    return "".join(c for c in letters if not unicodedata.combining(c)), word


def _pages_of_job(stores: Stores, job_id: str) -> Iterator[Document]:
    record = stores.catalog.job(job_id)
    if record.job.HasField("check"):
        raise WrongState(f"job {record.job.id} is a link check, which stores no pages")
    if not record.job.end_time:
        stores.index.ledger.refresh()
    for rows in all_rows(stores.index.ledger, job_id, RowFilter()):
        kept = [row.record.url for row in rows if row.record.outcome in (INDEXED, UNCHANGED)]
        found = stores.index.documents.get([(record.collection_id, url) for url in kept])
        yield from (document for document in found if document and is_searchable(document))
