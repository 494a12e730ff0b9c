"""Whether a page has the place that a link's fragment names."""

import re
from collections.abc import Iterable
from urllib.parse import unquote
from zlib import crc32

# GitHub and its like prefix the ids of a user's text, and a script takes the prefix off.
_USER_PREFIX = "user-content-"
_PDF_PAGE = re.compile(r"(?:^|&)page=0*(\d+)", re.IGNORECASE)
_SIZE = 4
_SCANNED_BYTES = 512


def pack_anchors(names: Iterable[str]) -> bytes:
    """As sorted checksums, so that a report can hold those of many pages."""
    every = {form for name in names for form in (name, name.removeprefix(_USER_PREFIX))}
    return b"".join(sorted(map(_checksum, every)))


def place_named(fragment: str, is_pdf: bool, has_scripts: bool) -> str:
    """What the page must have for the fragment to work. Empty if it needs nothing."""
    if is_pdf:
        return f"page={match[1]}" if (match := _PDF_PAGE.search(fragment)) else ""
    name = fragment.partition(":~:")[0]  # What follows is text for the browser to find.
    is_for_script = name.startswith(("/", "!")) or (has_scripts and "=" in name)
    return "" if is_for_script or name.lower() == "top" else name


def has_place(anchors: bytes, name: str) -> bool:
    return _has(anchors, _checksum(name)) or _has(anchors, _checksum(unquote(name)))


def _has(anchors: bytes, checksum: bytes) -> bool:
    """Halves the range until it is short, since a page may have 100,000 anchors and links."""
    low, high = 0, len(anchors)
    while high - low > _SCANNED_BYTES:
        middle = (low + high) // 2 // _SIZE * _SIZE
        low, high = (low, middle) if checksum < anchors[middle : middle + _SIZE] else (middle, high)
    return anchors.find(checksum, low, high) >= 0


def _checksum(name: str) -> bytes:
    return crc32(name.encode(errors="replace")).to_bytes(_SIZE)
