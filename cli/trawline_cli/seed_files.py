"""Seed files as people save them: a plain, Markdown or JSON list, or a table with a URL column."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from publicsuffixlist import PublicSuffixList

from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 500
# Bounds how far an unclosed quote is followed, which keeps reading linear.
_MAX_LINES_PER_ROW = 50

_COMMENT = re.compile(r'\s*"?#(?!"?[\t;,|])')
_TRAILING_COMMENT = re.compile(r"\s#.*")
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|urlset|sitemapindex)[\s>]", re.I)
_JSON = re.compile(r'\s*(?:\[\s*["{]|\{\s*")')
_LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\d+[.)]) +(?![ ;,|])")
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)\s*")
_URL_HEADING = re.compile(r"urls?", re.I)
_LIKELY_HEADING = re.compile(
    r"(?:(?:seed|start|page|site|web|website|target|source|full)[ _-]?)?"
    r"(?:url|uri|link|href|site|page|homepage|domain|host|address|addresse|seed)s?:?",
    re.I,
)
_WITH_SCHEME = re.compile(r"https?://[^\s,;|/?#]+(?:[/?#].*)?", re.I)
_WITHOUT_SCHEME = re.compile(
    r"(?://)?(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]+\]|[a-z][\w-]*(?=:\d)"
    r"|(?:[\w-]+\.)+(?P<suffix>[^\W\d_][\w-]+)\.?)(?::\d+)?(?P<path>[/?#].*)?",
    re.I,
)
_PRIVATE_SUFFIXES = frozenset({"test", "example", "localhost", "local", "internal", "lan"})
# Top-level domains that, in a table, more often end a file name.
_FILE_SUFFIXES = frozenset({"md", "py", "sh", "zip", "mov", "java"})


@dataclass(frozen=True, slots=True)
class SeedFile:
    """Distinct normalised URLs in file order, and one message for each line that gave none."""

    urls: list[str]
    problems: list[str]


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class _Layout(NamedTuple):
    delimiter: str | None  # None for a plain list
    column: int
    header: _Row | None


def read_seed_file(data: bytes) -> SeedFile:
    """Read UTF-8 seeds. Raises InvalidInput when it is unclear where the URLs are."""
    if b"\0" in data:
        raise InvalidInput("the seed file is not UTF-8 text; save it as a UTF-8 list or CSV")
    lines, is_list = _lines(data.decode("utf-8-sig", "replace"))
    layout = _list_layout(lines) if is_list else _find_layout(lines)
    urls: dict[str, None] = {}
    problems = []
    for row in _rows(lines, layout.delimiter, start=layout.header.line if layout.header else 0):
        try:
            urls[_seed(row, layout)] = None
        except InvalidInput as error:
            problems.append(f"line {row.line}: {error}")
    return SeedFile(list(urls), problems)


def _lines(text: str) -> tuple[list[str], bool]:
    """Also whether the format shows that it is no table, so that a comma is part of its URL."""
    if _MARKUP.match(text):
        raise InvalidInput(
            "the seed file is XML or HTML, not a list; give a sitemap's or a page's URL as a seed"
        )
    if _JSON.match(text):
        return _json_list(text), True
    items = [_LIST_MARKER.sub("", line) for line in re.split(r"\r\n|\r|\n", text)]
    links = list(map(_MARKDOWN_LINK.fullmatch, items))
    return [link[1] if link else item for link, item in zip(links, items, strict=True)], any(links)


def _json_list(text: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        values = json.loads(text)
        if isinstance(values, list) and all(isinstance(value, str) for value in values):
            return values
    raise InvalidInput('a seed file in JSON must be one list of URLs, as in ["a.org", "b.org"]')


def _seed(row: _Row, layout: _Layout) -> str:
    value = row.cell(layout.column)
    if not value:
        raise InvalidInput("the URL column is empty")
    if "\ufffd" in value:
        raise InvalidInput(f"{_quoted(value)} is not UTF-8; save the file as UTF-8")
    # Without this, any word, number or email address would pass for a host name.
    shaped = _WITH_SCHEME.fullmatch(value) or _WITHOUT_SCHEME.fullmatch(value)
    if not shaped or (layout.delimiter is None and len(value.split()) > 1):
        raise InvalidInput(f"{_quoted(value)} is not a URL")
    if layout.header and any(row.cells[len(layout.header.cells) :]):
        # An unquoted delimiter may have cut the URL short, unless what follows is prose.
        rest = row.cells[layout.column + 1 :]
        if layout.delimiter != "\t" and not any(" " in cell for cell in rest):
            raise InvalidInput(
                f'more cells than the header; quote values with "{layout.delimiter}"'
            )
    return seed_url(value)


def _quoted(value: str) -> str:
    shown = "".join(char if char.isprintable() else "\ufffd" for char in value[:80])
    return f'"{shown}…"' if len(value) > 80 else f'"{shown}"'


def _rows(lines: list[str], delimiter: str | None, start: int = 0) -> Iterator[_Row]:
    """The rows from line `start` + 1 on, without comments and blank ones."""
    index = start
    while index < len(lines):
        line, used = lines[index], 1
        if _COMMENT.match(line):
            cells = []
        elif delimiter is None:
            cells = [_TRAILING_COMMENT.sub("", line).strip().strip(_DELIMITERS).strip("\"'<>")]
        elif '"' in line:
            cells, used = _quoted_cells(lines[index : index + _MAX_LINES_PER_ROW], delimiter)
        else:
            cells = line.split(delimiter)
        if any(cells := [cell.strip() for cell in cells]):
            yield _Row(index + 1, cells)
        index += used


def _quoted_cells(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The cells of the row that starts at lines[0], and how many lines it spans."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        # A stray quote must not swallow the rows below it.
        return [cell.strip(' "') for cell in lines[0].split(delimiter)], 1


def _find_layout(lines: list[str]) -> _Layout:
    samples = {mark: list(islice(_rows(lines, mark), _SAMPLE_ROWS)) for mark in _DELIMITERS}
    for delimiter, rows in samples.items():
        if layout := _layout_named_url(rows, delimiter):
            return layout
    delimiter = max(samples, key=lambda mark: _table_evidence(samples[mark], mark))
    if _table_evidence(samples[delimiter], delimiter) >= 0.5:
        return _layout_by_content(samples[delimiter], delimiter)
    if (listed := _list_layout(lines)).header is None:
        for delimiter, rows in samples.items():
            _refuse_if_evenly_split(rows, delimiter)
    return listed


def _list_layout(lines: list[str]) -> _Layout:
    leading = _leading(list(islice(_rows(lines, None), _SAMPLE_ROWS)))
    header = next((row for row in leading if _LIKELY_HEADING.fullmatch(row.cells[0])), None)
    return _Layout(None, 0, header)


def _layout_named_url(rows: list[_Row], delimiter: str) -> _Layout | None:
    for row in rows:
        columns = [n for n, cell in enumerate(row.cells) if _URL_HEADING.fullmatch(cell)]
        if len(columns) > 1:
            raise InvalidInput(f"line {row.line}: several columns are named url; keep one")
        if _url_columns(row):
            return None
        if columns and len(row.cells) > 1:
            return _Layout(delimiter, columns[0], row)
    return None


def _table_evidence(rows: list[_Row], delimiter: str) -> float:
    """The share of rows with a URL that are cells, rather than one URL holding the delimiter."""
    found = [(row, columns) for row in rows if (columns := _url_columns(row))]
    if not found:
        return 0
    header_widths = {len(row.cells) for row in _leading(rows)} - {1}
    under_header = sum(len(row.cells) in header_widths for row, _ in found)
    if under_header * 2 > len(found):
        return 1 + under_header / len(found)
    split = (row for row, columns in found if len(row.cells) > 1)
    return sum(delimiter == "\t" or not _reads_as_one_url(row) for row in split) / len(found)


def _reads_as_one_url(row: _Row) -> bool:
    first, *rest = (_TRAILING_COMMENT.sub("", cell).strip() for cell in row.cells)
    path = first.split("//", 1)[-1].partition("/")[2]
    if not _is_url(first) or not path or path.endswith("/"):
        return False
    return all(cell and " " not in cell and "@" not in cell for cell in rest)


def _refuse_if_evenly_split(rows: list[_Row], delimiter: str) -> None:
    found = [row for row in rows if _url_columns(row)]
    widths = {len(row.cells) for row in found}
    if len(found) > 1 and len(widths) == 1 and widths != {1}:
        raise InvalidInput(
            f'line {found[0].line}: cannot tell whether "{delimiter}" is part of the URL in '
            f"{_quoted(delimiter.join(found[0].cells))}; add a first line that names the "
            'columns, or one that says only "url"'
        )


def _layout_by_content(rows: list[_Row], delimiter: str) -> _Layout:
    counts = Counter(column for row in rows for column in _url_columns(row))
    column, *others = sorted(n for n, count in counts.items() if count * 2 > max(counts.values()))
    if others:
        numbers = " and ".join(str(n + 1) for n in (column, *others))
        raise InvalidInput(f'columns {numbers} hold URLs; give the one to crawl the header "url"')
    leading = _leading(rows)
    named = [row for row in leading if _LIKELY_HEADING.fullmatch(row.cell(column))]
    worded = [
        row
        for row in leading
        if sum(map(bool, row.cells)) > 1 and re.fullmatch(r"[^\d:/.@]+", row.cell(column))
    ]
    return _Layout(delimiter, column, next(iter(named + worded), None))


def _leading(rows: list[_Row]) -> list[_Row]:
    return list(takewhile(lambda row: not _url_columns(row), rows))


def _url_columns(row: _Row) -> list[int]:
    return [column for column, cell in enumerate(row.cells) if _is_url(cell)]


def _is_url(text: str) -> bool:
    """Stricter than validation, because this picks the URL column from among all others."""
    if _WITH_SCHEME.fullmatch(text):
        return True
    match = _WITHOUT_SCHEME.fullmatch(text)
    if not match or not match["suffix"]:
        return bool(match and (match["path"] or ":" in text))
    suffix = match["suffix"].lower()
    if suffix in _FILE_SUFFIXES:
        return bool(match["path"]) or text.startswith("www.")
    return suffix in _PRIVATE_SUFFIXES or bool(_known_suffixes().publicsuffix(f"a.b.{suffix}"))


@cache
def _known_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)
