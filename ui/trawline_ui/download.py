"""Downloads of a collection or a link report, passed on from the API."""

from collections.abc import Iterator, Mapping

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from trawline.errors import InvalidInput, NotFound, TrawlineError
from trawline.export.download import Download, download
from trawline.export.formats import FORMATS
from trawline.v1.api_pb2 import Page, PageParts
from trawline.v1.links_pb2 import LinkFilter
from trawline.wording import sentence
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.markup import table, tag

DOWNLOAD_PATH = "/trawline/download"
LINK_FILTERS = tuple(LinkFilter.DESCRIPTOR.fields_by_name)
_REPORT_FORMATS = {"csv": "CSV", "json": "JSON", "jsonl": "JSON Lines"}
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
    return tag("div.formats", table(("Format", "What you get"), rows))


def report_links(job_id: str, filters: Mapping[str, str]) -> Iterator[Markup]:
    for name, label in _REPORT_FORMATS.items():
        yield tag("a", label, href=address.to(DOWNLOAD_PATH, job=job_id, format=name, **filters))


def error_response(error: TrawlineError) -> Response:
    status = {InvalidInput: 400, NotFound: 404}.get(type(error), 503)
    return PlainTextResponse(sentence(str(error)), status)


def send_download(request: Request) -> Response:
    values = request.query_params
    try:
        file = _link_report(values) if "job" in values else _collection(values)
    except TrawlineError as error:
        return error_response(error)
    return StreamingResponse(file.blocks, headers=file.headers | {"Cache-Control": "no-store"})


def _collection(values: Mapping[str, str]) -> Download:
    def pages(parts: PageParts) -> Iterator[Page]:
        return client().pages(values.get("collection", ""), parts=parts)

    return download(pages, values.get("format", ""))


def _link_report(values: Mapping[str, str]) -> Download:
    from trawline.check.files import report_download  # Slow to import.

    filters = {name: values[name] for name in LINK_FILTERS if name in values}
    problems = client().link_problems(values["job"], **filters)
    return report_download(problems, values.get("format", ""))
