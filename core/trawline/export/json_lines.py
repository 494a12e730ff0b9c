"""One JSON object a line."""

import re
from collections.abc import Iterable

import orjson

from trawline.export.files import output_file
from trawline.export.rows import row_of
from trawline.v1.api_pb2 import Page

# JSON allows these as they are, but terminals obey the control codes, and many readers take
# U+0085, U+2028 and U+2029 for the end of a line.
_C1_CONTROLS = re.compile(rb"\xc2[\x80-\x9f]")
_OTHERS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x7f\u2028\u2029"}


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        for page in pages:
            stream.write(json_line(row_of(page)))
            count += 1
    return count


def json_line(row: object) -> bytes:
    line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
    for raw, escaped in _OTHERS.items():
        if raw[-1] in line:  # Looking for one byte is far quicker.
            line = line.replace(raw, escaped)
    if 0xC2 not in line:
        return line
    return _C1_CONTROLS.sub(lambda match: b"\\u%04x" % match[0][1], line)
