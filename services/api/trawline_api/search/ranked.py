"""A page on its way through the steps of ranking."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from trawline.crawl.documents import content_of, facet_values
from trawline.search.query import FACETS
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document


@dataclass
class Ranked:
    score: float
    document: Document
    # Of its best section, in the order of `trawline.page.model.sections`; None if not yet known.
    section: int | None = None
    # The URLs of the near-copies that it stands for.
    similar: list[str] = field(default_factory=list)
    # How many of the query's parts its title or own content has.
    parts_found: int = 0

    @cached_property
    def content(self) -> Content:
        return content_of(self.document)


@dataclass(slots=True)
class Result:
    """One page of a search's hits."""

    total: int
    hits: list[Ranked] = field(default_factory=list)
    facets: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    complete: bool = True
    cursor: str = ""


def cursor_after(end: int, total: int) -> str:
    return f"{end}-{end}" if end < total else ""


def count_facets(documents: Iterable[Document]) -> dict[str, Counter[str]]:
    facets = {name: Counter[str]() for name in FACETS}
    for document in documents:
        for name, value in facet_values(document).items():
            facets[name][value] += 1
    return facets
