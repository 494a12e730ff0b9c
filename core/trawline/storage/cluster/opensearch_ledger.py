"""The ledger in OpenSearch."""

from collections.abc import Sequence

from trawline.errors import Misconfigured
from trawline.settings import Settings
from trawline.storage.cluster.opensearch_index import Item, OpenSearchIndex, id_of
from trawline.storage.cluster.opensearch_setup import FILTER_ONLY, KEYWORD
from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.index import RowFilter, row_version
from trawline.v1.pipeline_pb2 import Row

_PROPERTIES = {"url": KEYWORD} | dict.fromkeys(("job", "outcome", "reason"), FILTER_ONLY)


class OpenSearchLedger:
    def __init__(self, settings: Settings, register: IndexRegister) -> None:
        self._index = OpenSearchIndex(settings, register, "ledger", _PROPERTIES)

    def add(self, rows: Sequence[Row]) -> list[Row]:
        refused = self._index.bulk(map(_item, rows))
        stored = list(rows)
        keys = [(rows[number].job_id, rows[number].record.url) for number in refused]
        for number, row in zip(refused, self.get(keys), strict=True):
            if row is None:
                raise Misconfigured(f"OpenSearch refuses a ledger row: {refused[number].reason}")
            stored[number] = row
        return stored

    def get(self, keys: Sequence[tuple[str, str]]) -> list[Row | None]:
        found = self._index.get([id_of(*key) for key in keys])
        return [Row.FromString(row) if row else None for row in found]

    def refresh(self) -> None:
        self._index.refresh()

    def page(self, job: str, where: RowFilter, cursor: str, limit: int) -> tuple[list[Row], str]:
        wanted = {
            "job": job,
            "outcome": where.outcome,
            "reason": where.reason or None,
        }
        filters = [{"term": {name: value}} for name, value in wanted.items() if value is not None]
        rows, cursor = self._index.page(filters, cursor, limit)
        return [Row.FromString(row) for row in rows], cursor

    def delete_job(self, job: str) -> None:
        self._index.delete_where("job", job)


def _item(row: Row) -> Item:
    record = row.record
    fields = {"job": row.job_id, "url": record.url, "outcome": record.outcome}
    if record.reason:
        fields["reason"] = record.reason
    return Item(
        id_of(row.job_id, record.url), row_version(row) + 1, row.SerializeToString(), fields
    )
