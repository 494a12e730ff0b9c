"""The export formats. This imports no protobuf, so that `trawline --help` is quick."""

from pathlib import PurePath
from typing import NamedTuple


class Format(NamedTuple):
    # Has `write(pages, to) -> int`. Imported on use, since pyarrow and warcio are slow to load.
    module: str
    # The fields of `PageParts` that it needs.
    parts: tuple[str, ...] = ()
    # A file with this ending gets this format.
    suffix: str = ""
    # It holds pages' bytes unchanged, which a terminal would take for commands.
    is_binary: bool = False


DEFAULT_FORMAT = "jsonl"
FORMATS = {
    "jsonl": Format("json_lines", ("markdown",)),
    "csv": Format("spreadsheet", suffix=".csv"),
    "parquet": Format("parquet", ("markdown",), ".parquet", is_binary=True),
    "markdown": Format("markdown_files", ("markdown",)),
    "warc": Format("warc", ("raw",), ".warc", is_binary=True),
    "sitemap-xml": Format("sitemap_xml", ("links",), ".xml"),
    "sitemap-html": Format("sitemap_html", ("links",), ".html"),
}
ALIASES = {"sitemap": "sitemap-xml"}


def format_for(path: str) -> str:
    suffix = PurePath(path.lower().removesuffix(".gz")).suffix
    fitting = (name for name, format in FORMATS.items() if suffix and format.suffix == suffix)
    return next(fitting, DEFAULT_FORMAT)
