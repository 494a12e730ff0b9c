"""The calls that answer with a file over HTTP: exports, changes and link reports."""

import asyncio
import logging
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from aiohttp import HttpVersion11, web

from trawline.check.files import report_download
from trawline.errors import TrawlineError, one_line
from trawline.export.change_lines import change_line
from trawline.export.download import Download, download, started
from trawline.v1 import api_pb2 as api
from trawline_api.transport.access import Call
from trawline_api.transport.http_messages import HEADERS, request_message

_STALLED_SECONDS = 600
_BLOCK_BYTES = 1 << 20

log = logging.getLogger("trawline")


async def file_response(request: web.Request, method: Any, call: Call) -> web.StreamResponse:
    message = request_message(request, method, await request.read())
    file = await asyncio.to_thread(_DOWNLOADS[method.name], call, message)
    response = web.StreamResponse(headers=HEADERS | file.headers)
    blocks = file.blocks
    if request.version < HttpVersion11:
        response.content_length, blocks = await asyncio.to_thread(_with_length, blocks)
    try:
        await response.prepare(request)
        while (block := await asyncio.to_thread(next, blocks, None)) is not None:
            async with asyncio.timeout(_STALLED_SECONDS):
                await response.write(block)
    except Exception as error:
        # The status has gone out. Without the body's last chunk, the client knows that it failed.
        is_bug = not isinstance(error, TrawlineError | OSError)
        log.warning("the download of %s broke off: %s", file.name, one_line(error), exc_info=is_bug)
        if request.transport:
            request.transport.abort()
    await asyncio.to_thread(blocks.close)
    return response


def _export(call: Call, request: api.DownloadRequest) -> Download:
    def pages(parts: api.PageParts) -> Iterator[api.Page]:
        export = api.ExportRequest(
            collection=request.collection,
            since_job_id=request.since_job_id,
            duplicates=request.duplicates,
            parts=parts,
        )
        return (page for response in call(export) for page in response.pages)

    return download(pages, request.format, request.chunk_size)


def _changes(call: Call, request: api.ListChangesRequest) -> Download:
    request.parts.CopyFrom(api.PageParts(markdown=True))
    blocks = (b"".join(map(change_line, response.changes)) for response in call(request))
    return Download("changes.jsonl", "application/x-ndjson", started(blocks))


def _link_problems(call: Call, request: api.ExportLinkProblemsRequest) -> Download:
    problems = (problem for response in call(request) for problem in response.problems)
    return report_download(problems, request.format)


_DOWNLOADS: dict[str, Callable[[Call, Any], Download]] = {
    "Export": _export,
    "ListChanges": _changes,
    "ExportLinkProblems": _link_problems,
}


def _with_length(blocks: Generator[bytes, None, None]) -> tuple[int, Generator[bytes, None, None]]:
    """Under HTTP/1.0, which proxies still speak, only a length tells a whole body from a part."""
    length = 0

    def spooled() -> Generator[bytes, None, None]:
        nonlocal length
        with closing(blocks), tempfile.TemporaryFile() as file:
            length = sum(map(file.write, blocks))
            file.seek(0)
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")

    ready = started(spooled())
    return length, ready
