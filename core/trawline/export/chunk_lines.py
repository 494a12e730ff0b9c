"""One JSON object for each chunk."""

from collections.abc import Iterable

from trawline.export.files import output_file
from trawline.export.json_lines import json_line
from trawline.rpc.json_format import to_plain
from trawline.v1.api_pb2 import Chunk, Page


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        for page in pages:
            if page.removed:
                row = to_plain(Chunk(url=page.url, page_url=page.url))
                stream.write(json_line(row | {"removed": True}))
            stream.writelines(json_line(to_plain(chunk)) for chunk in page.chunks)
            count += 1
    return count
