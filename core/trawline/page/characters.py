"""One spelling for text that looks the same."""

import re
from contextlib import suppress

MAX_LINE = 1000
# Icon fonts draw their pictures at private-use code points.
_UNSEEN = re.compile("[\u200b\ufeff\ue000-\uf8ff\U000f0000-\U0010ffff]")
# Looking for these bytes is far quicker than the expression, and rules out most text.
_UNSEEN_IN_UTF8 = (b"\xee", b"\xef", b"\xf3", b"\xf4")


def clean(text: str) -> str:
    """Composed characters and plain spaces, without invisible characters and icons."""
    if text.isascii():
        return text
    text = text.replace("\xa0", " ")
    if "\xad" in text:  # Several times quicker than a `replace` that finds nothing.
        text = text.replace("\xad", "")
    with suppress(UnicodeEncodeError):
        text.encode("latin-1")
        return text  # These characters need nothing more, and this test is the quickest.
    encoded = text.encode(errors="replace")
    if "\u200b" in text or any(byte in encoded for byte in _UNSEEN_IN_UTF8):
        text = _UNSEEN.sub("", text)
    from turbohtml.detect import normalize  # Thrice as quick as Python's, but slow to import.

    return normalize("NFC", text)


def line(text: str) -> str:
    """Clean text on one line of bounded length."""
    return " ".join(clean(text[: 4 * MAX_LINE]).split())[:MAX_LINE]


def decode_text(body: bytes, content_type: str) -> str:
    from w3lib.encoding import html_to_unicode  # Slow to import, and HTML does not need it.

    return html_to_unicode(content_type, body)[1]
