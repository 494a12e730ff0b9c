"""Downloads of a collection, which the dashboard's server passes on from the API."""

from collections.abc import Iterator

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from trawline.errors import InvalidInput, NotFound, TrawlineError
from trawline.export.download import download
from trawline.export.formats import FORMATS
from trawline.v1.api_pb2 import Page, PageParts
from trawline.wording import sentence
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.markup import tag

DOWNLOAD_PATH = "/trawline/download"


def download_links(collection: str) -> Markup:
    links = (
        tag("a", name, href=address.to(DOWNLOAD_PATH, collection=collection, format=name))
        for name in FORMATS
    )
    return tag("p.facts", tag("span", "Download the collection as"), *links)


def send_download(request: Request) -> Response:
    def pages(parts: PageParts) -> Iterator[Page]:
        return client().pages(request.query_params.get("collection", ""), parts=parts)

    try:
        file = download(pages, request.query_params.get("format", ""))
    except TrawlineError as error:
        status = {InvalidInput: 400, NotFound: 404}.get(type(error), 503)
        return PlainTextResponse(sentence(str(error)), status)
    return StreamingResponse(file.blocks, headers=file.headers | {"Cache-Control": "no-store"})
