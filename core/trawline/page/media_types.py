"""The media types that Trawline reads."""

HTML = "text/html"
XHTML = "application/xhtml+xml"
TEXT = "text/plain"
MARKDOWN = "text/markdown"
PDF = "application/pdf"

_READABLE = {HTML: HTML, XHTML: XHTML, TEXT: TEXT, MARKDOWN: MARKDOWN, PDF: PDF}
_READABLE |= {"text/x-markdown": MARKDOWN, "application/x-pdf": PDF}
_BY_SUFFIX = {"md": MARKDOWN, "markdown": MARKDOWN, "pdf": PDF}
_UNTOLD = ("application/octet-stream", "binary/octet-stream")


def declared_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def readable_type(content_type: str, url: str, body: bytes | None = None) -> str | None:
    """How to read a response, or None if it cannot be. Without `body`, a first opinion."""
    declared = declared_type(content_type)
    if declared == HTML:
        return HTML
    by_suffix = _BY_SUFFIX.get(url.partition("?")[0].rpartition(".")[2].lower())
    # Many servers have no type for Markdown, and file stores have none for anything.
    if by_suffix and (not declared or declared in _UNTOLD or declared == TEXT):
        return by_suffix
    if declared:
        return _READABLE.get(declared)
    if body is None:
        return HTML
    if body.startswith(b"%PDF-"):
        return PDF
    return None if b"\0" in body[:512] else HTML if b"<" in body[:512] else TEXT
