"""The raw pages as a web archive."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from warcio.statusandheaders import StatusAndHeaders  # type: ignore[import-untyped]
from warcio.warcwriter import WARCWriter  # type: ignore[import-untyped]

from trawline import __version__
from trawline.export.files import output_file
from trawline.rpc.json_format import iso_time
from trawline.v1.api_pb2 import Page

# These describe the body as it travelled, and the stored body is decoded.
_TRANSPORT_HEADERS = frozenset({"content-encoding", "transfer-encoding", "content-length"})
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    # Each record is compressed by itself, so that readers can seek to it.
    with output_file(to, gzip_by_name=False) as stream:
        writer = WARCWriter(stream, gzip=to.endswith(".gz"), warc_version="1.1")
        info = {"software": f"Trawline/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record("", info))
        for page in pages:
            writer.write_record(_record(writer, page))
            count += 1
    return count


def _record(writer: Any, page: Page) -> Any:
    body = b"removed: true\r\n" if page.removed else page.body
    time = page.change_time if page.removed else page.fetch_time
    return writer.create_warc_record(
        page.url,
        "metadata" if page.removed else "response",
        payload=BytesIO(body),
        length=len(body),
        http_headers=None if page.removed else _http_headers(page, len(body)),
        warc_headers_dict={"WARC-Date": iso_time(time)} if time else {},
    )


def _http_headers(page: Page, length: int) -> Any:
    headers = [
        (header.name, _CONTROLS.sub(" ", header.value))
        for header in page.headers
        if _HEADER_NAME.fullmatch(header.name) and header.name.lower() not in _TRANSPORT_HEADERS
    ]
    if page.media_type and not any(name.lower() == "content-type" for name, _ in headers):
        headers.append(("Content-Type", _CONTROLS.sub(" ", page.media_type)))
    return StatusAndHeaders("200 OK", [*headers, ("Content-Length", str(length))], "HTTP/1.1")
