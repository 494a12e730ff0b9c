"""Sitemaps and feeds, recognised by their content: names and media types often lie."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from xml.parsers import expat

import can_ada

# The limit of sitemaps.org.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

_SNIFF_BYTES = 16 * 1024
_SNIFF_LINES = 20
_ENTRY_OF_ROOT = {
    "urlset": "url",
    "sitemapindex": "sitemap",
    "rss": "item",
    "rdf": "item",
    "feed": "entry",
}
_PROLOG_PART = re.compile(
    rb"\s+|\xef\xbb\xbf|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.S
)
_ROOT = re.compile(rb"<(?:[\w.-]+:)?(\w+)[\s/>]")
_DECLARED_ENCODING = re.compile(rb"""encoding\s*=\s*["']([\w-]+)""")
_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)", re.S
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_URL_LINE = re.compile(rb"https?://\S+", re.I)


class SitemapError(Exception):
    """The body is too large to read as a sitemap."""


@dataclass(frozen=True, slots=True)
class Sitemap:
    """Distinct absolute http(s) URLs, in the order listed."""

    pages: list[str]
    sitemaps: list[str]
    # Why reading stopped early, if it did. The lists hold what came before.
    damage: str = ""
    # When pages last changed, for those whose entries say.
    times: dict[str, float] = field(default_factory=dict)


def read_sitemap(body: bytes, url: str) -> Sitemap | None:
    """Read an XML sitemap or index, a text list, RSS or Atom; None for anything else.

    An index never lists itself in the result. Longer cycles are the caller's to stop.
    """
    body, damage = _unpack(body)
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = codecs.BOM_UTF8 + body.decode("utf-16", "replace").encode()
    start = 0
    while part := _PROLOG_PART.match(body, start, _SNIFF_BYTES):
        start = part.end()
    root = _ROOT.match(body, start, _SNIFF_BYTES)
    if root and (kind := root[1].decode().lower()) in _ENTRY_OF_ROOT:
        # The parser never sees the DTD, so it has no entity to expand or load.
        return _read_xml(_decode(body[start:], prolog=body[:start]), kind, url, damage)
    if not root and _is_url_list(body[start:_SNIFF_BYTES]):
        lines = (line.decode(errors="replace") for line in _listed_lines(body[start:]))
        return Sitemap(_absolute((url, line) for line in lines if _has_scheme(line)), [], damage)
    return None


def _unpack(body: bytes) -> tuple[bytes, str]:
    damage = ""
    # Twice, for servers that compress a .gz file again without saying so.
    for _ in range(2):
        if body.startswith(b"\x1f\x8b"):
            body, damage = _gunzip(body)
        if len(body) > MAX_SITEMAP_BYTES:
            raise SitemapError(f"larger than the sitemap limit of {MAX_SITEMAP_BYTES >> 20} MiB")
    return body, damage


def _gunzip(body: bytes) -> tuple[bytes, str]:
    output = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            while output.tell() <= MAX_SITEMAP_BYTES and (chunk := file.read1(1 << 16)):
                output.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        # Bytes after a whole stream, such as a cache's comment, cost nothing.
        if not str(error).startswith("Not a gzipped file"):
            return output.getvalue(), f"damaged gzip: {error}"
    return output.getvalue(), ""


def _decode(xml: bytes, prolog: bytes) -> str:
    declared = _DECLARED_ENCODING.search(prolog)
    if declared and not prolog.startswith(codecs.BOM_UTF8):
        # The declaration was just read as ASCII, so a label that disagrees with that is wrong.
        with suppress(LookupError, UnicodeError):
            if b"<a.b>".decode(label := declared[1].decode(), "replace") == "<a.b>":
                return xml.decode(label, "replace")
    return xml.decode(errors="replace")


def _listed_lines(text: bytes) -> Iterator[bytes]:
    return (line for line in map(bytes.strip, text.splitlines()) if line and line[:1] != b"#")


