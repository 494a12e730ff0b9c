"""The parts of a default search: what each asks of the index, and where it is in a text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from trawline.search.analysis import SIGNED, terms_of
from trawline.search.query import AllOf, AnyOf, BestOf, Fragment, OneOf, Phrase, Query, Term
from trawline_api.search.forms import common_start
from trawline_api.search.marks import Mark, Text
from trawline_api.search.variants import COMPLETION, Variant, Variants
from trawline_api.search.words import Words, compile_words, is_literal

_MOST_SCORED = 6
_SHORTEST_ROOT = 4
_MOST_ENDINGS = 12
_TITLE_WEIGHT = 0.6
_HEADING_WEIGHT = 0.2


@dataclass
class Word:
    """A word in any of its forms, in a page's title or own content."""

    term: str
    # The most useful first.
    variants: Variants
    rarity: float
    is_unfinished: bool = False
    # Also any word that starts so, for pages that the vocabulary does not cover yet.
    is_open: bool = False
    _weights: dict[str, dict[str, float]] = field(default_factory=dict)

    def query(self, room: int) -> Query:
        """`room` bounds its size, since OpenSearch takes 1,024 clauses in all."""
        by_languages: dict[frozenset[str] | None, Variants] = defaultdict(dict)
        for term, variant in self._forms.items():
            by_languages[variant.languages][term] = variant
        most_scored = min(room, _MOST_SCORED)
        parts: list[Query] = [*self._queries(by_languages.pop(None), most_scored)]
        for languages, variants in islice(by_languages.items(), room - 1):
            within = OneOf("language", tuple(sorted(languages or ())), 0)
            parts.append(AllOf((within, AnyOf(self._queries(variants, most_scored // 2)))))
        if self.is_open:
            parts += [Fragment(name, self.term, True, False) for name in ("title", "text")]
        return AnyOf(tuple(parts))

    def _queries(self, variants: Variants, most_scored: int) -> tuple[Query, Query]:
        """The engine counts the first few in each text, and only looks for the others."""
        scored = list(islice(variants, most_scored))
        in_text: list[Query] = [Term(t, self.rarity * variants[t].weight) for t in scored]
        if others := tuple(variants)[most_scored:]:
            in_text.append(OneOf("text", others, self.rarity * variants[others[0]].weight))
        return BestOf(tuple(in_text)), OneOf("title", tuple(variants), self.rarity * _TITLE_WEIGHT)

    def extras(self) -> list[Query]:
        return [OneOf("headings", tuple(self._forms)[:20], self.rarity * _HEADING_WEIGHT)]

    def marks(self, text: Text) -> list[Mark]:
        folded, weights, found = text.spaced_words, self._weights_in(text.language), {}
        for pattern, is_at_start in self._patterns:
            for match in pattern.finditer(folded):
                start, end = match.span()
                start = start if is_at_start else folded.rfind(" ", 0, start) + 1
                if weight := weights.get(folded[start:end]):
                    found[start] = (start, end, weight)
                elif self.is_open and folded.startswith(self.term, start):
                    found[start] = (start, end, COMPLETION)
        return sorted(found.values())

    def _weights_in(self, language: str) -> dict[str, float]:
        if language not in self._weights:
            self._weights[language] = {
                term: variant.weight
                for term, variant in self._forms.items()
                if variant.languages is None or language in variant.languages
            }
        return self._weights[language]

    @cached_property
    def _forms(self) -> Variants:
        """The word as typed is among them even if the vocabulary is behind the index."""
        return {self.term: Variant(1, 0)} | self.variants

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], bool]]:
        """Each starts with fixed text, which is found quickly, and runs to the end of a word."""
        root = common_start([term for term, form in self._forms.items() if not form.is_name])
        holders: dict[str, list[str]] = {root: []} if len(root) >= _SHORTEST_ROOT else {}
        for term in sorted(self._forms, key=len):
            holders.setdefault(
                next((fixed for fixed in holders if fixed in term), term), []
            ).append(term)
        return [self._pattern(fixed, terms) for fixed, terms in holders.items()]

    def _pattern(self, fixed: str, terms: list[str]) -> tuple[re.Pattern[str], bool]:
        """With whether it matches only at a word's start."""
        start = re.escape(fixed)
        if not all(term.startswith(fixed) for term in terms):
            return re.compile(f"{start}[^ ]*"), False
        ends = "|".join(re.escape(term.removeprefix(fixed)) for term in terms)
        end = "[^ ]*" if self.is_open or len(terms) > _MOST_ENDINGS else f"(?:{ends})(?![^ ])"
        return re.compile(f"{start}(?<![^ ]{start}){end}"), True


@dataclass
class Spelt:
    """Text that is matched as exact search does: a quotation, `os.path.join`, or `C++`."""

    text: str
    rarity: float
    # Of a name such as `os.path.join`, whose own page may have only some of them in its title.
    words: tuple[Word, ...] = ()

    def query(self, room: int = 1) -> Query:
        if is_literal(self.text):
            return Phrase(SIGNED, (self.text.lower(),))
        return AnyOf(tuple(Phrase(name, terms_of(self.text)) for name in ("title", "text")))

    def extras(self) -> list[Query]:
        return [OneOf("title", (word.term,), word.rarity * _TITLE_WEIGHT) for word in self.words]

    def marks(self, text: Text) -> list[Mark]:
        return [(start, end, 1.0) for start, end in self._find(text)]

    def _find(self, text: Text) -> Iterator[tuple[int, int]]:
        return self._pattern.find(text.folded if self._pattern.folded else text.original)

    @cached_property
    def _pattern(self) -> Words:
        return compile_words(self.text, match_case=False)


Part = Word | Spelt
