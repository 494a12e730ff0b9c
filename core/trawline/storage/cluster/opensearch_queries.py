"""A query, as OpenSearch takes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from trawline.search.analysis import FRAME_ONLY
from trawline.search.query import (
    OTHERS_SHARE,
    AllOf,
    AnyOf,
    BestOf,
    Fragment,
    OneOf,
    Phrase,
    Query,
    Term,
)

# Lucene's BM25 leaves out the factor k1 + 1, so fixed scores are made smaller to match.
_BM25_FACTOR = 2.2


def to_opensearch(query: Query, rarities: Mapping[str, float]) -> dict[str, Any]:
    """`rarities` are those that OpenSearch will give to each `Term`."""

    def each(parts: Sequence[Query]) -> list[dict[str, Any]]:
        return [to_opensearch(part, rarities) for part in parts]

    match query:
        case Phrase(field, (term,), boost):
            return {"term": {field: {"value": term, "boost": boost}}}
        case Phrase(field, terms, boost):
            return {"match_phrase": {field: {"query": " ".join(terms), "boost": boost}}}
        case Fragment(field):
            return {"regexp": {field: {"value": query.regex(), "flags": "NONE"}}}
        case Term(text, weight):
            [anywhere] = each([Phrase("text", (text,), weight / rarities.get(text, 1))])
            return {"bool": {"must": anywhere, "must_not": {"term": {FRAME_ONLY: text}}}}
        case OneOf(field, terms, score):
            return {
                "constant_score": {
                    "filter": {"terms": {field: terms}},
                    "boost": score / _BM25_FACTOR,
                }
            }
        case AnyOf(parts):
            return {"bool": {"should": each(parts)}}
        case BestOf(parts):
            return {"dis_max": {"queries": each(parts), "tie_breaker": OTHERS_SHARE}}
        case AllOf(parts, extras):
            return {"bool": {"must": each(parts) or [{"match_all": {}}], "should": each(extras)}}
