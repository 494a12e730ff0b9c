"""An export as one file that a web server sends while it is being made."""

import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from trawline.export import export
from trawline.export.files import output_file, output_folder
from trawline.export.formats import DEFAULT_FORMAT, Format, format_named
from trawline.export.places import Stream
from trawline.v1.api_pb2 import Page, PageParts

_BLOCK_BYTES = 64 << 10
_LONGEST_STEM = 100
_ZIP = "application/zip"


class Download(NamedTuple):
    # Only ASCII letters, digits and `._-`.
    name: str
    media_type: str
    # If they end in an error, the file's end has not been given. Close them to stop early.
    blocks: Generator[bytes, None, None]

    @property
    def headers(self) -> dict[str, str]:
        disposition = f'attachment; filename="{self.name}"'
        return {"Content-Type": self.media_type, "Content-Disposition": disposition}


def download(
    pages: Callable[[PageParts], Iterator[Page]], format: str = "", chunk_size: int = 0
) -> Download:
    """Returns once the first bytes are made, so a request that is refused raises here."""
    format = format or DEFAULT_FORMAT
    chosen, collections = format_named(format), list[str]()

    def noted(parts: PageParts) -> Iterator[Page]:
        for page in pages(parts):
            collections[:] = [page.collection]
            yield page

    write: Callable[[str], object] = partial(export, noted, format, chunk_size=chunk_size)
    if chosen.may_be_several_files:
        chosen, write = _made_aside(chosen, write)
    blocks = started(_blocks(lambda file: write(Stream(chosen.download_name, file))))
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", "".join(collections))[:_LONGEST_STEM].strip(".-")
    return Download(chosen.download_name.format(stem or "pages"), chosen.media_type, blocks)


def _made_aside(
    chosen: Format, write: Callable[[str], object]
) -> tuple[Format, Callable[[str], object]]:
    """Only the finished export shows whether it is one file or needs an archive."""
    aside = tempfile.TemporaryDirectory()
    try:
        write(f"{aside.name}/{chosen.download_name}")
    except BaseException:
        aside.cleanup()
        raise
    paths = sorted(Path(aside.name).iterdir())

    def send_file(to: str) -> None:
        with aside, output_file(to) as stream:
            stream.write(paths[0].read_bytes())

    def send_archive(to: str) -> None:
        with aside, output_folder(to) as folder:
            for path in paths:
                folder.write(path.name, path.read_bytes())

    if len(paths) == 1:
        return chosen, send_file
    return chosen._replace(download_name="{}-sitemaps.zip", media_type=_ZIP), send_archive


def _blocks(write: Callable[[BinaryIO], object]) -> Generator[bytes, None, None]:
    """The last block waits for the writer to succeed, since one that fails still writes the
    footer that makes a file look whole."""

    def write_and_close(file: BinaryIO) -> None:
        with suppress(BrokenPipeError), file:
            write(file)

    read_end, write_end = os.pipe()
    with ThreadPoolExecutor(1) as thread, os.fdopen(read_end, "rb") as source:
        writing = thread.submit(write_and_close, os.fdopen(write_end, "wb"))
        held = source.read(_BLOCK_BYTES)
        while block := source.read(_BLOCK_BYTES):
            yield held
            held = block
        writing.result()
        yield held


def started(blocks: Generator[bytes, None, None]) -> Generator[bytes, None, None]:
    """The same blocks, with the first already made."""

    def resumed() -> Generator[bytes, None, None]:
        try:
            first = list(islice(blocks, 1))
            yield b""
            yield from first
            yield from blocks
        finally:
            blocks.close()

    next(result := resumed())
    return result
