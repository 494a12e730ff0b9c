"""A sitemaps.org site map, with each page's links and assets in an extension namespace."""

import logging
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from trawline.crawl.urls import origin_of
from trawline.export.files import output_file
from trawline.export.places import STANDARD_OUTPUT
from trawline.rpc.json_format import iso_time
from trawline.v1.api_pb2 import Page

log = logging.getLogger(__name__)

_MAX_URLS = 50_000
_MAX_BYTES = 50_000_000  # The protocol allows 52,428,800, which leaves room for the root element.
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
_START = f'{_DECLARATION}<urlset {_NAMESPACE} xmlns:t="urn:trawline:sitemap:1">\n'.encode()
_END = b"</urlset>\n"
_SUFFIXES = re.compile(r"(?:\.xml)?(?:\.gz)?$")


class _Entry(NamedTuple):
    part: int  # The number of the file that it falls in.
    url: str
    xml: bytes


def write(pages: Iterable[Page], to: str) -> int:
    entries = _entries(page for page in pages if not page.removed)
    if to != STANDARD_OUTPUT:
        return _write_files(entries, to)
    with output_file(to) as stream:
        count, last = _write_urlset(entries, stream)
    if last and last.part > 1:
        log.warning("This site map is too large for search engines; export to a file to split it")
    return count


def _write_files(entries: Iterable[_Entry], to: str) -> int:
    """One file, or an index beside its parts. Which of the two is known only at the end."""
    total, names = 0, []
    with output_file(to) as stream, tempfile.TemporaryDirectory() as aside:
        for part, group in groupby(entries, itemgetter(0)):
            with Path(aside, str(part)).open("wb") as staged:
                count, last = _write_urlset(group, staged)
            total += count
            names.append(_SUFFIXES.sub(rf"-{part}\g<0>", to, count=1))
        if not names:
            _write_urlset([], stream)
        elif len(names) == 1:
            _copy(Path(aside, "1"), stream)
        else:
            for part, name in enumerate(names, 1):
                with output_file(name) as part_stream:
                    _copy(Path(aside, str(part)), part_stream)
            assert last
            stream.write(_index(origin_of(last.url), names))
    return total


def _entries(pages: Iterable[Page]) -> Iterator[_Entry]:
    part, urls, size = 1, 0, 0
    for page in pages:
        xml = _url_element(page).encode()
        if urls == _MAX_URLS or (urls and size + len(xml) > _MAX_BYTES):
            part, urls, size = part + 1, 0, 0
        urls += 1
        size += len(xml)
        yield _Entry(part, page.url, xml)


def _url_element(page: Page) -> str:
    lines = [f"<url>\n  <loc>{_address(page.url)}</loc>\n"]
    if page.change_time:
        lines.append(f"  <lastmod>{iso_time(page.change_time)}</lastmod>\n")
    lines += (f"  <t:link>{_address(url)}</t:link>\n" for url in page.links)
    lines += (f"  <t:asset>{_address(url)}</t:asset>\n" for url in page.assets)
    return "".join(lines) + "</url>\n"


def _address(url: str) -> str:
    """Browsers leave some characters as they are that RFC 3986, and so the protocol, forbids."""
    return escape(quote(url, safe="%/:?#[]@!$&'()*+,;="))


def _write_urlset(entries: Iterable[_Entry], stream: BinaryIO) -> tuple[int, _Entry | None]:
    count, last = 0, None
    stream.write(_START)
    for last in entries:
        stream.write(last.xml)
        count += 1
    stream.write(_END)
    return count, last


def _index(origin: str, names: list[str]) -> bytes:
    """An index needs whole URLs, so the parts are taken to be served from the site's root."""
    urls = (f"{origin}/{quote(Path(name).name)}" for name in names)
    lines = "".join(f"<sitemap><loc>{_address(url)}</loc></sitemap>\n" for url in urls)
    return f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n{lines}</sitemapindex>\n".encode()


def _copy(path: Path, stream: BinaryIO) -> None:
    with path.open("rb") as source:
        shutil.copyfileobj(source, stream)
