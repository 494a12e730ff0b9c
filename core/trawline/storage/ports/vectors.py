"""The Vectors port: the vectors of each page's passages, in an index of their own."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from trawline.crawl.urls import host_of
from trawline.v1.vectors_pb2 import PageVectors

FILTERS = ("host", "language", "media_type")


class Vectors(Protocol):
    def write(self, pages: Sequence[PageVectors]) -> None:
        """Store each unless its set has the same or a higher revision of it."""

    def get(self, set_id: str, urls: Sequence[str]) -> list[PageVectors | None]:
        """Sees every write, refreshed or not."""

    def refresh(self) -> None:
        """Make every write so far visible to `nearest`."""

    def nearest(
        self, query: bytes, set_ids: Sequence[str], filters: Mapping[str, str], limit: int
    ) -> list[PageVectors]:
        """Pages in no order, among which are nearly all of the `limit` nearest.

        A page is as near as its nearest passage. `filters` has names from `FILTERS`.
        """

    def set_ids(self) -> list[str]:
        """Those that have any page. It makes no index where there is none."""

    def delete_set(self, set_id: str) -> None: ...

    def check(self) -> str:
        """What the store is, having checked that it answers and can search vectors."""


def filter_values(page: PageVectors) -> dict[str, str]:
    return {"host": host_of(page.url), "language": page.language, "media_type": page.media_type}
