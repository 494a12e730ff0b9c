"""Words and phrases: what to ask the index, and how to find them in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from trawline.errors import InvalidInput
from trawline.search.analysis import is_spaced, is_word, terms_of, whole_title_term
from trawline.search.query import AllOf, AnyOf, Phrase, Query

MAX_WORDS = 250
_TITLE_BOOST = 2.0
_HEADING_BOOST = 1.0
_WHOLE_TITLE_BOOST = 20.0
CHUNK = re.compile(r'"([^"]*\w[^"]*)"|(\S+)')
# In C++ and C#, the signs are what the word is about.
_SIGNED = re.compile(r"\w+[+#]{1,2}")


@dataclass(frozen=True, slots=True)
class Words:
    """One thing to find: a word, or words that stand together such as `os.path.join`."""

    pattern: re.Pattern[str]
    # Whether the pattern runs on folded text, and whether it starts and ends at a word's edge.
    folded: bool
    whole_start: bool
    whole_end: bool

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        position = 0
        while match := self.pattern.search(text, position):
            start, end = match.span()
            if (self.whole_start and start and is_spaced(text[start - 1])) or (
                self.whole_end and end < len(text) and is_spaced(text[end])
            ):
                position = start + 1
            else:
                position = end
                yield start, end


def split_query(query: str, phrase: bool) -> list[str]:
    chunks = [query.strip()] if phrase else [a or b for a, b in CHUNK.findall(query)]
    # Stray punctuation between words is not something to find; alone, it is.
    chunks = list(dict.fromkeys([chunk for chunk in chunks if terms_of(chunk)] or chunks))
    if len(chunks) > MAX_WORDS:
        raise InvalidInput(f"a query may have {MAX_WORDS} different words")
    return chunks


def is_literal(chunk: str) -> bool:
    """Whether it holds signs that the index does not, so that the text must be checked."""
    return not terms_of(chunk) or bool(_SIGNED.fullmatch(chunk))


def compile_words(chunk: str, match_case: bool) -> Words:
    if is_literal(chunk):
        pattern = re.compile(re.escape(chunk), 0 if match_case else re.IGNORECASE)
        return Words(pattern, False, is_spaced(chunk[0]), False)
    terms = terms_of(chunk, match_case)
    source = re.escape(terms[0])
    for before, term in pairwise(terms):
        spaced = is_spaced(before[0]) + is_spaced(term[0])
        source += ("", " *", " +")[spaced] + re.escape(term) if is_word(term) else " +"
    whole_start, whole_end = is_spaced(terms[0][0]), is_spaced(terms[-1][0])
    # The commonest near misses are ruled out inside the engine, which is much quicker.
    source += "(?![a-z])" if whole_end else ""
    folded = not match_case or len(terms) > 1
    return Words(re.compile(source), folded, whole_start, whole_end)


def words_query(query: str, chunks: list[str], need_all: bool) -> Query:
    phrases = [terms for chunk in chunks if (terms := terms_of(chunk))]
    if not phrases:
        return AllOf(())
    parts = tuple(AnyOf((Phrase("title", p, _TITLE_BOOST), Phrase("text", p))) for p in phrases)
    extras = [Phrase("headings", terms, _HEADING_BOOST) for terms in phrases]
    extras.append(Phrase("title", (whole_title_term(query),), _WHOLE_TITLE_BOOST))
    if len(phrases) > 1:
        together = terms_of(query)
        extras += [Phrase("title", together, _TITLE_BOOST), Phrase("text", together, 2)]
    return AllOf(parts if need_all else (AnyOf(parts),), tuple(extras))
