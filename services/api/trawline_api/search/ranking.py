"""The order of default search: the engine's best pages ranked again, and then its others.

The order does not depend on which page of hits is asked for, so paging gives each page once.
"""

from collections.abc import Callable
from dataclasses import replace

from trawline.search.query import Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search import link_scores, near_copies, semantic
from trawline_api.search.ranked import Ranked, Result, count_facets, cursor_after

# How many of the engine's best pages are ranked again.
_WINDOW = 40
_WINDOW_WHILE_TYPING = 20
# Where near-copies leave fewer hits than this, the window is made so many times wider.
_ENOUGH_HITS = 10
_WIDER = 5
_BATCH_SIZES = (200, 4000)


class Ranking:
    def __init__(
        self,
        stores: Stores,
        request: SearchRequest,
        text: str,
        lookup: Lookup,
        rescore: Callable[[list[Ranked]], list[Ranked]],
    ) -> None:
        """`text` is the corrected query, and `rescore` gives pages best first."""
        self._stores, self._request, self._text = stores, request, text
        self._lookup, self._rescore = lookup, rescore
        self._hits: list[Ranked] = []
        # Each page that is among the hits, or stands behind one.
        self._placed: set[tuple[str, str]] = set()
        self._read = 0
        window = _WINDOW_WHILE_TYPING if request.prefix else _WINDOW
        self._first = stores.index.documents.search(replace(lookup, offset=0, limit=window))
        self.matches = self._first.total

    def result(self) -> Result:
        start, end = self._lookup.offset, self._lookup.offset + self._lookup.limit
        self._rank_best([Ranked(*hit) for hit in self._first.hits])
        if len(self._hits) < _ENOUGH_HITS and self._read < self.matches:
            self._rank_best(self._candidates(0, _WIDER * self._read))
        size = _BATCH_SIZES[0]
        while len(self._hits) < end and self._read < self.matches:
            self._append(self._candidates(self._read, size))
            self._read, size = self._read + size, min(2 * size, _BATCH_SIZES[1])
        total, facets = self._total(), self._first.facets
        if self._lookup.facets and self._read >= self.matches:
            facets = {n: dict(c) for n, c in count_facets(h.document for h in self._hits).items()}
        return Result(total, self._hits[start:end], facets, cursor=cursor_after(end, total))

    def _candidates(self, offset: int, limit: int) -> list[Ranked]:
        lookup = replace(self._lookup, offset=offset, limit=limit, facets=False)
        return [Ranked(*hit) for hit in self._stores.index.documents.search(lookup).hits]

    def _rank_best(self, candidates: list[Ranked]) -> None:
        stores, text = self._stores, self._text
        self._read, self._placed = len(candidates), set(map(_key, candidates))
        ranked = link_scores.weigh_links(stores, text, self._rescore(candidates))
        ranked = semantic.fuse_with_vectors(stores, self._request, text, self._lookup, ranked)
        self._placed.update(map(_key, ranked))
        self._hits = near_copies.group_near_copies(text, ranked)

    def _append(self, candidates: list[Ranked]) -> None:
        """Adds those that are neither placed already nor near-copies of an earlier hit."""
        new = [each for each in candidates if _key(each) not in self._placed]
        self._placed.update(map(_key, new))
        earlier = set(map(_key, self._hits))
        lowest = self._hits[-1].score if self._hits else float("inf")
        for each in new:  # The engine's scores are on another scale.
            each.score = min(each.score, lowest)
        copies = [Ranked(hit.score, hit.document) for hit in self._hits]
        for hit in near_copies.group_near_copies(self._text, copies + new):
            members = {(hit.document.collection_id, url) for url in hit.similar} | {_key(hit)}
            if earlier.isdisjoint(members):
                self._hits.append(hit)

    def _total(self) -> int:
        """Near-copies among the pages not yet read still count one each."""
        if (unread := self.matches - self._read) <= 0:
            return len(self._hits)
        return max(len(self._hits) + 1, min(len(self._hits), self._read) + unread)


def _key(ranked: Ranked) -> tuple[str, str]:
    return ranked.document.collection_id, ranked.document.url
