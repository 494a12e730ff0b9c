"""The Index port: documents, their search terms, the ledger, and what each page last answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from trawline.search.query import Found, Lookup
from trawline.v1.pipeline_pb2 import Document, LastSeen, Row


@dataclass(frozen=True, slots=True)
class Selection:
    """Which of a collection's documents to scan."""

    collection_id: str
    with_content: bool = True
    with_absent: bool = False
    # Nothing else that reads documents returns these.
    with_word_lists: bool = False
    # Only those that name a canonical URL or are marked as duplicates.
    only_aliases: bool = False
    text_hashes: Sequence[str] | None = None
    duplicates_of: Sequence[str] | None = None


@dataclass(frozen=True, slots=True)
class RowFilter:
    outcome: int | None = None
    reason: str = ""


class Documents(Protocol):
    def write(self, documents: Sequence[Document]) -> dict[int, str]:
        """Store each unless the same or a higher revision is there.

        Returns the refusals, by position.
        """

    def get(
        self, keys: Sequence[tuple[str, str]], with_content: bool = True
    ) -> list[Document | None]:
        """By collection id and URL. Sees every write, refreshed or not."""

    def refresh(self) -> None:
        """Make every write so far visible to the methods below."""

    def refresh_scans(self) -> None:
        """As `refresh`, but `search` and `sizes` may stay behind."""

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
        """Store each unless its URL has a row of the same or a higher `row_version`.

        Returns the row that each URL now has.
        """

    def get(self, keys: Sequence[tuple[str, str]]) -> list[Row | None]:
        """By job id and URL."""

    def refresh(self) -> None:
        """Make every row so far visible to `page`."""

    def page(self, job: str, where: RowFilter, cursor: str, limit: int) -> tuple[list[Row], str]:
        """Rows in URL order and the cursor for more, which is empty at the start and the end."""

    def delete_job(self, job: str) -> None: ...


class LastSeenTable(Protocol):
    def put(self, records: Sequence[LastSeen]) -> dict[int, str]:
        """Store each unless its page has the same or a higher `seen_version`.

        Returns the refusals, by position.
        """

    def get(self, keys: Sequence[tuple[str, str]]) -> list[LastSeen | None]:
        """By collection id and URL."""

    def refresh(self) -> None:
        """Make every record so far visible to `proposals`."""

    def proposals(
        self, collection_id: str, job_id: str, cursor: str, limit: int
    ) -> tuple[list[LastSeen], str]:
        """The records with a proposal of one job, or of any. Paged as the ledger is."""

    def delete_collection(self, collection_id: str) -> None: ...


class Index(NamedTuple):
    documents: Documents
    ledger: Ledger
    last_seen: LastSeenTable


# Above the longest chain of redirects.
_VISITS = 16
_CORRECTIONS = 1000
_STEPS = len(LastSeen.Step.values())


def row_version(row: Row) -> int:
    return row.visit * _CORRECTIONS + row.correction


def seen_version(seen: LastSeen) -> int:
    return (seen.run * _VISITS + seen.visit) * _STEPS + seen.step


def all_rows(ledger: Ledger, job: str, where: RowFilter) -> Iterator[list[Row]]:
    """A job's rows, a batch at a time."""
    cursor = ""
    while True:
        rows, cursor = ledger.page(job, where, cursor, 1000)
        if rows:
            yield rows
        if not cursor:
            return
