"""Writes a stream of pages in one of several formats, holding only a few in memory."""

from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import chain, islice
from typing import NamedTuple

from trawline.errors import InvalidInput, quoted
from trawline.v1.api_pb2 import Page, PageParts


class _Format(NamedTuple):
    # Has `write(pages, to) -> int`. Imported on use, since pyarrow and warcio are slow to load.
    module: str
    parts: PageParts


_FORMATS = {
    "jsonl": _Format("json_lines", PageParts(markdown=True)),
    "csv": _Format("spreadsheet", PageParts()),
    "parquet": _Format("parquet", PageParts(markdown=True)),
    "markdown": _Format("markdown_files", PageParts(markdown=True)),
    "warc": _Format("warc", PageParts(raw=True)),
    "sitemap-xml": _Format("sitemap_xml", PageParts(links=True)),
    "sitemap": _Format("sitemap_xml", PageParts(links=True)),
    "sitemap-html": _Format("sitemap_html", PageParts(links=True)),
}
FORMATS = tuple(_FORMATS)


def export(pages: Callable[[PageParts], Iterator[Page]], format: str, to: str) -> int:
    """Write to a path, `-` or an fsspec URL, and return the number of pages written.

    If the pages stop with an error, whatever was at `to` stays as it was. A reader that closes
    standard output early gives BrokenPipeError; other failures give a TrawlineError.
    """
    if format not in _FORMATS:
        raise InvalidInput(f"unknown format {quoted(format)}; the formats are {', '.join(FORMATS)}")
    if not to or "\0" in to:
        raise InvalidInput("give a path or URL to export to, or - for standard output")
    module, parts = _FORMATS[format]
    stream = pages(parts)
    # A refusal comes with the first page, and must come before any header is written.
    first = list(islice(stream, 1))
    written: int = import_module(f"{__name__}.{module}").write(chain(first, stream), to)
    return written
