"""XHTML, read as the HTML that means the same."""

import re

from turbohtml import Document

from trawline.page.readers import html

# As HTML, `<script/>` would swallow the rest of the page.
_SELF_CLOSED = re.compile(
    rb"<(script|style|title|textarea|iframe|noscript|template|select|a)\b([^<>]*)/>"
)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def parse(body: bytes, content_type: str) -> Document:
    body = _CDATA.sub(lambda text: text[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;"), body)
    body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
    if declared := _XML_ENCODING.match(body):  # The header's own label comes first.
        content_type += f"; charset={declared[1].decode()}"
    return html.parse(body, content_type)
