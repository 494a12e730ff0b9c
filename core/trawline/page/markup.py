"""Stored bytes as an HTML tree, and the URLs in it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

import turbohtml
from turbohtml import Document

from trawline.crawl.urls import join, request_url, resolve
from trawline.page.media_types import MARKDOWN, XHTML

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([^\s\"';,]+)", re.IGNORECASE)
# As HTML, an XHTML `<script/>` would swallow the rest of the page.
_SELF_CLOSED = re.compile(
    rb"<(script|style|title|textarea|iframe|noscript|template|select|a)\b([^<>]*)/>"
)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ASSETS = (
    "img[src], script[src], source[src], video, audio[src], track[src], embed[src], object[data],"
    " img[srcset], source[srcset], link[rel~=stylesheet i], link[rel~=icon i], link[rel~=preload i]"
)


def parse_markup(body: bytes, media_type: str, content_type: str) -> Document:
    """HTML, XHTML or Markdown."""
    if media_type == MARKDOWN:
        from markdown_it import MarkdownIt

        renderer = MarkdownIt().enable(["table", "strikethrough"])
        return turbohtml.parse(renderer.render(decode_text(body, content_type)), positions=False)
    if media_type == XHTML:
        body = _CDATA.sub(lambda text: text[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;"), body)
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
        if declared := _XML_ENCODING.match(body):  # The header's own label comes first.
            content_type += f"; charset={declared[1].decode()}"
    options = {"positions": False, "allow_declarative_shadow_roots": False}
    if label := _CHARSET.search(content_type):
        with suppress(LookupError):  # Browsers pass over a label that they do not know.
            return turbohtml.parse(body, encoding=label[1], **options)
    return turbohtml.parse(body, encoding=None, **options)


def decode_text(body: bytes, content_type: str) -> str:
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body)[1]


def base_of(document: Document, url: str) -> str:
    given = (base.attr("href") for base in document.iter_elements("base"))
    first = next((href for href in given if href is not None), None)
    href = join(url, first) if first else None
    return request_url(href) if href else url


def links_of(document: Document, base: str) -> list[str]:
    """The distinct pages that a document links to or frames, in order."""
    hrefs = [element.attr("href") for element in document.iter_elements(("a", "area"))]
    hrefs += [element.attr("src") for element in document.iter_elements(("frame", "iframe"))]
    return resolve_all(base, hrefs, document.encoding)


def resolve_all(base: str, hrefs: Iterable[str | None], encoding: str | None = None) -> list[str]:
    path = base.partition("?")[0]
    folder = path[: path.rfind("/") + 1]
    urls = []
    for href in dict.fromkeys([href.partition("#")[0] for href in hrefs if href]):
        if "?" in href and not href.isascii():
            href = _encode_query(href, encoding or "utf-8")
        # Pages of one folder share most links, but these few depend on the page itself.
        own = href[:1] <= " " or href[0] == "?" or (":" in href and "//" not in href)
        urls.append(
            _resolve(base if own else folder, href) if len(href) < 512 else resolve(base, href)
        )
    return [url for url in dict.fromkeys(urls) if url]


_resolve = lru_cache(maxsize=1 << 16)(resolve)


def _encode_query(href: str, encoding: str) -> str:
    """Browsers send a link's query in the page's own encoding."""
    path, _, query = re.sub(r"[\t\r\n]", "", href).strip(" ").partition("?")
    with suppress(LookupError):
        if not encoding.lower().startswith("utf"):
            encoded = query.encode(encoding, "xmlcharrefreplace")
            return f"{path}?{quote(encoded, safe=bytes(range(36, 127)) + b'!')}"
    return href


def assets_of(document: Document, base: str) -> list[str]:
    """Images, scripts, style sheets and media."""
    hrefs = []
    for element in document.select(_ASSETS):
        hrefs += [element.attr(name) for name in ("src", "href", "data", "poster")]
        candidates = (element.attr("srcset") or "").split(", ")
        hrefs += [words[0] for words in map(str.split, candidates) if words]
    return resolve_all(base, hrefs)
