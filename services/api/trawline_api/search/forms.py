"""Other forms of a word: without accents, as a stem, and as the parts of a name."""

import os.path
import re
import unicodedata
from functools import lru_cache

# Accents on Latin, Greek and Cyrillic letters, and the optional vowels of Hebrew and Arabic.
_ACCENTS = [*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x653)]
# Unicode does not take these apart.
_LETTERS = dict(zip("ßæœøđðłıþ", ("ss", "ae", "oe", "o", "d", "d", "l", "i", "th"), strict=True))
_PLAIN = dict.fromkeys(_ACCENTS, "") | str.maketrans(_LETTERS)
# Capitals stay together, as in `HTTPServer` and `URLs`, but for one that starts a word.
_PART = re.compile(r"[A-Z]{2,}(?![a-z]{2})[^A-Z_]*|[^_][^A-Z_]*")

# The Snowball stemmers that tantivy has, by language code.
_SNOWBALL = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nb": "norwegian",
    "nl": "dutch",
    "nn": "norwegian",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
# tantivy's English list has 33 words, and none of those that make a question.
_ENGLISH_STOP_WORDS = frozenset(
    """
    a about am an and any are as at be been being but by can cannot cant could did do does doesn
    doesnt doing don dont for from had has have having he her here his how i if in into is isn isnt
    it its me my of on or our s shall she should so some such t than that the their them then there
    these they this those to us was we were what whats when where whether which who whom whose why
    will with would you your
    """.split()  # noqa: SIM905
)


def unaccented(word: str) -> str:
    """Also takes ligatures apart. The case stays as it is."""
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word).translate(_PLAIN)
    return "".join(unicodedata.normalize("NFC", letters).split()) or word


def common_start(words: list[str]) -> str:
    return os.path.commonprefix(words)  # noqa: RUF071


def name_parts(word: str) -> list[str]:
    """Of a `camelCase` or `snake_case` name, in lower case. Any other word has none."""
    if "_" not in word and (len(word) < 2 or word[1:].islower() or word.isupper()):
        return []
    parts = _PART.findall(unaccented(word))
    return [part.lower() for part in parts if len(part) > 1 and part != word]


def stems(words: list[str], language: str) -> list[str]:
    """Without accents. A language that has no stemmer leaves the words whole."""
    if language in _SNOWBALL and words:
        stemmed = _filtered(words, "stemmer", _SNOWBALL[language])
        words = stemmed if len(stemmed) == len(words) else words
    return list(map(unaccented, words))


@lru_cache(maxsize=4096)
def is_stop_word(word: str, language: str) -> bool:
    if language == "en":
        return word in _ENGLISH_STOP_WORDS
    try:
        return language in _SNOWBALL and not _filtered([word], "stopword", _SNOWBALL[language])
    except ValueError:  # Some languages have a stemmer and no list.
        return False


def _filtered(words: list[str], kind: str, language: str) -> list[str]:
    import tantivy  # Commands that do not search should not wait for it.

    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(getattr(tantivy.Filter, kind)(language)).build().analyze(" ".join(words))
