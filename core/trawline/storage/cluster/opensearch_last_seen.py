"""What each page last answered, in OpenSearch."""

from collections.abc import Sequence

from trawline.settings import Settings
from trawline.storage.cluster.opensearch_index import Item, OpenSearchIndex, id_of
from trawline.storage.cluster.opensearch_setup import FILTER_ONLY, KEYWORD
from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.index import seen_version
from trawline.v1.pipeline_pb2 import LastSeen

_PROPERTIES = {"url": KEYWORD, "collection": FILTER_ONLY, "job": FILTER_ONLY}


class OpenSearchLastSeen:
    def __init__(self, settings: Settings, register: IndexRegister) -> None:
        self._index = OpenSearchIndex(settings, register, "last-seen", _PROPERTIES)

    def put(self, records: Sequence[LastSeen]) -> dict[int, str]:
        return self._index.write(map(_item, records))

    def get(self, keys: Sequence[tuple[str, str]]) -> list[LastSeen | None]:
        found = self._index.get([id_of(*key) for key in keys])
        return [LastSeen.FromString(record) if record else None for record in found]

    def refresh(self) -> None:
        self._index.refresh()

    def proposals(
        self, collection_id: str, job_id: str, cursor: str, limit: int
    ) -> tuple[list[LastSeen], str]:
        job = {"term": {"job": job_id}} if job_id else {"exists": {"field": "job"}}
        filters = [{"term": {"collection": collection_id}}, job]
        records, cursor = self._index.page(filters, cursor, limit)
        return [LastSeen.FromString(record) for record in records], cursor

    def delete_collection(self, collection_id: str) -> None:
        self._index.delete_where("collection", collection_id)

    def purge(self) -> None:
        self._index.purge()


def _item(seen: LastSeen) -> Item:
    fields = {"collection": seen.collection_id, "url": seen.url}
    if seen.proposal.job_id:
        fields["job"] = seen.proposal.job_id
    id_ = id_of(seen.collection_id, seen.url)
    return Item(id_, seen_version(seen), seen.SerializeToString(), fields)
