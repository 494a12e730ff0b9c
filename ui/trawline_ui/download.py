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
from trawline_ui.markup import table, tag

DOWNLOAD_PATH = "/trawline/download"
_ABOUT = {
    "jsonl": "A line of JSON for each page, with its text, Markdown and fields",
    "chunks": "A line of JSON for each section, for a vector store",
    "csv": "A row for each page, for a spreadsheet",
    "parquet": "A typed table, for data frames",
    "markdown": "A zip archive with a Markdown file for each page",
    "llms-txt": "A list of the pages, for language models",
    "llms-full-txt": "Every page's Markdown in one file",
    "warc": "The pages as they were served, for web archives",
    "sitemap-xml": "A sitemap for search engines",
    "sitemap-html": "A sitemap for people",
}


def downloads(collection: str) -> Markup:
    rows = (
        (
            tag("a", name, href=address.to(DOWNLOAD_PATH, collection=collection, format=name)),
            _ABOUT.get(name, ""),
        )
        for name in FORMATS
    )
    return table(("Format", "What you get"), rows)


def error_response(error: TrawlineError) -> Response:
    status = {InvalidInput: 400, NotFound: 404}.get(type(error), 503)
    return PlainTextResponse(sentence(str(error)), status)


def send_download(request: Request) -> Response:
    def pages(parts: PageParts) -> Iterator[Page]:
        return client().pages(request.query_params.get("collection", ""), parts=parts)

    try:
        file = download(pages, request.query_params.get("format", ""))
    except TrawlineError as error:
        return error_response(error)
    return StreamingResponse(file.blocks, headers=file.headers | {"Cache-Control": "no-store"})
