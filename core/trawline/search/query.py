"""A search as the engines take it, and what they answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trawline.search.analysis import FRAME_ONLY, SIGNED
from trawline.v1.pipeline_pb2 import Document

TEXT_FIELDS = ("title", "headings", "text")
FIELDS_WITHOUT_POSITIONS = (FRAME_ONLY, SIGNED)
FACETS = ("collection", "host", "language", "media_type")
MAX_FACET_VALUES = 50


@dataclass(frozen=True, slots=True)
class Phrase:
    """Terms that stand together in a field."""

    field: str
    terms: tuple[str, ...]
    boost: float = 1


@dataclass(frozen=True, slots=True)
class Fragment:
    """Any term that holds this text, at its start or end if anchored there."""

    field: str
    text: str
    at_start: bool
    at_end: bool

    def regex(self) -> str:
        # Terms hold only letters, digits and _, which need no escaping.
        return ("" if self.at_start else ".*") + self.text + ("" if self.at_end else ".*")


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True, slots=True)
class AllOf:
    """With no parts, every page. `extras` only add to the score."""

    parts: tuple["Query", ...]
    extras: tuple["Query", ...] = ()


@dataclass(frozen=True, slots=True)
class Term:
    """A term of a page's text, unless the page has it only in the site's frame.

    `weight` takes the place of the engine's measure of its rarity, which all collections share.
    """

    text: str
    weight: float


@dataclass(frozen=True, slots=True)
class OneOf:
    """Any of these terms, for one fixed score."""

    field: str
    terms: tuple[str, ...]
    score: float


@dataclass(frozen=True, slots=True)
class BestOf:
    """As `AnyOf`, but parts other than the best add only `OTHERS_SHARE` of their scores."""

    parts: tuple["Query", ...]


OTHERS_SHARE = 0.3

Query = Phrase | Fragment | Term | OneOf | AnyOf | BestOf | AllOf


def rarity(pages_with_term: float, pages: float) -> float:
    """The inverse document frequency of BM25."""
    return math.log(1 + (max(pages - pages_with_term, 0) + 0.5) / (pages_with_term + 0.5))


def weighted_terms(query: Query) -> Iterator[str]:
    match query:
        case Term(text):
            yield text
        case AnyOf(parts) | BestOf(parts):
            yield from (text for part in parts for text in weighted_terms(part))
        case AllOf(parts, extras):
            yield from weighted_terms(AnyOf(parts + extras))


@dataclass(frozen=True, slots=True)
class Lookup:
    """A search over the documents that are neither absent nor duplicates."""

    query: Query
    # By facet name; `collection` takes an id.
    filters: Mapping[str, str] = field(default_factory=dict)
    hidden_collections: Sequence[str] = ()
    offset: int = 0
    limit: int = 10
    facets: bool = False


class Found(NamedTuple):
    total: int
    # By score, with ties in an order that depends only on the pages.
    hits: list[tuple[float, Document]]
    facets: dict[str, dict[str, int]]
