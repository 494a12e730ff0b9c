"""The parser's stage: read a batch, claim its links, and pass documents and rows on."""

from collections.abc import Callable, Mapping, Sequence

from trawline.crawl.documents import page_key, stored_pages
from trawline.crawl.reasons import Reason
from trawline.runtime.dead_letters import dead_letter, decode
from trawline.storage.ports.log import Message, Record, Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, UNCHANGED
from trawline.v1.pipeline_pb2 import Entry, Fetched, JobRecord, SlowPage
from trawline_parser.batch_reader import BatchReader, Page
from trawline_parser.claims import Claimer
from trawline_parser.editions import needs_replaced_page
from trawline_parser.entries import refused_entry
from trawline_parser.outlinks import Outlinks
from trawline_parser.pool import Result
from trawline_parser.proposals import Answer, accept_or_pass_on


class Parse:
    """What the quick readers cannot read in time goes to the slow topic, whose limit is final."""

    def __init__(self, stores: Stores, reader: BatchReader, count: Callable[[int], None]) -> None:
        self._stores = stores
        self._reader = reader
        self._count = count
        self._claimer = Claimer(stores)

    def __call__(self, records: Sequence[Record]) -> list[Message]:
        pages, messages = self._decode(records)
        messages += self._late_bodies(pages)
        pages = self._with_stored_bodies(self._with_current_priors(pages))
        self._add_replaced_pages(pages)
        read, set_aside = self._read(pages)
        live = self._stores.catalog.live_jobs.get_many({page.fetched.job_id for page in pages})
        read = [(page, self._claimer.explain_redirect(page, r, live)) for page, r in read]
        messages += set_aside + self._for_indexer(read, live) + self._claimer.claim(read, live)
        self._count(len(pages))
        return messages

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

    def _with_current_priors(self, pages: list[Page]) -> list[Page]:
        """A result from before the upgrade to format 2 carries its document as it was then."""
        priors = [page.fetched.prior for page in pages if page.fetched.HasField("prior")]
        old = [prior for prior in priors if not prior.content_hash]
        found = (
            self._stores.index.documents.get([(d.collection_id, d.url) for d in old]) if old else []
        )
        for prior, current in zip(old, found, strict=True):
            if current and not current.absent:
                prior.CopyFrom(current)
                prior.ClearField("content")
        return pages

    def _with_stored_bodies(self, pages: list[Page]) -> list[Page]:
        """Give each "not modified" result its stored body, so that its links are followed."""
        numbers = [n for n, p in enumerate(pages) if p.fetched.not_modified and not p.fetched.body]
        priors = [pages[number].fetched.prior for number in numbers]
        for number, stored in zip(numbers, stored_pages(self._stores.log, priors), strict=True):
            record, fetched, *_ = pages[number]
            if stored:
                fetched.body, fetched.body_hash = stored.body, stored.body_hash
                del fetched.headers[:]
                fetched.headers.extend(stored.headers)
            else:  # Fetch it again, as if it had redirected to itself.
                fetched.outcome, fetched.reason = SKIPPED, Reason.REDIRECT
                fetched.redirect = fetched.link.url
            position = fetched.prior.position
            pages[number] = Page(record, fetched, position.partition, position.offset)
        return pages

    def _add_replaced_pages(self, pages: list[Page]) -> None:
        new = [page.fetched for page in pages if needs_replaced_page(page.fetched)]
        priors = [fetched.prior for fetched in new]
        for fetched, stored in zip(new, stored_pages(self._stores.log, priors), strict=True):
            if stored:
                fetched.replaced.CopyFrom(stored)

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
