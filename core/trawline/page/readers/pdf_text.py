"""A PDF page's words, mended where the glyphs in a row say something else than the page does."""

import ctypes
import re
import unicodedata
from typing import NamedTuple

from pypdfium2 import PdfTextPage, raw

from trawline.page.readers.symbol_fonts import from_symbol_font

# PDFium gives this in place of a hyphen and the line break after it.
_BROKEN = "\ufffe"
_BROKEN_WORD = re.compile(rf"(?<![^\W_])([^\W_]*+){_BROKEN}(?=([^\W_]*))")
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = dict(
    zip(
        "\xb4`\xa8\u02c6^\u02dc~\xb8\u02c7\u02d8\u02d9\u02da\u02dd\xaf\u02db",
        "\u0301\u0300\u0308\u0302\u0302\u0303\u0303\u0327\u030c\u0306\u0307\u030a\u030b\u0304\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_MAY_BE_RAISED = re.compile(r"(?<=\d)[-\u2212]?\d")
_PRIVATE_SIGN = re.compile("[\uf020-\uf0ff]")
# Each place costs several calls into PDFium.
_MOST_PLACES = 2000
_TITLE_LINES = 30


class _Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    height: float


def mended_text(page: PdfTextPage) -> str:
    """With accents on their letters and a `^` before an exponent. Broken words are still marked."""
    text = page.get_text_range()
    characters = list(text)
    for sign in list(_PRIVATE_SIGN.finditer(text))[:_MOST_PLACES]:
        characters[sign.start()] = from_symbol_font(sign[0], _font(page, sign.start()))
    for accent in list(_ACCENT.finditer(text))[:_MOST_PLACES]:
        _place_accent(page, characters, accent.start())
    for digit in list(_MAY_BE_RAISED.finditer(text))[:_MOST_PLACES]:
        if _is_raised(page, digit.start()):
            characters[digit.start() - 1] += "^"
    return "".join(characters).replace("\r\n", "\n")


def _glyph(page: PdfTextPage, position: int) -> _Glyph:
    index = raw.FPDFText_GetCharIndexFromTextIndex(page, position)
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetLooseCharBox(page, index, box)
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    return _Glyph(box.left, box.right, y.value, box.top - box.bottom)


def _font(page: PdfTextPage, position: int) -> str:
    """`Symbol`, for `ABCDEF+SymbolMT`."""
    index, name = (
        raw.FPDFText_GetCharIndexFromTextIndex(page, position),
        ctypes.create_string_buffer(128),
    )
    raw.FPDFText_GetFontInfo(page, index, name, len(name), None)
    return re.sub(r"^\w+\+|(MT|-Regular)$", "", name.value.decode(errors="replace"))


def _place_accent(page: PdfTextPage, characters: list[str], at: int) -> None:
    """TeX draws an accent as a glyph of its own, over its letter."""
    accent = _glyph(page, at)
    middle = (accent.left + accent.right) / 2
    for near in (at + 1, at - 1, at + 2, at - 2):
        if not 0 <= near < len(characters) or not characters[near].isalpha():
            continue
        letter = _glyph(page, near)
        is_level = abs(letter.baseline - accent.baseline) < letter.height / 2
        if is_level and letter.left < middle < letter.right:
            marked = characters[near].replace("\u0131", "i") + _ACCENTS[characters[at]]
            characters[near], characters[at] = unicodedata.normalize("NFC", marked), ""
            return


def _is_raised(page: PdfTextPage, at: int) -> bool:
    base, glyph = _glyph(page, at - 1), _glyph(page, at)
    return glyph.height < 0.9 * base.height and glyph.baseline - base.baseline > base.height / 6


def largest_line(page: PdfTextPage) -> str:
    """Of the page's first lines, those in the largest type: the heading, if it has one."""
    found = list(re.finditer(r"\w[^\r\n]*", page.get_text_range()))[:_TITLE_LINES]
    heights = [round(_glyph(page, match.start()).height) for match in found]
    if not found or min(heights) == max(heights):
        return ""
    first = last = heights.index(max(heights))
    while heights[last + 1 : last + 2] == [heights[first]] and last < first + 2:
        last += 1
    characters = mended_text(page).split("\n")
    numbers = [match.string.count("\n", 0, match.start()) for match in found]
    return " ".join(characters[numbers[first] : numbers[last] + 1]).replace(_BROKEN, "-")


class BrokenWords:
    """Tells `hyphen-ation` from `third-party` at a line's end, by the rest of the document."""

    def __init__(self, pages: list[str]) -> None:
        text = "\n".join(pages).lower()
        breaks = _BROKEN_WORD.findall(text) if _BROKEN in text else []
        whole = re.sub(rf"(?<![^\W_])[^\W_]*+{_BROKEN}[^\W_]*", " ", text) if breaks else ""
        self._words = set(_WORD.findall(whole))
        self._compounds = set(re.findall(r"(?<![^\W_])([^\W_]++)-(?=([^\W_]+))", whole))
        joined = sum(start + end in self._words for start, end in breaks)
        self._is_hyphenated = joined > sum(pair in self._compounds for pair in breaks)
        # The readings that were passed over without proof, for search to find all the same.
        self.other_spellings: dict[str, None] = {}

    def mend(self, text: str) -> str:
        return _BROKEN_WORD.sub(self._mend, text) if _BROKEN in text else text

    def _mend(self, match: re.Match[str]) -> str:
        start, end = match[1].lower(), match[2].lower()
        if (start, end) in self._compounds or not (start + end).isalpha():
            return f"{match[1]}-"
        if start + end in self._words:
            return match[1]
        is_one_word = self._is_hyphenated and not {start, end} <= self._words
        self.other_spellings[f"{start} {end}" if is_one_word else start + end] = None
        return match[1] if is_one_word else f"{match[1]}-"
