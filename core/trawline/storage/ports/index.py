"""The Index port: documents, their search terms, and the ledger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from trawline.search.query import Found, Lookup
from trawline.v1.pipeline_pb2 import Document, Row


@dataclass(frozen=True, slots=True)
class Selection:
    """Which of a collection's documents to scan."""

    collection_id: str
    with_content: bool = True
    with_absent: bool = False
    changed_after: float | None = None
    # Only those that name a canonical URL or are marked as duplicates.
    only_aliases: bool = False
    text_hashes: Sequence[str] | None = None
    duplicates_of: Sequence[str] | None = None


@dataclass(frozen=True, slots=True)
class RowFilter:
    outcome: int | None = None
    reason: str = ""
    only_gone: bool = False


class Documents(Protocol):
    def write(self, documents: Sequence[Document]) -> dict[int, str]:
        """Store each unless a higher version is there. Returns the refusals, by position."""

    def get(self, keys: Sequence[tuple[str, str]]) -> list[Document | None]:
        """By collection id and URL. Sees every write, refreshed or not."""

    def refresh(self) -> None:
        """Make every write so far visible to the methods below."""

    def search(self, lookup: Lookup) -> Found: ...

    def sizes(self) -> dict[str, int]:
        """Searchable documents by collection id."""

    def scan(self, selection: Selection) -> Iterator[Document]: ...

    def shared_text_hashes(self, collection_id: str) -> Iterator[str]:
        """The hashes that two or more documents have."""

    def delete_collection(self, collection_id: str) -> None: ...

    def check(self) -> str:
        """What the store is, having checked that it answers."""

    def close(self) -> None: ...


class Ledger(Protocol):
    def add(self, rows: Sequence[Row]) -> list[Row]:
        """Store each unless its URL has a row from the same or a later visit.

        Returns the row that each URL now has.
        """

    def get(self, keys: Sequence[tuple[str, str]]) -> list[Row | None]:
        """By job id and URL."""

    def refresh(self) -> None:
        """Make every row so far visible to `page`."""

    def page(self, job: str, where: RowFilter, cursor: str, limit: int) -> tuple[list[Row], str]:
        """Rows in URL order and the cursor for more, which is empty at the start and the end."""

    def delete_job(self, job: str) -> None: ...


class Index(NamedTuple):
    documents: Documents
    ledger: Ledger


def all_rows(ledger: Ledger, job: str, where: RowFilter) -> Iterator[list[Row]]:
    """A job's rows, a batch at a time."""
    cursor = ""
    while True:
        rows, cursor = ledger.page(job, where, cursor, 1000)
        if rows:
            yield rows
        if not cursor:
            return
