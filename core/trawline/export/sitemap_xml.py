"""A sitemaps.org site map, with each page's links and assets in an extension namespace."""

import logging
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from itertools import count
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from trawline.crawl.urls import origin_of
from trawline.errors import InvalidInput
from trawline.export.files import output_file
from trawline.export.places import STANDARD_OUTPUT, shown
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


@dataclass(slots=True)
class _Part:
    """The `url` elements of one file, gathered on disk."""

    path: Path
    urls: int = 0
    size: int = 0


def write(pages: Iterable[Page], to: str) -> int:
    """A map may name one host. The largest gets `to`, and the others files beside it."""
    with output_file(to) as stream, tempfile.TemporaryDirectory() as aside:
        sites = _gather((page for page in pages if not page.removed), Path(aside))
        sizes = {origin: sum(part.urls for part in parts) for origin, parts in sites.items()}
        largest, *others = sorted(sites, key=lambda origin: (-sizes[origin], origin)) or [""]
        if to == STANDARD_OUTPUT:
            _write_one_document(sites, stream)
        else:
            _write_site(largest, sites.get(largest, []), to, stream)
            _write_beside({origin: sites[origin] for origin in others}, to)
    return sum(sizes.values())


def _gather(pages: Iterable[Page], aside: Path) -> dict[str, list[_Part]]:
    sites: dict[str, list[_Part]] = defaultdict(list)
    paths = (aside / str(number) for number in count())
    for page in pages:
        xml, parts = _url_element(page).encode(), sites[origin_of(page.url)]
        if not parts or parts[-1].urls == _MAX_URLS or parts[-1].size + len(xml) > _MAX_BYTES:
            parts.append(_Part(next(paths)))
        parts[-1].urls += 1
        parts[-1].size += len(xml)
        with parts[-1].path.open("ab") as file:  # There may be more hosts than open files.
            file.write(xml)
    return sites


def _write_one_document(sites: dict[str, list[_Part]], stream: BinaryIO) -> None:
    if len(sites) > 1:
        raise InvalidInput(
            f"a site map may name one host, and these pages are on {len(sites):,}; "
            "give -o FILE to get a file for each"
        )
    parts = next(iter(sites.values()), [])
    _write_urlset(parts, stream)
    if len(parts) > 1:
        log.warning("This site map is too large for search engines; export to a file to split it")


def _write_site(origin: str, parts: list[_Part], name: str, stream: BinaryIO) -> None:
    """One map, or an index with its parts beside it."""
    if len(parts) <= 1:
        _write_urlset(parts, stream)
        return
    names = [_beside(name, str(number)) for number in range(1, len(parts) + 1)]
    for part, part_name in zip(parts, names, strict=True):
        with output_file(part_name) as part_stream:
            _write_urlset([part], part_stream)
    stream.write(_index(origin, names))


def _write_beside(sites: dict[str, list[_Part]], to: str) -> None:
    for origin, parts in sites.items():
        label = origin.removeprefix("https://").replace("://", "_")
        name = _beside(to, re.sub(r"[^\w.-]", "_", label))
        with output_file(name) as stream:
            _write_site(origin, parts, name, stream)
        log.warning("The site map of %s is %s", origin, shown(name))


def _beside(name: str, label: str) -> str:
    return _SUFFIXES.sub(rf"-{label}\g<0>", name, count=1)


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


def _write_urlset(parts: Iterable[_Part], stream: BinaryIO) -> None:
    stream.write(_START)
    for part in parts:
        with part.path.open("rb") as source:
            shutil.copyfileobj(source, stream)
    stream.write(_END)


def _index(origin: str, names: list[str]) -> bytes:
    """An index needs whole URLs, so the parts are taken to be served from the site's root."""
    urls = (f"{origin}/{quote(Path(name).name)}" for name in names)
    lines = "".join(f"<sitemap><loc>{_address(url)}</loc></sitemap>\n" for url in urls)
    return f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n{lines}</sitemapindex>\n".encode()
