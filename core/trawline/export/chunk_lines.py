"""One JSON object for each chunk."""

from collections.abc import Iterable

from trawline.export.files import output_file
from trawline.export.json_lines import json_line
from trawline.v1.api_pb2 import Chunk, Page


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        for page in pages:
            if page.removed:
                row = chunk_row(Chunk(url=page.url, page_url=page.url))
                stream.write(json_line(row | {"removed": True}))
            stream.writelines(json_line(chunk_row(chunk)) for chunk in page.chunks)
            count += 1
    return count


def chunk_row(chunk: Chunk) -> dict[str, object]:
    """Spelt out, since `to_plain` would take most of an export's time."""
    return {
        "id": chunk.id,
        "url": chunk.url,
        "page_url": chunk.page_url,
        "title": chunk.title,
        "headings": list(chunk.headings),
        "markdown": chunk.markdown,
        "hash": chunk.hash,
    }
