"""A search, as tantivy takes it."""

import tantivy
from tantivy import Occur

from trawline.search.analysis import FRAME_ONLY
from trawline.search.query import (
    OTHERS_SHARE,
    AllOf,
    AnyOf,
    BestOf,
    Fragment,
    Lookup,
    OneOf,
    Phrase,
    Query,
    Term,
    rarity,
)

_make = tantivy.Query


class TantivyQueries:
    def __init__(self, schema: tantivy.Schema, searcher: tantivy.Searcher) -> None:
        self._schema, self._searcher = schema, searcher

    def of(self, lookup: Lookup) -> tantivy.Query:
        filters = [self._one_of(name, (value,), 0) for name, value in lookup.filters.items()]
        hidden = [self._one_of("collection", (id_,), 0) for id_ in lookup.hidden_collections]
        return _make.boolean_query(
            [(Occur.Must, query) for query in (self._query(lookup.query), *filters)]
            + [(Occur.MustNot, query) for query in hidden]
        )

    def _query(self, query: Query) -> tantivy.Query:
        schema = self._schema
        match query:
            case Phrase(field, (term,), boost):
                return _make.boost_query(_make.term_query(schema, field, term, "freq"), boost)
            case Phrase(field, terms, boost):
                return _make.boost_query(_make.phrase_query(schema, field, [*terms]), boost)
            case Fragment(field):
                return _make.regex_query(schema, field, query.regex())
            case Term(text, weight):
                return self._own_term(text, weight)
            case OneOf(field, terms, score):
                return self._one_of(field, terms, score)
            case AnyOf(parts):
                return _make.boolean_query([(Occur.Should, self._query(part)) for part in parts])
            case BestOf(parts):
                return _make.disjunction_max_query(list(map(self._query, parts)), OTHERS_SHARE)
            case AllOf(parts, extras):
                # A bare all_query is optimised away beside a filter, and its score with it.
                everything = _make.const_score_query(_make.all_query(), 1)
                needed = [self._query(part) for part in parts] or [everything]
                optional = [(Occur.Should, self._query(extra)) for extra in extras]
                return _make.boolean_query([(Occur.Must, part) for part in needed] + optional)

    def _own_term(self, text: str, weight: float) -> tantivy.Query:
        shared = rarity(self._searcher.doc_freq("text", text), self._searcher.num_docs)
        anywhere = self._query(Phrase("text", (text,), weight / shared))
        if not self._searcher.doc_freq(FRAME_ONLY, text):
            return anywhere
        in_frame = self._one_of(FRAME_ONLY, (text,), 0)
        return _make.boolean_query([(Occur.Must, anywhere), (Occur.MustNot, in_frame)])

    def _one_of(self, field: str, terms: tuple[str, ...], score: float) -> tantivy.Query:
        # Quicker than term_set_query, which walks each segment's dictionary.
        each = [(Occur.Should, _make.term_query(self._schema, field, t, "basic")) for t in terms]
        return _make.const_score_query(_make.boolean_query(each), score)
