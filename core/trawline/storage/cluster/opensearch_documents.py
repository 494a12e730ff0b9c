"""Documents in OpenSearch."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import Any
from zlib import crc32

from trawline.crawl.documents import (
    as_stored,
    is_alias,
    is_searchable,
    search_fields,
)
from trawline.errors import Unavailable
from trawline.search.query import (
    FACETS,
    FIELDS_WITHOUT_POSITIONS,
    MAX_FACET_VALUES,
    TEXT_FIELDS,
    Found,
    Lookup,
    rarity,
    weighted_terms,
)
from trawline.settings import Settings
from trawline.storage.cluster.opensearch_index import (
    Item,
    OpenSearchIndex,
    id_of,
    message_of,
)
from trawline.storage.cluster.opensearch_queries import to_opensearch
from trawline.storage.cluster.opensearch_setup import FILTER_ONLY, KEYWORD, STORED
from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.index import Selection
from trawline.v1.pipeline_pb2 import Document

_TEXT = {"type": "text", "analyzer": "spaces"}
# The large fields of a Document, which most reads do without.
_PIECES = ("content", "word_lists")
_PROPERTIES = {
    **dict.fromkeys(_PIECES, STORED),
    **dict.fromkeys(TEXT_FIELDS, _TEXT),
    **dict.fromkeys(FIELDS_WITHOUT_POSITIONS, _TEXT | {"index_options": "freqs"}),
    **dict.fromkeys((*FACETS, "url", "text_hash"), KEYWORD),
    **dict.fromkeys(("flags", "duplicate_of"), FILTER_ONLY),
}
_HASHES_PER_REQUEST = 20_000


class OpenSearchDocuments:
    def __init__(self, settings: Settings, register: IndexRegister) -> None:
        self._index = OpenSearchIndex(settings, register, "documents", _PROPERTIES)
        self._register = register

    def write(self, documents: Sequence[Document]) -> dict[int, str]:
        return self._index.write(map(_item, map(as_stored, documents)))

    def get(
        self, keys: Sequence[tuple[str, str]], with_content: bool = True
    ) -> list[Document | None]:
        found = self._index.get([id_of(*key) for key in keys], _pieces(with_content))
        return [Document.FromString(document) if document else None for document in found]

    def refresh(self) -> None:
        self._index.refresh()

    def refresh_scans(self) -> None:
        self.refresh()

    def search(self, lookup: Lookup) -> Found:
        rarities = self._rarities(lookup)
        query = {
            "must": to_opensearch(lookup.query, rarities),
            "filter": [{"term": {name: value}} for name, value in lookup.filters.items()],
            "must_not": [_flag("hidden"), {"terms": {"collection": lookup.hidden_collections}}],
        }
        aggs = _counting(FACETS if lookup.facets else (), MAX_FACET_VALUES)
        counting = {"query": {"bool": query}, "track_total_hits": True, "aggs": aggs}
        order = ["_score", "url", "collection"]
        paging = {"from": lookup.offset, "size": lookup.limit, "sort": order}
        paging["stored_fields"] = ["message", *_pieces(with_content=True)]
        ask = partial(self._index.search, preference=_preference(lookup))
        if rarities:
            # Asked for apart, the best pages and the count each skip most of the work.
            best, counted = ask({"query": {"bool": query}} | paging), ask(counting | {"size": 0})
        else:
            best = counted = ask(counting | paging)
        hits = [(h["sort"][0], Document.FromString(message_of(h))) for h in best["hits"]["hits"]]
        return Found(counted["hits"]["total"]["value"], hits, _counts(counted))

    def _rarities(self, lookup: Lookup) -> dict[str, float]:
        """OpenSearch's own, of the terms that have their own weight. One shard stands for all."""
        if not lookup.limit or not (terms := set(weighted_terms(lookup.query))):
            return {}
        body = {"doc": {"text": " ".join(terms)}, "fields": ["text"], "term_statistics": True}
        response = self._index.request(
            "POST", "/{index}/_termvectors", body, routing="0", preference=_preference(lookup)
        )
        found = response.get("term_vectors", {}).get("text", {})
        pages = found.get("field_statistics", {}).get("doc_count", 0)
        return {
            term: rarity(counts.get("doc_freq", 0), pages)
            for term, counts in found.get("terms", {}).items()
        }

    def sizes(self) -> dict[str, int]:
        query = {"bool": {"must_not": _flag("hidden")}}
        body = {"query": query, "size": 0, "aggs": _counting(["collection"], 60_000)}
        return _counts(self._index.search(body)).get("collection", {})

    def scan(self, selection: Selection) -> Iterator[Document]:
        pieces = _pieces(selection.with_content, selection.with_word_lists)
        read = partial(self._index.page, _filters(selection), limit=500, pieces=pieces)
        documents, cursor = read("")
        with ThreadPoolExecutor(1) as thread:
            while cursor:  # The server finds the next page while the caller works on this one.
                following = thread.submit(read, cursor)
                yield from map(Document.FromString, documents)
                documents, cursor = following.result()
        yield from map(Document.FromString, documents)

    def shared_text_hashes(self, collection_id: str) -> Iterator[str]:
        query = {"query": {"bool": {"filter": _filters(Selection(collection_id))}}, "size": 0}
        total = self._index.search(query | {"track_total_hits": True})["hits"]["total"]["value"]
        parts = total // _HASHES_PER_REQUEST + 1
        for part in range(parts):
            terms = {
                "field": "text_hash",
                "min_doc_count": 2,
                "size": 2 * _HASHES_PER_REQUEST,
                "include": {"partition": part, "num_partitions": parts},
            }
            response = self._index.search(query | {"aggs": {"hashes": {"terms": terms}}})
            yield from _counts(response).get("hashes", ())

    def delete_collection(self, collection_id: str) -> None:
        self._index.delete_where("collection", collection_id)
        self._register.note_deletion()

    def purge(self) -> None:
        self._index.purge()

    def check(self) -> str:
        self._index.check()
        status = self._index.request("GET", "/_cluster/health")["status"]
        if status == "red":
            raise Unavailable(f"OpenSearch at {self._index.address} has shards down")
        return f"OpenSearch at {self._index.address}, {status}"

    def close(self) -> None:
        """Nothing is buffered."""


