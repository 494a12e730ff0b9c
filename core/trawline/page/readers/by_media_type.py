"""Reads a page with the reader of its media type, and adds what its headers say."""

import re
from functools import partial

from trawline.crawl.documents import header
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve
from trawline.page.markup import parse_markup
from trawline.page.media_types import is_document, reader_of
from trawline.page.readers.directives import refresh_of, robots_directives
from trawline.page.readers.reading import NO_SELECTORS, PageLinks, Reading, Selectors
from trawline.page.readers.tree import read_tree, read_tree_links
from trawline.page.rules import Extractor
from trawline.v1.pipeline_pb2 import Fetched

_LANGUAGE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")
_CANONICAL = re.compile(r"<([^<>]*)>[^<,]*?\brel\s*=\s*\"?canonical", re.IGNORECASE)
_NO_RULES = Extractor([])
_WHOLE_BODY = Selectors(content="body", remove=("[data-page-margins]",))


def read(
    fetched: Fetched, body: bytes, media_type: str, agent: str, rules: Extractor = _NO_RULES
) -> Reading:
    url, content_type = fetched.link.url, header(fetched, "content-type")
    extract_fields = None
    if tree := parse_markup(body, media_type, content_type):
        extract_fields = rules.prepare(tree, url)
        selectors = _WHOLE_BODY if is_document(media_type) else rules.selectors(url)
        reading = read_tree(tree, url, agent, selectors)
        if is_document(media_type) and not reading.text:
            reading.skip = Reason.NO_TEXT
    else:
        reading = reader_of(media_type).read(body, content_type)
    _add_headers(reading, fetched, agent)
    if fetched.ignores_robots:
        reading.directives.clear()
    if extract_fields:  # Before the language loses its region, which settles the order in dates.
        reading.extract_fields = partial(extract_fields, reading.language)
    declared = _LANGUAGE.match(reading.language)
    reading.language = declared[1].lower() if declared else ""
    return reading


def read_links(
    fetched: Fetched, body: bytes, media_type: str, selectors: Selectors = NO_SELECTORS
) -> PageLinks:
    """Every link of a stored page in full, and its anchors.

    A crawl does not store these, since they are about as large as the text.
    """
    url = fetched.link.url
    if tree := parse_markup(body, media_type, header(fetched, "content-type")):
        return read_tree_links(tree, url, selectors)
    reader = reader_of(media_type)
    return reader.read_links(body, url) if hasattr(reader, "read_links") else PageLinks()


def _add_headers(reading: Reading, fetched: Fetched, agent: str) -> None:
    url = fetched.link.url
    for field in fetched.headers:
        if field.name == "x-robots-tag":
            reading.directives |= robots_directives(field.value, agent)
        elif field.name == "content-language":
            reading.language = reading.language or field.value
        elif field.name == "link" and (match := _CANONICAL.search(field.value)):
            reading.canonical = reading.canonical or resolve(url, match[1]) or ""
        elif field.name == "refresh":
            _add_refresh(reading, *refresh_of(field.value, url), url)


def _add_refresh(reading: Reading, seconds: int, target: str | None, url: str) -> None:
    if not target or target == url:
        return
    if seconds == 0:
        reading.redirect = target
    elif target not in reading.links:
        reading.links.append(target)
