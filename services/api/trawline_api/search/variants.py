"""The terms of a collection that count as a query's word, and how much each counts."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest

from trawline.search.query import rarity
from trawline_api.search.forms import common_start, is_stop_word, stems, unaccented
from trawline_api.search.vocabulary import Entry, Vocabularies

# The word as typed counts 1.
OTHER_ACCENTS = 0.9
SAME_STEM = 0.7
COMPLETION = 0.6
PART_OF_A_NAME = 0.4

_MOST_VARIANTS = 300
_SHORTEST_STEM = 2
# A shorter start stands for too many words to look for all, or inside names.
_TELLING_START = 3
_COMPLETIONS_OF_A_SHORT_START = 30
# The engine reads about this many pages for an unfinished word, however large the collection.
_COMPLETION_PAGES = 120_000
# A language's stop words are left out only if it has this share of the commonest one's pages.
_MAIN_LANGUAGE_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Variant:
    weight: float
    pages: int
    # It counts only on pages in these languages; None if on all.
    languages: frozenset[str] | None = None
    is_name: bool = False


Variants = dict[str, Variant]


class Lexicon:
    """Answers questions about words from the vocabularies of the collections searched."""

    def __init__(self, vocabularies: Vocabularies, language: str) -> None:
        """`language` is the one that the search is limited to, if any."""
        self.vocabularies = vocabularies
        declared = [code for code, _ in vocabularies.languages.most_common() if code]
        # A page that declares no language is taken to be in the commonest.
        usual = language or (declared[0] if declared else "en")
        self._page_languages: dict[str, set[str]] = defaultdict(set)
        for code in [language] if language else vocabularies.languages or [""]:
            self._page_languages[code or usual].add(code)
        least = _MAIN_LANGUAGE_SHARE * vocabularies.languages[usual]
        main = [code for code in declared if vocabularies.languages[code] >= least]
        self._main_languages = [usual] if language else list(dict.fromkeys([usual, *main]))

    def stop_words(self, terms: Iterable[str]) -> set[str]:
        """In the language that accounts for most of them."""
        words = set(terms)
        found = ({w for w in words if is_stop_word(w, code)} for code in self._main_languages)
        return max(found, key=len)

    def variants(self, term: str) -> Variants:
        """Empty if the collection has no form of it."""
        entry = self.vocabularies.entry(unaccented(term).lower())
        found: Variants = {}
        for other, languages in self._same_stem(term, entry):
            _add(found, other, SAME_STEM, languages)
        _add(found, entry, OTHER_ACCENTS)
        if term in entry.spellings:
            found[term] = Variant(1, entry.spellings[term])
        return _most_useful(found)

    def completions(self, term: str) -> Variants:
        """The commonest words that start so, as well as its own variants."""
        keys = self.vocabularies.keys_starting_with(unaccented(term).lower())
        is_telling = len(term) >= _TELLING_START
        most = _MOST_VARIANTS if is_telling else _COMPLETIONS_OF_A_SHORT_START
        found: Variants = {}
        pages = 0
        for key in nlargest(most, keys, key=keys.__getitem__):
            if pages + keys[key] <= _COMPLETION_PAGES or not found:
                entry = self.vocabularies.entry(key)
                _add(
                    found,
                    entry if is_telling or not entry.spellings else entry._replace(names={}),
                    COMPLETION,
                )
                pages += keys[key]
        return _most_useful(found | self.variants(term))

    def rarity(self, variants: Variants) -> float:
        """The inverse document frequency of BM25, for all the forms of a word together."""
        total = max(self.vocabularies.pages, 1)
        words = [v for v in variants.values() if not v.is_name] or list(variants.values())
        shares = [min(variant.pages / total, 1) for variant in words] or [0]
        # Forms of a word often share a page, so this lies between the commonest and chance.
        pages = total * (max(shares) + 1 - math.prod(1 - share for share in shares)) / 2
        return rarity(pages, total)

    def rarity_as_spelt(self, term: str) -> float:
        pages = self.vocabularies.entry(unaccented(term)).spellings.get(term, 0)
        return rarity(pages, max(self.vocabularies.pages, 1))

    def _same_stem(self, term: str, own: Entry) -> list[tuple[Entry, frozenset[str] | None]]:
        if not term.isalpha() and term.isascii():
            return []
        languages: dict[str, set[str]] = defaultdict(set)
        nearby: dict[str, list[str]] = {}
        for language, codes in self._page_languages.items():
            wanted = set(stems([term, own.key, *own.spellings], language))
            # A stemmer changes a word's end, so its other forms start as it does.
            start = min((common_start([own.key, stem]) for stem in wanted), key=len)
            start = start[:-1] if len(start) > 3 else start
            if len(start) >= _SHORTEST_STEM:
                nearby[start] = nearby.get(start) or [*self.vocabularies.keys_starting_with(start)]
                for key in self._with_stems(wanted, nearby[start], language):
                    languages[key] |= codes
        everywhere = set[str]().union(*self._page_languages.values())
        return [
            (self.vocabularies.entry(key), None if codes == everywhere else frozenset(codes))
            for key, codes in languages.items()
            if key != own.key
        ]

    def _with_stems(self, wanted: set[str], keys: list[str], language: str) -> set[str]:
        pairs = [(key, key) for key in keys]
        if language != "en":  # Other stemmers know endings by their accents.
            entries = map(self.vocabularies.entry, keys[:_MOST_VARIANTS])
            pairs += [(e.key, term) for e in entries for term in e.spellings if term != e.key]
        found = stems([word for _, word in pairs], language)
        return {key for (key, _), stem in zip(pairs, found, strict=True) if stem in wanted}


def _add(
    found: Variants, entry: Entry, weight: float, languages: frozenset[str] | None = None
) -> None:
    for term, pages in entry.names.items():
        if term not in found or found[term].weight < weight * PART_OF_A_NAME:
            found[term] = Variant(weight * PART_OF_A_NAME, pages, languages, is_name=True)
    for term, pages in entry.spellings.items():
        found[term] = Variant(weight, pages, languages)


def _most_useful(found: Variants) -> Variants:
    order = sorted(found, key=lambda term: (-found[term].weight, -found[term].pages, term))
    return {term: found[term] for term in order[:_MOST_VARIANTS]}
