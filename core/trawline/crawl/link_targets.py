"""The pages that a document links to, as 32-bit checksums: enough to count links, and small."""

import struct
from zlib import crc32

from trawline.page.readers.reading import Reading

# A page with more is a list of everything, and its links say little about their targets.
_MOST_COUNTED = 500
_MOST_KEPT = 50_000
# Tells a page with no links from one whose links were not listed.
_NONE = bytes(4)
_INDEX_FILE = "index.html"


def pack_targets(reading: Reading, url: str) -> bytes:
    if "nofollow" in reading.directives or len(reading.links) > _MOST_KEPT:
        return b""
    targets = [crc32(link.encode()) for link in reading.links if link != url]
    return struct.pack(f"<{len(targets)}I", *targets) or _NONE


def counted_targets(packed: bytes) -> tuple[int, ...]:
    """Those whose rank the page adds to."""
    return () if packed == _NONE or len(packed) > 4 * _MOST_COUNTED else _unpack(packed)


def may_link_to(packed: bytes, targets: set[int]) -> bool:
    """By a link that a crawl follows, or by any if the page's links were not listed."""
    return not packed or not targets.isdisjoint(_unpack(packed))


def _unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)


def targets_for(url: str) -> set[int]:
    """What a link to this page may have. A folder's page is linked to in three spellings."""
    folder = url.removesuffix(_INDEX_FILE)
    spellings = (folder, folder[:-1], folder + _INDEX_FILE) if folder.endswith("/") else (url,)
    return {crc32(spelling.encode()) for spelling in spellings}
