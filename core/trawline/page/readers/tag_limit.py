"""Bounds the number of elements in a page, since each costs memory however small it is.

Past the limit a page keeps its text, and for a while its links, headings and landmarks.
"""

import codecs
import re
from collections import Counter

from trawline.page.tags import BLOCKS, HEADINGS, vocabulary

MAX_TAGS = 150_000
_MAX_WITH_ESSENTIALS = MAX_TAGS + 60_000
_ESSENTIAL = HEADINGS | vocabulary("a aside footer header main nav script style")
_SEPARATING = BLOCKS | {"br", "option"}
_LINE_BYTES = 2_000
_TOKEN = re.compile(
    rb"""<!--.*?(?:-->|\Z) | <[!?][^>]*+>?
    | <(?P<raw>script|style)\b.*?(?:</(?P=raw)[^>]*+>|\Z)
    | <(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+>?""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def within_tag_limit(body: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The markup to parse and its encoding: for nearly every page, those that were given."""
    if not _has_too_many_tags(body):
        return body, encoding
    if body.startswith(_UTF16_MARKS) or (encoding or "").lower().startswith("utf-16"):
        big_endian = (encoding or "").lower() == "utf-16be" and not body.startswith(_UTF16_MARKS)
        body = body.decode("utf-16-be" if big_endian else "utf-16", "replace").encode()
        encoding = "utf-8"
    return _Thinner().thin(body), encoding


def _has_too_many_tags(body: bytes) -> bool:
    if len(body) < 3 * MAX_TAGS or (count := body.count(b"<")) <= MAX_TAGS:
        return False
    # Of end tags, only `</p>` and `</br>` can make an element.
    lowered = body.lower()
    return count - body.count(b"</") + lowered.count(b"</p") + lowered.count(b"</br") > MAX_TAGS


class _Thinner:
    def __init__(self) -> None:
        self._output = bytearray()
        self._count = 0
        self._line_start = 0
        # Start tags that were dropped, and whose end tags must not close anything else.
        self._dropped: Counter[str] = Counter()

    def thin(self, body: bytes) -> bytes:
        position = 0
        for token in _TOKEN.finditer(body):
            self._output += body[position : token.start()]
            position = token.end()
            name = (token["name"] or token["raw"] or b"").decode("latin-1").lower()
            if self._keeps(name, is_end=bool(token["end"])):
                self._output += token[0]
            elif name in _SEPARATING:
                self._separate()
        return bytes(self._output + body[position:])

    def _keeps(self, name: str, is_end: bool) -> bool:
        # Unknown names share one count, or a page could invent millions.
        key = name if name in _SEPARATING or name in _ESSENTIAL else ""
        if is_end and self._dropped[key]:
            self._dropped[key] -= 1
            return False
        if self._count < (_MAX_WITH_ESSENTIALS if name in _ESSENTIAL else MAX_TAGS):
            self._count += not is_end or name in ("p", "br")  # These two end tags make elements.
            return True
        self._dropped[key] += not is_end
        return is_end and name in _ESSENTIAL

    def _separate(self) -> None:
        if len(self._output) - self._line_start > _LINE_BYTES:
            self._output += b"<br>"
            self._line_start = len(self._output)
        elif not self._output.endswith(b" "):
            self._output += b" "
