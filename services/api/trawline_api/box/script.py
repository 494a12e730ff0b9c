"""Serves this folder's scripts and style as one file, search.js."""

import gzip
import hashlib
import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from aiohttp import web

# They share one scope, and the last one starts the box.
_PARTS = ("elements.js", "searcher.js", "results.js", "panel.js", "box.js", "start.js")
_HEADERS = {
    "Content-Type": "text/javascript; charset=utf-8",
    "Cache-Control": "public, max-age=3600, stale-while-revalidate=86400",
    "Vary": "Accept-Encoding",
    "X-Content-Type-Options": "nosniff",
    # For pages that load it as a module, check its integrity, or isolate themselves.
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


class _Script(NamedTuple):
    plain: bytes
    gzipped: bytes
    version: str


@cache
def _script() -> _Script:
    folder = files(__package__)
    style = json.dumps((folder / "style.css").read_text("utf-8"))
    code = "\n".join((folder / name).read_text("utf-8") for name in _PARTS)
    data = f'(() => {{\n"use strict";\nconst STYLE = {style};\n{code}}})();\n'.encode()
    return _Script(data, gzip.compress(data, mtime=0), hashlib.sha256(data).hexdigest()[:16])


def script_text() -> str:
    return _script().plain.decode()


def script_response(request: web.Request) -> web.Response:
    script = _script()
    headers = _HEADERS | {"ETag": f'W/"{script.version}"'}
    if any(tag.value == script.version for tag in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return web.Response(body=script.gzipped, headers=headers | {"Content-Encoding": "gzip"})
    return web.Response(body=script.plain, headers=headers)
