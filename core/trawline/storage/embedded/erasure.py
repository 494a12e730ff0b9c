"""Leaves nothing of a deleted collection in the data folder, not even in a file's free space."""

import os
from contextlib import suppress
from typing import cast

from trawline.storage.embedded.database import Database
from trawline.storage.embedded.documents import SqliteDocuments
from trawline.storage.embedded.last_seen import SqliteLastSeen
from trawline.storage.embedded.ledger import SqliteLedger
from trawline.storage.embedded.log import SqliteLog
from trawline.storage.embedded.vectors import SqliteVectors
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import FrontierBatch


def erase_collection(stores: Stores, collection_id: str) -> None:
    """Call it once the collection's documents, jobs and dead letters have been deleted."""
    log = cast(SqliteLog, stores.log)
    log.remove_keys(collection_id.encode())
    log.remove(Topic.FRONTIER, _links_of_ended_jobs(stores))
    log.compact(Topic.DEAD, b"")
    log.wipe()
    cast(SqliteDocuments, stores.index.documents).wipe(collection_id)
    cast(SqliteLedger, stores.index.ledger).wipe()
    cast(SqliteLastSeen, stores.index.last_seen).wipe()
    cast(SqliteVectors, stores.vectors).wipe()
    folder = stores.settings.data_folder()
    Database(folder / "state" / "state.db", schema="").wipe()
    with suppress(FileNotFoundError):
        os.truncate(folder / "background.log", 0)  # Its warnings name pages.


def _links_of_ended_jobs(stores: Stores) -> list[int]:
    """Their offsets. A command that only deletes runs no fetcher, which would discard them."""
    [span] = stores.log.bounds(Topic.FRONTIER)
    records = stores.log.scan(Topic.FRONTIER, 0, span, b"")
    jobs = {
        record.offset: FrontierBatch.FromString(record.value or b"").job_id for record in records
    }
    ended = set(stores.catalog.live_jobs.missing(set(jobs.values())))
    return [offset for offset, job_id in jobs.items() if job_id in ended]
