"""Finds a name in a page, since reference pages describe many under one heading."""

import re
from collections.abc import Sequence

from trawline_api.mcp.paging import Part

_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
# List or heading marks, emphasis or code marks, and a word such as `class`.
_ENTRY_START = r"^[-*#| ]{0,20}[*`]{1,3}(?:\w{1,20} )?"


def find_mention(parts: Sequence[Part], text: str, is_anchor: bool) -> tuple[int, int] | None:
    """The part and the piece of the entry that begins with `text`, or else of its first mention.

    The entry of an anchor such as `re.Match.group` may have only the end of that name.
    """
    words = r"\s+".join(map(re.escape, text.split()))
    steps = words.split(r"\.") if is_anchor else [words]
    entries = [
        _ENTRY_START + r"\.".join(steps[n:]) + r"(?!\w)" for n in range(len(steps)) if steps[n]
    ]
    pieces = {
        (number, index): _LINK_TARGET.sub("]", piece).replace("\\", "")
        for number, part in enumerate(parts)
        for index, piece in enumerate(part.pieces)
    }
    for pattern in (*entries, rf"(?<!\w){words}(?!\w)", words):
        search = re.compile(pattern, re.IGNORECASE | re.MULTILINE).search
        if found := next((place for place, piece in pieces.items() if search(piece)), None):
            return found
    return None
