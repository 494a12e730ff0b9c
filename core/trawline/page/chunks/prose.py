"""Splits a long paragraph at its lines, sentences or words, outside links and code."""

import re
from collections.abc import Iterator, Sequence

from trawline.page.markdown.escapes import CODE_SPAN

_LINK = r"\[(?:\\.|`[^`]*+`|\[[^\[\]]*+\]|[^\[\]\\])*+\]\([^)\s]*+\)"
_FORMULA = r"\$\$[^$`\n]++\$\$|\$[^$`\n]{1,300}\$"
_UNBROKEN = re.compile(rf"\\.|{CODE_SPAN}|{_LINK}|{_FORMULA}")
_EMPHASIS = re.compile(r"\*+[^*\n]{1,80}\*+")
_GAPS = (
    re.compile(r"(?<! ) *\n"),
    re.compile(r"(?<=[.!?\u061f\u0964]) +|(?<=[\u3002\uff01\uff1f]) *"),
    re.compile(r" +"),
)
_MARKUP = re.compile(r"\\[!-/:-;=-@\[-`{-~]|([\\`*\[\]$<])")
_CHARACTER = r"(?:\\.|&#?\w{1,6};|.)"
_LONGEST_CHARACTER = 9


def split_prose(text: str, size: int) -> Iterator[tuple[str, str]]:
    """Parts of at most `size` characters, each with the gap before it."""
    masked = _EMPHASIS.sub(_mask, _UNBROKEN.sub(_mask, text)) if len(text) > size else text
    for gap, part in _split("", text, masked, size, _GAPS):
        if len(part) <= size:
            yield gap, part
        else:
            yield from _split_as_plain_text(gap, as_plain_text(part), size)


def as_plain_text(markdown: str) -> str:
    """Half of a code span is no longer code, and what it holds must not turn into markup."""

    def escaped(match: re.Match[str]) -> str:
        return "&lt;" if match[1] == "<" else f"\\{match[1]}" if match[1] else match[0]

    return _MARKUP.sub(escaped, markdown)


def _split_as_plain_text(gap: str, text: str, size: int) -> Iterator[tuple[str, str]]:
    slices = re.compile(f"{_CHARACTER}{{1,{min(100, size // _LONGEST_CHARACTER)}}}")
    for word_gap, word in _split(gap, text, text, size, _GAPS):
        parts = [word] if len(word) <= size else slices.findall(word)
        yield from (("" if number else word_gap, part) for number, part in enumerate(parts))


def _mask(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def _split(
    gap: str, text: str, masked: str, size: int, gaps: Sequence[re.Pattern[str]]
) -> Iterator[tuple[str, str]]:
    """At the first kind of gap, then at the next within each part that is still too long."""
    if len(text) <= size or not gaps:
        yield gap, text
        return
    start = 0
    for end, next_start in [*(m.span() for m in gaps[0].finditer(masked)), (len(text), len(text))]:
        if end > start:
            yield from _split(gap, text[start:end], masked[start:end], size, gaps[1:])
            gap = text[end:next_start]
        start = next_start
