"""Writes a stream of pages in one of several formats, holding only a few in memory."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from trawline.errors import InvalidInput
from trawline.export.formats import format_named

if TYPE_CHECKING:
    from trawline.v1.api_pb2 import Page, PageParts


def export(
    pages: Callable[["PageParts"], Iterator["Page"]], format: str, to: str, chunk_size: int = 0
) -> int:
    """Write to a path, `-` or an fsspec URL, and return the number of pages written.

    If the pages stop with an error, whatever was at `to` stays as it was. A reader that closes
    standard output early gives BrokenPipeError; other failures give a TrawlineError.
    """
    from pkgutil import resolve_name  # `--help` imports this package too.

    from trawline.export.places import is_stream, is_terminal
    from trawline.rpc.json_format import from_plain
    from trawline.v1.api_pb2 import PageParts

    chosen = format_named(format)
    if not to or "\0" in to:
        raise InvalidInput("give a path or URL to export to, or - for standard output")
    if chosen.is_binary and is_terminal(to):
        raise InvalidInput(f"{format} is not text for a terminal; give -o FILE, or pipe it on")
    if chunk_size and "chunks" not in chosen.parts:
        raise InvalidInput(f"a chunk size is for the format chunks, not {format}")
    parts = () if chosen.streams_without_parts and is_stream(to) else chosen.parts
    stream = pages(from_plain(PageParts(), dict.fromkeys(parts, True) | {"chunk_size": chunk_size}))
    # A refusal comes with the first page, and must come before any header is written.
    first = list(islice(stream, 1))
    written: int = resolve_name(f"{__name__}.{chosen.writer}")(chain(first, stream), to)
    return written
