"""HTML."""

import re
from contextlib import suppress

import turbohtml
from turbohtml import Document

from trawline.page.readers.tag_limit import within_tag_limit

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([^\s\"';,]+)", re.IGNORECASE)


def parse(body: bytes, content_type: str) -> Document:
    label = match[1] if (match := _CHARSET.search(content_type)) else None
    body, label = within_tag_limit(body, label)
    with suppress(LookupError):  # Browsers pass over a label that they do not know.
        return _parse(body, label)
    return _parse(body, None)


def parse_text(html: str) -> Document:
    return parse(html.encode(errors="replace"), "charset=utf-8")


def _parse(body: bytes, label: str | None) -> Document:
    # Shadow roots stay in the tree as templates, where selectors can reach them.
    return turbohtml.parse(
        body, encoding=label, positions=False, allow_declarative_shadow_roots=False
    )
