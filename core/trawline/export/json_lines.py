"""One JSON object a line."""

from collections.abc import Iterable

import orjson

from trawline.export.files import output_file
from trawline.export.rows import row_of
from trawline.v1.api_pb2 import Page

# JSON allows these as they are, but many readers take them for the end of a line.
_LINE_BREAKS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        for page in pages:
            line = orjson.dumps(row_of(page), option=orjson.OPT_APPEND_NEWLINE)
            for raw, escaped in _LINE_BREAKS.items():
                line = line.replace(raw, escaped)
            stream.write(line)
            count += 1
    return count
