"""A link report as a file."""

import codecs
import csv
import io
from collections.abc import Generator, Iterable, Iterator, Sequence

import orjson

from trawline.errors import InvalidInput, quoted
from trawline.export.download import Download, started
from trawline.export.spreadsheet import cell
from trawline.rpc.json_format import to_plain
from trawline.runtime.batches import batched
from trawline.v1.links_pb2 import LinkProblem

Blocks = Generator[bytes, None, None]

_COLUMNS = ("url", "state", "problem", "detail", "status", "redirect", "kind", "is_external")
_ROWS_PER_BLOCK = 1000


def report_download(problems: Iterable[LinkProblem], format: str = "") -> Download:
    """Returns once the first bytes are made, so a request that is refused raises here."""
    if (format := format or "jsonl") not in _FORMATS:
        raise InvalidInput(f"format must be one of {', '.join(_FORMATS)}, not {quoted(format)}")
    write, media_type = _FORMATS[format]
    return Download(f"links.{format}", media_type, started(write(problems)))


def _json_lines(problems: Iterable[LinkProblem]) -> Blocks:
    return (orjson.dumps(to_plain(problem)) + b"\n" for problem in problems)


def _json_list(problems: Iterable[LinkProblem]) -> Blocks:
    lines = _json_lines(problems)
    yield b"[" + next(lines, b"")
    yield from (b"," + line for line in lines)
    yield b"]\n"


def _spreadsheet(problems: Iterable[LinkProblem]) -> Blocks:
    """A row for each page that has each link. Without the mark, Excel reads a legacy encoding."""
    blocks = map(_csv, batched(_rows(problems), _ROWS_PER_BLOCK))
    yield codecs.BOM_UTF8 + _csv([(*_COLUMNS, "page", "text")]) + next(blocks, b"")
    yield from blocks


def _rows(problems: Iterable[LinkProblem]) -> Iterator[Sequence[str]]:
    for problem in problems:
        plain = to_plain(problem)
        about = [cell(plain[name]) for name in _COLUMNS]
        for page, text in zip(problem.pages or [""], problem.texts or [""], strict=True):
            yield *about, cell(page), cell(text)


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


_FORMATS = {
    "jsonl": (_json_lines, "application/x-ndjson"),
    "json": (_json_list, "application/json"),
    "csv": (_spreadsheet, "text/csv; charset=utf-8"),
}
