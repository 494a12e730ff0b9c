"""Picks the reader for a page, and adds what its headers say."""

import re

from trawline.crawl.documents import header
from trawline.crawl.urls import resolve
from trawline.page.markup import decode_text, parse_markup
from trawline.page.media_types import PDF, TEXT
from trawline.page.readers.html import read_html
from trawline.page.readers.reading import Reading, clean, line, refresh_of, robots_directives
from trawline.v1.pipeline_pb2 import Fetched

_LANGUAGE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")
_CANONICAL = re.compile(r"<([^<>]*)>[^<,]*?\brel\s*=\s*\"?canonical", re.IGNORECASE)


def read(fetched: Fetched, body: bytes, media_type: str, agent: str) -> Reading:
    url, content_type = fetched.link.url, header(fetched, "content-type")
    if media_type == PDF:
        from trawline.page.readers.pdf import read_pdf  # Slow to import, and seldom needed.

        reading = read_pdf(body)
    elif media_type == TEXT:
        text = clean(decode_text(body, content_type).replace("\r\n", "\n"))
        reading = Reading(text=text, title=line(text.lstrip().partition("\n")[0][:200]))
    else:
        reading = read_html(parse_markup(body, media_type, content_type), url, agent)
    for field in fetched.headers:
        if field.name == "x-robots-tag":
            reading.directives |= robots_directives(field.value, agent)
        elif field.name == "content-language":
            reading.language = reading.language or field.value
        elif field.name == "link" and (match := _CANONICAL.search(field.value)):
            reading.canonical = reading.canonical or resolve(url, match[1]) or ""
        elif field.name == "refresh":
            _add_refresh(reading, *refresh_of(field.value, url), url)
    declared = _LANGUAGE.match(reading.language)
    reading.language = declared[1].lower() if declared else ""
    return reading


def _add_refresh(reading: Reading, seconds: int, target: str | None, url: str) -> None:
    if not target or target == url:
        return
    if seconds == 0:
        reading.redirect = target
    elif target not in reading.links:
        reading.links.append(target)
