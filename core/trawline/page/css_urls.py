"""The URLs in a style sheet."""

import re
from collections.abc import Iterator

_STRING = r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' """
# Comments, namespaces and plain strings are matched only so that what they hold is passed over.
_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z) | @(?:namespace|supports|(?:-moz-)?document)\b[^;{{]*+
    | (?P<imports>@import\s*+)? (?:
        (?<![\w-])url\(\s*+(?P<url>{_STRING} | (?:[^()\s"'\\]|\\[0-9a-f]{{1,6}}\s?|\\.)*+)\s*+\)
        | (?P<string>{_STRING}) (?P<density>\s++(?:[\d.]++(?:x|dppx)\b|type\())?
    ) | \\.""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)


def css_urls(css: str) -> Iterator[tuple[str, bool]]:
    """Each reference as written, and whether it is an `@import`."""
    for match in _TOKEN.finditer(css):
        is_import = bool(match["imports"])
        # A string with a density is an item of `image-set()`.
        if written := match["url"] or ((is_import or match["density"]) and match["string"]):
            unquoted = written[1:-1] if written[0] in "\"'" else written
            yield _ESCAPE.sub(_unescaped, unquoted), is_import


def _unescaped(match: re.Match[str]) -> str:
    if not match[1]:
        return match[2] or ""
    code = int(match[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
