"""Drops the superseded and deleted records of a kept topic's file."""

import json
from collections.abc import Sequence

from trawline.runtime.batches import batched
from trawline.storage.embedded.database import LISTED, Database

_RECORDS_PER_DELETE = 2000
_WITH_PREFIX = "records WHERE key BETWEEN ?1 AND ?2"
_IN_SPAN = "records NOT INDEXED WHERE id >= ?1 AND id < ?2"


def compact_keys(file: Database, key_prefix: bytes, horizon: int) -> None:
    """Superseded records from the offset `horizon` on stay."""
    _compact(file, _WITH_PREFIX, key_prefix, key_prefix + b"\xff", horizon)


def compact_new_records(file: Database, horizon: int) -> None:
    """Covers every key, but reads only what has come since the last call."""
    file.query("CREATE TABLE IF NOT EXISTS compacted AS SELECT 1 AS next")
    [(start,)] = file.query("SELECT next FROM compacted")
    if start < horizon:
        _compact(file, _IN_SPAN, start, horizon, horizon)
        file.query("UPDATE compacted SET next = ?", horizon)


def remove(file: Database, offsets: Sequence[int]) -> None:
    for batch in batched(offsets, _RECORDS_PER_DELETE):  # Small steps let other writers in.
        file.query(f"DELETE FROM records WHERE id IN {LISTED}", json.dumps(batch))


def _compact(file: Database, chosen: str, low: object, high: object, horizon: int) -> None:
    superseded = file.query(
        f"SELECT old.id FROM (SELECT key, max(id) AS id FROM {chosen} GROUP BY key) AS newest"
        " CROSS JOIN records AS old ON old.key = newest.key AND old.id < min(newest.id, ?3)",
        *(low, high, horizon),
    )
    remove(file, [offset for (offset,) in superseded])
    tombstones = file.query(
        f"SELECT id FROM {chosen} AND value IS NULL AND NOT EXISTS"
        " (SELECT 1 FROM records AS old WHERE old.key = records.key AND old.id < records.id)",
        *(low, high),
    )
    if tombstones:
        file.wipe()  # First, so that after a crash the tombstones still ask for it.
        remove(file, [offset for (offset,) in tombstones])
    elif superseded:
        file.shrink()
