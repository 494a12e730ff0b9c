"""What a feed has given out of one page: each chunk's hash, and when it last changed or went."""

from collections.abc import Mapping

from trawline.v1.api_pb2 import Chunk
from trawline.v1.pipeline_pb2 import ChunkHistory

KEPT_DELETIONS = 50_000


def plan_for(version: int, history: ChunkHistory) -> None:
    """From now on nothing is recorded at an earlier version, which the reader may have passed."""
    history.planned = max(history.planned, version)


def record(chunks: Mapping[int, Chunk], version: int, history: ChunkHistory) -> None:
    """Notes how the chunks, by key, differ from those last seen. `version` is the reader's own.

    A page may change while it is read, so readers of one version can see different chunks. Each
    gives out what it saw, and the next version sends all those chunks again.
    """
    is_first = history.recorded < version == history.planned
    known = {entry.key: entry for entry in history.entries}
    hashes = {key: int(chunk.hash[:16], 16) or 1 for key, chunk in chunks.items()}
    hashes |= dict.fromkeys((key for key in known if key not in chunks), 0)
    serial = history.entries[-1].serial if history.entries else 0
    for key, hash_ in hashes.items():
        entry = known.get(key) or history.entries.add(key=key, first_version=history.planned)
        if entry.hash != hash_ or (entry.disputed and is_first):
            serial += 1
            entry.hash, entry.version, entry.serial = hash_, history.planned, serial
            entry.disputed = not is_first
    history.entries.sort(key=lambda entry: entry.serial)
    if is_first:
        history.recorded = version
        _forget_old_deletions(history)


def _forget_old_deletions(history: ChunkHistory) -> None:
    earlier = [e for e in history.entries if not e.hash and e.version < history.planned]
    if len(earlier) > KEPT_DELETIONS:
        history.forgotten.CopyFrom(earlier[-KEPT_DELETIONS - 1])
        # It stands for all before it, however early they first came.
        history.forgotten.first_version = 0
        kept = [e for e in history.entries if e.hash or e.serial > history.forgotten.serial]
        del history.entries[:]
        history.entries.extend(kept)
