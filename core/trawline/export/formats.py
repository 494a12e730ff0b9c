"""The export formats. This imports no protobuf, so that `trawline --help` is quick."""

import os
from typing import NamedTuple

from trawline.errors import InvalidInput, quoted


class Format(NamedTuple):
    # `module:function`, which takes `(pages, to)` and returns their number. Imported on use, since
    # pyarrow and warcio are slow to load.
    writer: str
    # What a download is called, with `{}` for the collection, and its type.
    download_name: str
    media_type: str
    # The fields of `PageParts` that it needs.
    parts: tuple[str, ...] = ()
    # A file whose name ends so gets this format.
    ending: str = ""
    # It holds pages' bytes unchanged, which a terminal would take for commands.
    is_binary: bool = False
    may_be_several_files: bool = False
    # Only the files beside the main one need `parts`, and a stream gets none of those.
    streams_without_parts: bool = False


_LINES, _TEXT, _MARKDOWN = "application/x-ndjson", "text/plain; charset=utf-8", ("markdown",)
DEFAULT_FORMAT = "jsonl"
FORMATS = {
    "jsonl": Format("json_lines:write", "{}.jsonl", _LINES, _MARKDOWN),
    "chunks": Format("chunk_lines:write", "{}-chunks.jsonl", _LINES, ("chunks",)),
    "csv": Format("spreadsheet:write", "{}.csv", "text/csv; charset=utf-8", ending=".csv"),
    "parquet": Format(
        *("parquet:write", "{}.parquet", "application/vnd.apache.parquet", _MARKDOWN, ".parquet"),
        is_binary=True,
    ),
    "markdown": Format("markdown_files:write", "{}-markdown.zip", "application/zip", _MARKDOWN),
    "llms-txt": Format(
        "llms_txt:write", "llms.txt", _TEXT, _MARKDOWN, "llms.txt", streams_without_parts=True
    ),
    "llms-full-txt": Format(
        "llms_txt:write_full", "llms-full.txt", _TEXT, _MARKDOWN, "llms-full.txt"
    ),
    "warc": Format("warc:write", "{}.warc", "application/warc", ("raw",), ".warc", is_binary=True),
    "sitemap-xml": Format(
        *("sitemap_xml:write", "sitemap.xml", "application/xml", ("links",), ".xml"),
        may_be_several_files=True,
    ),
    "sitemap-html": Format(
        "sitemap_html:write", "{}-sitemap.html", "text/html; charset=utf-8", ("links",), ".html"
    ),
}
_ALIASES = {"sitemap": "sitemap-xml"}


def format_named(name: str) -> Format:
    if found := FORMATS.get(_ALIASES.get(name, name)):
        return found
    raise InvalidInput(f"unknown format {quoted(name)}; the formats are {', '.join(FORMATS)}")


def format_for(path: str) -> str:
    if path.endswith("/") or (path != "-" and os.path.isdir(path)):  # noqa: PTH112
        return "markdown"
    path = path.lower().removesuffix(".gz")
    if path.endswith(".md"):
        return "llms-full-txt"
    fitting = (name for name, each in FORMATS.items() if each.ending and path.endswith(each.ending))
    return next(fitting, DEFAULT_FORMAT)