def _is_url_list(head: bytes) -> bool:
    if b"://" not in head:
        return False
    sample = list(_listed_lines(head))[:_SNIFF_LINES]
    urls = [bool(_URL_LINE.fullmatch(line)) for line in sample]
    return sum(urls) * 2 > len(urls) and urls[0]


def _has_scheme(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def _absolute(links: Iterable[tuple[str, str]]) -> list[str]:
    urls: dict[str, None] = {}
    for base, link in links:
        with suppress(ValueError):
            if link and _has_scheme(url := (can_ada.parse(base) + link).href):
                urls[url] = None
    return list(urls)


def _read_xml(xml: str, kind: str, url: str, damage: str) -> Sitemap | None:
    reader = _EntryReader(_ENTRY_OF_ROOT[kind], url)
    # Namespaces stay off: real sitemaps misspell them and use prefixes that they never declare.
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    xml = _CDATA_OR_BARE_AMPERSAND.sub(_escape_ampersand, _NOT_XML.sub("", xml))
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        if not reader.finished:
            damage = damage or f"damaged XML: {expat.ErrorString(error.code)}"
    urls = _absolute(reader.links)
    if kind == "sitemapindex":
        return Sitemap([], [listed for listed in urls if listed != url], damage)
    # RDF carries much besides RSS 1.0.
    return Sitemap(urls, [], damage, _times(reader.dates)) if urls or kind != "rdf" else None


def _times(dates: Iterable[tuple[tuple[str, str], str]]) -> dict[str, float]:
    times = {}
    for link, date in dates:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(date)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            times.update(dict.fromkeys(_absolute([link]), seconds))
    return times


def _escape_ampersand(match: re.Match[str]) -> str:
    return "&amp;" if match[0] == "&" else match[0]


@dataclass(slots=True)
class _Element:
    prefix: str
    name: str
    base: str
    text: list[str] = field(default_factory=list)


class _EntryReader:
    """Collects one (base, link) pair for each entry, without building a tree."""

    _MAX_DEPTH = 4  # rss, channel, item, link
    _MAX_BASE_LENGTH = 512

    def __init__(self, entry_name: str, url: str) -> None:
        self.links: list[tuple[str, str]] = []
        self.dates: list[tuple[tuple[str, str], str]] = []
        self.finished = False
        self._entry_name = entry_name
        self._open = [_Element("", "", url)]
        self._depth = 0
        self._fields: dict[str, tuple[str, str]] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > self._MAX_DEPTH:
            return
        prefix, _, name = tag.lower().rpartition(":")
        base = self._open[-1].base
        # Every link repeats its base, so a huge one would multiply the size of the result.
        if 0 < len(declared := attributes.get("xml:base", "")) <= self._MAX_BASE_LENGTH:
            base = next(iter(_absolute([(base, declared)])), base)
        element = _Element(prefix, name, base)
        if "href" in attributes and attributes.get("rel", "alternate") == "alternate":
            element.text.append(attributes["href"])
        self._open.append(element)

    def text(self, text: str) -> None:
        if self._depth <= self._MAX_DEPTH:
            self._open[-1].text.append(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self.finished = self._depth == 0
        if self._depth >= self._MAX_DEPTH:
            return
        element, parent = self._open.pop(), self._open[-1]
        text = "".join(element.text).strip()
        if parent.name == self._entry_name:
            # Another prefix marks an extension, such as an image's own <loc>.
            if text and element.prefix in (parent.prefix, ""):
                self._fields.setdefault(element.name, (element.base, text))
        elif element.name == self._entry_name and self._depth <= 2:
            self._end_entry(element.base, text)

    def _end_entry(self, base: str, own_text: str) -> None:
        fields, self._fields = self._fields, {}
        # A guid, or text with no <loc> around it, counts only when it is plainly a URL.
        fallback = fields.get("guid", (base, own_text))
        if link := fields.get("loc") or fields.get("link"):
            self.links.append(link)
            if date := fields.get("lastmod") or fields.get("updated"):
                self.dates.append((link, date[1]))
        elif _has_scheme(fallback[1]):
            self.links.append(fallback)
