"""A page as a row of JSON values."""

import re
from typing import Any

import orjson

from trawline.rpc.json_format import iso_time, to_plain
from trawline.v1.api_pb2 import Page

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def without_controls(text: str) -> str:
    """For a format that cannot escape the codes that a terminal obeys."""
    return _CONTROLS.sub(" ", text)


def row_of(page: Page) -> dict[str, Any]:
    return {
        "url": page.url,
        "collection": page.collection,
        "removed": page.removed,
        "title": page.title,
        "description": page.description,
        "language": page.language,
        "media_type": page.media_type,
        "fetch_time": iso_time(page.fetch_time) if page.fetch_time else None,
        "change_time": iso_time(page.change_time) if page.change_time else None,
        "aliases": list(page.aliases),
        "headings": list(page.headings),
        "fields": orjson.loads(page.fields_json or "{}"),
        "text": page.text,
        "markdown": page.markdown,
        "field_errors": [to_plain(error) for error in page.field_errors],
        "structured_data": orjson.loads(page.structured_data_json or "null"),
    }
