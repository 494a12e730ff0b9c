"""Vectors in OpenSearch, searched by its k-NN plugin."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from trawline.errors import Misconfigured
from trawline.settings import Settings
from trawline.storage.cluster.opensearch_index import Item, OpenSearchIndex, id_of, message_of
from trawline.storage.cluster.opensearch_setup import FILTER_ONLY, KEYWORD
from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.vectors import FILTERS, filter_values
from trawline.v1.vectors_pb2 import PageVectors

_PROPERTIES = {"set": KEYWORD, **dict.fromkeys(FILTERS, FILTER_ONLY)}
# Lucene's engine needs no native library, and applies filters while it searches.
_METHOD = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
# Each segment's graph is searched for this many times more pages than are asked for.
_OVERSAMPLING = 2
_MAX_SETS = 60_000


class OpenSearchVectors:
    def __init__(self, settings: Settings, register: IndexRegister) -> None:
        self._index = OpenSearchIndex(settings, register, "vectors", _PROPERTIES, needs_knn=True)
        self._register = register
        # By set, since an index that was lost comes back with other sets and no such field.
        self._has_field: set[str] = set()

    def write(self, pages: Sequence[PageVectors]) -> None:
        for page in pages:
            if page.hashes and page.set_id not in self._has_field:
                self._add_field(len(page.vectors) // len(page.hashes))
                self._has_field.add(page.set_id)
        for reason in self._index.write(map(_item, pages)).values():
            raise Misconfigured(f"OpenSearch at {self._index.address} refuses vectors: {reason}")

    def _add_field(self, dimensions: int) -> None:
        vector = {"type": "knn_vector", "data_type": "byte", "dimension": dimensions}
        passages = {"type": "nested", "properties": {"vector": vector | {"method": _METHOD}}}
        self._index.request(
            "PUT", "/{index}/_mapping", {"properties": {_field(dimensions): passages}}
        )

    def get(self, set_id: str, urls: Sequence[str]) -> list[PageVectors | None]:
        found = self._index.get([id_of(set_id, url) for url in urls])
        return [PageVectors.FromString(page) if page else None for page in found]

    def refresh(self) -> None:
        self._index.refresh()

    def nearest(
        self, query: bytes, set_ids: Sequence[str], filters: Mapping[str, str], limit: int
    ) -> list[PageVectors]:
        terms = [{"term": {name: value}} for name, value in filters.items()]
        near = {
            "vector": array("b", query).tolist(),
            "k": limit,
            "method_parameters": {"ef_search": _OVERSAMPLING * limit},
            "filter": {"bool": {"filter": [{"terms": {"set": set_ids}}, *terms]}},
        }
        field = _field(len(query))
        nested = {"path": field, "query": {"knn": {f"{field}.vector": near}}}
        nested_query = {"nested": nested | {"score_mode": "max", "ignore_unmapped": True}}
        hits = self._index.search({"query": nested_query, "size": limit})["hits"]["hits"]
        return [PageVectors.FromString(message_of(hit)) for hit in hits]

    def set_ids(self) -> list[str]:
        if not self._index.exists():
            return []
        self.refresh()
        sets = {"terms": {"field": "set", "size": _MAX_SETS}}
        response = self._index.search({"size": 0, "aggs": {"sets": sets}})
        return [bucket["key"] for bucket in response["aggregations"]["sets"]["buckets"]]

    def delete_set(self, set_id: str) -> None:
        self._index.delete_where("set", set_id)
        self._register.note_deletion()

    def purge(self) -> None:
        if self._index.exists():
            self._index.purge()

    def check(self) -> str:
        self._index.check()
        return f"OpenSearch at {self._index.address}, with k-NN"


def _field(dimensions: int) -> str:
    """A field's vectors have one size, and models differ in it."""
    return f"passages_{dimensions}"


def _item(page: PageVectors) -> Item:
    fields: dict[str, Any] = {"set": page.set_id, **filter_values(page)}
    if page.hashes:
        numbers, size = array("b", page.vectors).tolist(), len(page.vectors) // len(page.hashes)
        starts = range(0, len(numbers), size)
        fields[_field(size)] = [{"vector": numbers[start : start + size]} for start in starts]
    return Item(id_of(page.set_id, page.url), page.revision, page.SerializeToString(), fields)
