"""The language that a URL promises, and the one that its text is in."""

import locale
import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

_CODES = frozenset(name[:2] for name in locale.locale_alias if name[2:3] in ("", "_"))
_TAG = r"([a-z]{2})(?:[-_](?:[a-z]{2}|hans|hant|latn|419))?"
_IN_PATH = re.compile(
    rf"/{_TAG}(?=[/?]|$)|\.{_TAG}(?=\.html?\b)|[?&](?:lang|language|locale|hl)={_TAG}(?=&|$)"
)
_IN_HOST = re.compile(rf"{_TAG}\.(?=[^.]+\.)")
# Those whose stop words tantivy has.
_RECOGNISED = {
    **{"da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish"},
    **{"fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch"},
    **{"no": "norwegian", "pt": "portuguese", "ru": "russian", "sv": "swedish"},
}
_SAMPLE_LENGTH = 1500
# Prose has twice this share of its own language's stop words, and far less of another's.
_STOP_WORD_SHARE = 0.12


def language_of(host: str, path: str) -> str:
    """As in `/da/`, `/pt-BR/`, `da.example.org`, `page.da.html` or `?lang=da`; else empty."""
    found = [*_IN_PATH.finditer(path.lower()), _IN_HOST.match(host)]
    return next(filter(None, map(_code, filter(None, found))), "")


def without_language(path: str) -> str:
    return _IN_PATH.sub(lambda found: "" if _code(found) else found[0], path.lower())


def _code(found: re.Match[str]) -> str:
    code = next(filter(None, found.groups()))
    return code if code in _CODES else ""


def likely_languages(text: str, candidates: Iterable[str]) -> set[str]:
    """Judged by stop words, or failing that by the script."""
    sample, codes = text[:_SAMPLE_LENGTH], sorted({"en", *filter(None, candidates)})
    words = len(_analyzer("").analyze(sample))
    left = {c: len(_analyzer(_RECOGNISED[c]).analyze(sample)) for c in codes if c in _RECOGNISED}
    best = min(left, key=left.__getitem__)
    if left[best] < words * (1 - _STOP_WORD_SHARE):
        return {best}
    # With no prose to go by, English is what sites most often leave untranslated.
    is_ascii = "".join(filter(str.isalpha, sample)).isascii()
    return {"en"} if is_ascii else set(codes) - left.keys()


@cache
def _analyzer(stop_words_of: str) -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer  # Slow to import.

    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase())
    return (builder.filter(Filter.stopword(stop_words_of)) if stop_words_of else builder).build()