def _preference(lookup: Lookup) -> str:
    """Replicas score a little differently, so each page of a search must come from the same."""
    return f"query{crc32(repr(lookup.query).encode())}"


def _item(document: Document) -> Item:
    fields: dict[str, Any] = dict(search_fields(document))
    fields |= {"url": document.url, "text_hash": document.text_hash}
    flags = {
        "absent": document.absent,
        "hidden": not is_searchable(document),
        "alias": is_alias(document),
    }
    fields["flags"] = [name for name, is_set in flags.items() if is_set]
    if document.duplicate_of:
        fields["duplicate_of"] = document.duplicate_of
    id_ = id_of(document.collection_id, document.url)
    pieces = {name: _take_out(document, name) for name in _PIECES if getattr(document, name)}
    return Item(id_, document.revision, document.SerializeToString(), fields, pieces)


def _take_out(document: Document, name: Any) -> bytes:
    piece = Document(**{name: getattr(document, name)})
    document.ClearField(name)
    return piece.SerializeToString()


def _pieces(with_content: bool, with_word_lists: bool = False) -> list[str]:
    return list(compress(_PIECES, (with_content, with_word_lists)))


def _flag(name: str) -> dict[str, Any]:
    return {"term": {"flags": name}}


def _filters(selection: Selection) -> list[Any]:
    filters: list[Any] = [{"term": {"collection": selection.collection_id}}]
    if not selection.with_absent:
        filters.append({"bool": {"must_not": _flag("absent")}})
    if selection.only_aliases:
        filters.append(_flag("alias"))
    if selection.text_hashes is not None:
        filters.append({"terms": {"text_hash": selection.text_hashes}})
    if selection.duplicates_of is not None:
        filters.append({"terms": {"duplicate_of": selection.duplicates_of}})
    return filters


def _counting(names: Sequence[str], size: int) -> dict[str, Any]:
    return {name: {"terms": {"field": name, "size": size}} for name in names}


def _counts(response: dict[str, Any]) -> dict[str, dict[str, int]]:
    return {
        name: {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}
        for name, result in response.get("aggregations", {}).items()
    }
