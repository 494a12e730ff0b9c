"""Writes a stream of pages in one of several formats, holding only a few in memory."""

from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import chain, islice
from typing import TYPE_CHECKING

from trawline.errors import InvalidInput, quoted
from trawline.export.formats import ALIASES, FORMATS

if TYPE_CHECKING:
    from trawline.v1.api_pb2 import Page, PageParts


def export(pages: Callable[["PageParts"], Iterator["Page"]], format: str, to: str) -> int:
    """Write to a path, `-` or an fsspec URL, and return the number of pages written.

    If the pages stop with an error, whatever was at `to` stays as it was. A reader that closes
    standard output early gives BrokenPipeError; other failures give a TrawlineError.
    """
    from trawline.export.places import is_terminal  # `--help` imports this package too.
    from trawline.v1.api_pb2 import PageParts

    if (chosen := FORMATS.get(ALIASES.get(format, format))) is None:
        raise InvalidInput(f"unknown format {quoted(format)}; the formats are {', '.join(FORMATS)}")
    if not to or "\0" in to:
        raise InvalidInput("give a path or URL to export to, or - for standard output")
    if chosen.is_binary and is_terminal(to):
        raise InvalidInput(f"{format} is not text for a terminal; give -o FILE, or pipe it on")
    stream = pages(PageParts(**dict.fromkeys(chosen.parts, True)))
    # A refusal comes with the first page, and must come before any header is written.
    first = list(islice(stream, 1))
    written: int = import_module(f"{__name__}.{chosen.module}").write(chain(first, stream), to)
    return written
