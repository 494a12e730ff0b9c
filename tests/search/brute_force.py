"""What a search should find, by reading every page. Shares no code or engine with the product."""

from dataclasses import dataclass, field

import regex

_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
    r"&&[\pL\pN\pM]]"
)
_WORD = r"[[_\pL\pN\pM]--[\ufe00-\ufe0f]]"
_SPACED = f"[{_WORD}--{_UNSPACED}]"
_GAP = f"[^{_WORD}]"
_PIECES = regex.compile(f"{_SPACED}+|{_UNSPACED}+", regex.V1)
_IS_SPACED = regex.compile(_SPACED, regex.V1).match
_ASCII_CLASSES = {r"\d": "[0-9]", r"\s": r"[\t\f\r ]", r"\S": r"[^\t\n\f\r ]"}
_GREP_CLASSES = _ASCII_CLASSES | {r"\w": r"[_\pL\pN\pM]", r"\W": r"[^_\pL\pN\pM\n]", "[^": r"[^\n"}


@dataclass(frozen=True)
class Query:
    text: str
    modes: frozenset = field(default_factory=frozenset)

    @property
    def options(self):
        return dict.fromkeys(self.modes, True)

    def patterns(self):
        flags = regex.V1 | regex.MULTILINE | (0 if "match_case" in self.modes else regex.I)
        # Full case folding, which V1 turns on, would let "ss" find "ß".
        return [regex.compile(f"(?-f){source}", flags) for source in self._sources()]

    def _sources(self):
        together = "phrase" in self.modes
        if "regex" not in self.modes:
            return [_words(part) for part in ([self.text] if together else self.text.split())]
        parts = self.text.split() if "all_words" in self.modes and not together else [self.text]
        sources = [_like_grep(part) for part in parts]
        if "whole_word" in self.modes:
            return [rf"(?<![_\pL\pN\pM])(?:{s})(?![_\pL\pN\pM])" for s in sources]
        return sources

    def scan(self, pages):
        """The URLs that match, of pages with a `url`, `title` and `text`."""
        patterns, enough = self.patterns(), all if "all_words" in self.modes else any
        return {
            page.url
            for page in pages
            if enough(
                p.search(page.text) or (page.title and p.search(page.title)) for p in patterns
            )
        }


def words_in(text):
    return _PIECES.findall(text)


def _words(text):
    """Its words in order, with anything but words between them."""
    first, *rest = pieces = words_in(text)
    source = regex.escape(first)
    # Looking back from the word's end leaves a literal at the start, which is much quicker.
    source += f"(?<!{_SPACED}{source})" if _IS_SPACED(first) else ""
    for before, piece in zip(pieces, rest, strict=False):
        may_touch = bool(_IS_SPACED(before)) != bool(_IS_SPACED(piece))
        source += _GAP + ("*" if may_touch else "+") + regex.escape(piece)
    return source + (f"(?!{_SPACED})" if _IS_SPACED(pieces[-1]) else "")


def _like_grep(pattern):
    """No class matches a line's end."""
    return regex.sub(r"\\.|\[\^", lambda match: _GREP_CLASSES.get(match[0], match[0]), pattern)
