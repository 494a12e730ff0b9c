"""What a word is. Both search engines index these terms, so both find the same pages.

A word is a run of letters, digits, marks and underscores. In scripts that are written without
spaces each character is a term, and a query is matched as a run of them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from trawline.v1.page_pb2 import Content

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (whose particles join the word before).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
_HANGUL = "\uac00-\ud7af"
# Terms that no text can give, since they hold characters that are not part of words.
_BREAK = "|"
HAS_LONG_WORD = "+long"
_LONG_WORD = 1000

# Fields without positions, for default search. `word_lists.py` makes them.
FRAME_ONLY, SIGNED = "frame_only", "signed"

_ASCII = bytes(range(128))
_SIGN = re.compile(r"[\W₀-₉]")
_MANY_CHANGES = 40
_SHORT_TEXT = 24


class _Folding(dict[int, str]):
    """Maps each character to exactly one, so that offsets carry over to the original text."""

    def __init__(self, keep_case: bool) -> None:
        self._keep_case = keep_case
        self.ascii = bytes(ord(self[code]) for code in range(128)) + bytes(range(128, 256))

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if not is_word_character(character):
            character = " "
        elif "₀" <= character <= "₉":  # So that H2O finds H₂O.
            character = str(unicodedata.digit(character))
        elif not self._keep_case:
            folded = character.casefold()
            character = folded if len(folded) == 1 else character.lower()[0]
        self[code] = character
        return character


def is_word_character(character: str) -> bool:
    # Variation selectors are marks, but they follow emoji rather than letters.
    if "\ufe00" <= character <= "\ufe0f":
        return False
    return character == "_" or unicodedata.category(character)[0] in "LNM"


@lru_cache(maxsize=4096)
def is_spaced(character: str) -> bool:
    """Whether it is part of a word in a script that puts spaces between words."""
    return is_word_character(character) and (
        character.isascii() or not _unspaced_runs().match(character)
    )


_FOLDINGS = {False: _Folding(keep_case=False), True: _Folding(keep_case=True)}


def _fold(text: str, keep_case: bool) -> tuple[str, str]:
    """Also returns the text's characters beyond ASCII."""
    folding = _FOLDINGS[keep_case]
    others = _beyond_ascii(text)
    # Looking at each character is slow, and only a capital or a sign can change.
    has_capitals = not keep_case and others.casefold() != others
    doubtful = set(others if has_capitals else _SIGN.findall(others))
    changes = [(old, new) for old in doubtful if (new := folding[ord(old)]) != old]
    if len(changes) > _MANY_CHANGES:
        return text.translate(folding), others
    # Bytes translate twenty times as fast, and most pages have few other characters to change.
    for old, new in changes:
        text = text.replace(old, new)
    return text.encode().translate(folding.ascii).decode(), others


def _beyond_ascii(text: str) -> str:
    return "" if text.isascii() else text.encode().translate(None, _ASCII).decode()


def fold(text: str, keep_case: bool = False) -> str:
    """The text at the same length, in lower case, with a space for all that is not a word."""
    if len(text) <= _SHORT_TEXT:
        return text.translate(_FOLDINGS[keep_case])
    return _fold(text, keep_case)[0]


@cache
def _unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"[{UNSPACED}](?: *[{UNSPACED}])*")


def _spread(run: re.Match[str]) -> str:
    # A break keeps the end of one sentence and the start of the next from matching as a word.
    return f" {' '.join(_BREAK.join(run[0].split()))} "


def spaced_terms(text: str, keep_case: bool = False) -> str:
    """The text's terms, separated by spaces."""
    folded, others = _fold(text, keep_case)
    if folded.isascii() or not _unspaced_runs().search(others):
        return folded
    return _unspaced_runs().sub(_spread, folded)


def without_unspaced(folded: str) -> str:
    """At the same length, with spaces in place of the scripts that are written without them."""
    if folded.isascii() or not _unspaced_runs().search(_beyond_ascii(folded)):
        return folded
    return _unspaced_runs().sub(lambda run: " " * len(run[0]), folded)


def pieces_of(text: str) -> Iterator[tuple[int, int]]:
    """Where its words are, and its runs of a script without spaces."""
    pieces = re.finditer(
        f"[{UNSPACED}]+|[^ {UNSPACED}]+" if not text.isascii() else "[^ ]+", fold(text)
    )
    return (piece.span() for piece in pieces)


def terms_of(text: str, keep_case: bool = False) -> tuple[str, ...]:
    return tuple(spaced_terms(text, keep_case).split())


def words_of(text: str) -> list[str]:
    """For counting. Korean is searched by syllable, but has spaces between its words."""
    folded = fold(text)
    if not folded.isascii():
        folded = re.sub(f"[{UNSPACED}](?<![{_HANGUL}])", r" \g<0> ", folded)
    return folded.split()


def is_word(term: str) -> bool:
    return term != _BREAK


def whole_title_term(title: str) -> str:
    """One term for a whole title, so that a search for exactly that title ranks it first."""
    words = " ".join(title.casefold().split())
    return "=" + hashlib.blake2b(words.encode(), digest_size=8).hexdigest()


def indexed_fields(content: Content) -> dict[str, str]:
    """What an engine indexes with positions, splitting at spaces and nothing else."""
    spellings = "".join([f" {_BREAK} {spaced_terms(words)}" for words in content.other_spellings])
    return {
        "title": within_limits(f"{spaced_terms(content.title)} {whole_title_term(content.title)}"),
        "headings": within_limits(spaced_terms("\n".join(content.headings))),
        "text": within_limits(spaced_terms(content.text) + spellings),
    }


def within_limits(terms: str) -> str:
    """Engines refuse huge terms, so a page that has any is marked for every scan instead."""
    step = _LONG_WORD
    if all(terms.find(" ", at, at + step) >= 0 for at in range(0, len(terms) - step, step)):
        return terms
    return " ".join([*(t if len(t) <= step else _BREAK for t in terms.split()), HAS_LONG_WORD])
