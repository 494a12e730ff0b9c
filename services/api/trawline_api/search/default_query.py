"""Reads a query as default search does: its words in all their forms, with mistakes corrected."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from trawline.search.analysis import fold, is_spaced, pieces_of, terms_of, whole_title_term
from trawline.search.query import AllOf, AnyOf, Lookup, Phrase, Query
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search import vocabulary_store
from trawline_api.search.correction import corrected, corrected_start
from trawline_api.search.forms import name_parts
from trawline_api.search.marks import Found, Text
from trawline_api.search.matcher import checked_query
from trawline_api.search.query_parts import Part, Spelt, Word
from trawline_api.search.variants import Lexicon
from trawline_api.search.words import CHUNK, split_query

# These bound the work that one query can ask for.
_MOST_PARTS = 24
_MOST_PROBES = 10
_MOST_NAME_WORDS = 4
_OPEN_LENGTHS = range(3, 33)
_MOST_NEEDED_PARTS = 200
_ROOM_FOR_FORMS = 48
_TOGETHER_IN_TITLE, _WHOLE_TITLE = 1.0, 20.0
_SIGNED = re.compile(r"\W*(\w+[+#]{1,2})[^\w+#]*")
# Words that prose joins, as in `read-only`, `and/or` and `it's`.
_PROSE = re.compile(r"\W*[^\W\d]+(?:[-/'’,][^\W\d]+)*\W*")


class DefaultQuery:
    def __init__(self, stores: Stores, request: SearchRequest, scope: Lookup) -> None:
        typed = checked_query(request)
        split_query(typed, phrase=False)  # Refuses too many words.
        collection, hidden = scope.filters.get("collection"), set(scope.hidden_collections)
        vocabularies = vocabulary_store.load(stores.state, collection, hidden)
        self._lexicon = Lexicon(vocabularies, scope.filters.get("language", ""))
        self._count: Callable[[Query], int] = lambda query: (
            stores.index.documents.search(
                replace(scope, query=query, offset=0, limit=0, facets=False)
            ).total
        )
        self._probes = 0
        self._unfinished_at = len(typed) if request.prefix else -1
        self._need_all = request.all_words
        self._corrections: dict[tuple[int, int], str] = {}
        parts = [part for chunk in CHUNK.finditer(typed) for part in self._read_chunk(chunk)]
        self.text = _with_corrections(typed, self._corrections)
        self.is_corrected = bool(self._corrections)
        self.parts = self._worth_searching(parts)
        self.usual_length = vocabularies.characters / max(vocabularies.pages, 1)

    def query(self) -> Query:
        needed = tuple(part.query(_ROOM_FOR_FORMS // len(self.parts) + 1) for part in self.parts)
        extras = [extra for part in self.parts[:_MOST_PARTS] for extra in part.extras()]
        extras.append(Phrase("title", (whole_title_term(self.text),), _WHOLE_TITLE))
        extras.append(Phrase("title", terms_of(self.text), _TOGETHER_IN_TITLE))
        return AllOf(needed if self._need_all else (AnyOf(needed),), tuple(extras))

    def find(self, text: Text) -> list[Found]:
        return [Found(part.rarity, part.marks(text)) for part in self.parts]

    def find_in_title(self, title: Text) -> list[Found]:
        """As `find`, with each word of a name such as `os.path.join` counting for its share."""
        found = []
        for part in self.parts:
            words = part.words if isinstance(part, Spelt) else ()
            found += [Found(part.rarity / len(words), word.marks(title)) for word in words]
            found += [] if words else [Found(part.rarity, part.marks(title))]
        return found

    def _read_chunk(self, chunk: re.Match[str]) -> list[Part]:
        """A chunk is a quotation, or what stands between spaces."""
        text, pieces = chunk[1] or chunk[2], list(pieces_of(chunk[0]))
        if chunk[1] and pieces:
            return [self._spelt(text)]
        if (signed := _SIGNED.fullmatch(text)) and is_spaced(signed[1][0]):
            return [Spelt(signed[1], self._rarity(signed[1].lower()))]
        is_unfinished = chunk.end() == self._unfinished_at and is_spaced(text[-1])
        is_name = len(pieces) > 1 and not is_unfinished and not _PROSE.fullmatch(text)
        if is_name and self._exists(Spelt(text, 0).query()):
            words = tuple(self._word(term, False) for term in terms_of(text)[:_MOST_NAME_WORDS])
            return [replace(self._spelt(text), words=words)]
        parts: list[Part] = []
        for start, end in pieces:
            word, place = chunk[0][start:end], (chunk.start() + start, chunk.start() + end)
            parts += self._read_word(word, place) if is_spaced(word[0]) else self._read_run(word)
        return parts

    def _read_run(self, run: str) -> list[Part]:
        """Of a script without spaces. A run that no page has is taken as its pairs."""
        if len(run) <= 2 or self._exists(Spelt(run, 0).query()):
            return [self._spelt(run)]
        return [self._spelt(first + second) for first, second in pairwise(run)]

    def _read_word(self, typed: str, place: tuple[int, int]) -> list[Part]:
        term, is_unfinished = fold(typed), place[1] == self._unfinished_at
        word = self._word(term, is_unfinished)
        if word.variants or self._lexicon.stop_words([term]) or self._probes >= _MOST_PROBES:
            return [word]
        # The vocabulary has neither the frame's words nor those of a crawl that is running.
        word.is_open = is_unfinished and len(term) in _OPEN_LENGTHS
        if self._exists(word.query(1)):
            return [word]
        if self._exists(Phrase("text", (term,))):
            return [self._spelt(typed)]
        return self._mended(typed, place, is_unfinished) or [word]

    def _mended(self, typed: str, place: tuple[int, int], is_unfinished: bool) -> list[Part]:
        """An unknown word as the known one that is nearest, or as the parts of its name."""
        term, vocabularies = fold(typed), self._lexicon.vocabularies
        parts = [self._word(part, False) for part in name_parts(typed)]
        has_known_parts = bool(parts) and all(part.variants for part in parts)
        right = (
            corrected(vocabularies, term, most_mistakes=1)
            or (corrected_start(vocabularies, term) if is_unfinished else "")
            or ("" if has_known_parts else corrected(vocabularies, term, most_mistakes=2))
        )
        if right:
            self._corrections[place] = right
            return [self._word(right, is_unfinished)]
        return [*parts] if has_known_parts else []

    def _word(self, term: str, is_unfinished: bool) -> Word:
        lexicon = self._lexicon
        variants = lexicon.completions(term) if is_unfinished else lexicon.variants(term)
        return Word(term, variants, lexicon.rarity(variants), is_unfinished=is_unfinished)

    def _spelt(self, text: str) -> Spelt:
        return Spelt(text, max(map(self._rarity, terms_of(text)[:_MOST_PARTS])))

    def _rarity(self, term: str) -> float:
        return self._lexicon.rarity_as_spelt(term)

    def _exists(self, query: Query) -> bool:
        self._probes += 1
        return self._probes <= _MOST_PROBES + 1 and self._count(query) > 0

    def _worth_searching(self, parts: list[Part]) -> list[Part]:
        """Each once, in order. Stop words count only in a query that has nothing else."""
        named = {part.term if isinstance(part, Word) else f'"{part.text}': part for part in parts}
        finished = (p.term for p in parts if isinstance(p, Word) and not p.is_unfinished)
        stop_words = self._lexicon.stop_words(finished)
        kept = [part for name, part in named.items() if name not in stop_words] or [*named.values()]
        most = _MOST_NEEDED_PARTS if self._need_all else _MOST_PARTS
        if len(kept) <= most:
            return kept
        useful = sorted(range(len(kept)), key=lambda n: (_is_unknown(kept[n]), -kept[n].rarity))
        return [kept[number] for number in sorted(useful[:most])]


def _is_unknown(part: Part) -> bool:
    return isinstance(part, Word) and not part.variants


def _with_corrections(text: str, corrections: dict[tuple[int, int], str]) -> str:
    for (start, end), word in sorted(corrections.items(), reverse=True):
        text = text[:start] + word + text[end:]
    return text
