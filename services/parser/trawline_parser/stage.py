"""The parser's stage: read a batch, claim its links, and pass documents and rows on."""

from collections.abc import Callable, Mapping, Sequence

from trawline.crawl.documents import page_key
from trawline.crawl.reasons import Reason
from trawline.runtime.dead_letters import dead_letter, decode
from trawline.runtime.worker import Rest
from trawline.storage.ports.log import Message, Record, Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, UNCHANGED
from trawline.v1.pipeline_pb2 import Entry, Fetched, JobRecord, SlowPage
from trawline_parser.batch_reader import BatchReader, Page
from trawline_parser.claims import Claimer
from trawline_parser.outlinks import Outlinks
from trawline_parser.pool import Result
from trawline_parser.priors import add_replaced_pages, complete_priors, with_stored_bodies
from trawline_parser.proposals import Answer, accept_or_pass_on
from trawline_parser.rows import refused_entry


class Parse:
    """What the quick readers cannot read in time goes to the slow topic, whose limit is final."""

    def __init__(self, stores: Stores, reader: BatchReader, count: Callable[[int], None]) -> None:
        self._stores = stores
        self._reader = reader
        self._count = count
        self._claimer = Claimer(stores)

    def __call__(self, records: Sequence[Record]) -> Rest:
        """Reads the pages. The rest is done while the readers have the next batch."""
        pages, messages = self._decode(records)
        messages += self._late_bodies(pages)
        complete_priors(self._stores, pages)
        settled, to_read = self._reader.settle_unread(pages)
        to_read = with_stored_bodies(self._stores.log, to_read)
        add_replaced_pages(self._stores.log, to_read)
        read, set_aside = self._read(to_read)
        self._count(len(pages))
        # In the log's order, so that the later of two answers for a page stays the later.
        order = {id(record): number for number, record in enumerate(records)}
        results = sorted(settled + read, key=lambda pair: order[id(pair[0].record)])
        return lambda: messages + set_aside + self._pass_on(results)

    def _pass_on(self, read: list[tuple[Page, Result]]) -> list[Message]:
        live = self._stores.catalog.live_jobs.get_many({page.fetched.job_id for page, _ in read})
        read = [(page, self._claimer.explain_redirect(page, r, live)) for page, r in read]
        return self._for_indexer(read, live) + self._claimer.claim(read, live)

    def _decode(self, records: Sequence[Record]) -> tuple[list[Page], list[Message]]:
        if self._reader.final:
            slow, dead = decode(records, SlowPage)
            return [
                Page(r, s.fetched, s.position.partition, s.position.offset) for r, s in slow
            ], dead
        quick, dead = decode(records, Fetched)
        return [Page(r, f, r.partition, r.offset) for r, f in quick if not f.accepted], dead

    def _late_bodies(self, pages: list[Page]) -> list[Message]:
        """A body that came after its collection's deletion goes too."""
        ids = {page.fetched.collection_id for page in pages}
        retired = self._stores.catalog.retired_collections.get_many(ids)
        late = [page for page in pages if page.fetched.collection_id in retired]
        return [Message(Topic.PAGES, page.record.key, None) for page in late]

    def _read(self, pages: list[Page]) -> tuple[list[tuple[Page, Result]], list[Message]]:
        """Also returns the messages for the slow topic, or the dead letters."""
        read, set_aside = [], []
        for page, result in self._reader.read(pages):
            page.fetched.ClearField("replaced")
            if isinstance(result, Result):
                read.append((page, result))
            elif self._reader.final:
                fetched, why = page.fetched, result.why if result else ""
                set_aside.append(dead_letter(page.record, why, fetched.link.url, fetched.job_id))
                entry = refused_entry(fetched, page.position, FAILED, Reason.UNREADABLE, why)
                read.append((page, Result(entry.SerializeToString(), Outlinks())))
            else:
                set_aside.append(_to_slow_topic(page))
        return read, set_aside

    def _for_indexer(
        self, read: list[tuple[Page, Result]], live: Mapping[str, JobRecord]
    ) -> list[Message]:
        # Only answers for stored pages are opened: the rest pass through as bytes.
        answers = {
            number: Answer(page.fetched, Entry.FromString(result.entry), self._job(page, live))
            for number, (page, result) in enumerate(read)
            if page.fetched.HasField("prior")
        }
        for answer in answers.values():
            _note_asking(answer.fetched, answer.entry)
        accept_or_pass_on(self._stores, list(answers.values()))
        entries = {number: answer.entry.SerializeToString() for number, answer in answers.items()}
        return [
            Message(Topic.INDEX, page.record.key, entries.get(number, result.entry))
            for number, (page, result) in enumerate(read)
        ]

    def _job(self, page: Page, live: Mapping[str, JobRecord]) -> JobRecord | None:
        """The page's job, if that still takes results."""
        if page.fetched.retries:
            return self._stores.catalog.find_job(page.fetched.job_id)
        record = live.get(page.fetched.job_id)
        return record if record and record.phase < JobRecord.CLOSING else None


def _note_asking(fetched: Fetched, entry: Entry) -> None:
    """An adaptive refresh goes by when the site was last asked, and by the sitemap's date then."""
    if fetched.link.not_due and fetched.not_modified and not fetched.attempts:
        entry.ClearField("seen")
        if entry.row.record.outcome == UNCHANGED:
            entry.row.record.reason = Reason.NOT_DUE
    elif entry.HasField("seen"):
        entry.seen.sitemap_time = fetched.link.sitemap_time


def _to_slow_topic(page: Page) -> Message:
    slow = SlowPage(fetched=page.fetched, position=page.position)
    key = page_key(page.fetched.collection_id, page.fetched.link.url)
    return Message(Topic.SLOW, key, slow.SerializeToString())
