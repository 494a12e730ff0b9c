"""A page with the real search box in it, which searches through the dashboard and needs no key."""

import json
from pathlib import Path

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from trawline.errors import InvalidInput, TrawlineError
from trawline.rpc.json_format import from_plain, to_plain
from trawline.v1.api_pb2 import SearchRequest
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.download import error_response
from trawline_ui.markup import tag

_PATH = "/trawline/box/"
_OWN_SCRIPT = Path(__file__).parent / "static" / "box_preview.js"
_PAGE = Markup("""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>Search box · Trawline</title>
<link rel="icon" href="data:,">
<body style="max-width: 40rem; margin: 3rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui">
<p><a href="{back}">← Back to the collection</a></p>
<h1 style="overflow-wrap: anywhere">{name}</h1>
<p>This is the box as your visitors get it. Press / to start typing.</p>
<script src="box_preview.js"></script>
<script src="search.js" data-key="preview" data-collection="{name}"></script>""")


def preview_link(collection: str) -> Markup:
    href = address.to(_PATH, collection=collection)
    return tag("a.button", "Try the box", href=href, target="_blank", rel="noopener")


def routes() -> list[Route]:
    return [
        Route(_PATH, _send_page),
        Route(f"{_PATH}box_preview.js", lambda _: FileResponse(_OWN_SCRIPT)),
        Route(f"{_PATH}search.js", _send_script),
        Route(f"{_PATH}v1/Search", _search, methods=["POST"]),
    ]


def _send_page(request: Request) -> Response:
    name = request.query_params.get("collection", "")
    back = address.to("/collections", name=name, tab="box")
    return HTMLResponse(_PAGE.format(name=name, back=back))


def _send_script(_: Request) -> Response:
    try:
        return Response(client().search_box().script, media_type="text/javascript")
    except TrawlineError as error:
        return error_response(error)


async def _search(request: Request) -> Response:
    try:
        search = from_plain(SearchRequest(), await request.json())
        return JSONResponse(to_plain(await run_in_threadpool(client().calls.Search, search)))
    except json.JSONDecodeError:
        return error_response(InvalidInput("the body is not JSON"))
    except TrawlineError as error:
        return error_response(error)
