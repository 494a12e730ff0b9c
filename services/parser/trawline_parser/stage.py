"""The parser's stage: read a batch, claim its links, and pass documents and rows on."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trawline.crawl.documents import page_key, stored_pages
from trawline.crawl.links import MAX_REDIRECTS, TOO_MANY_REDIRECTS
from trawline.crawl.reasons import Reason
from trawline.crawl.scope import claim
from trawline.runtime.dead_letters import dead_letter, decode
from trawline.storage.ports.log import Message, Record, Topic
from trawline.storage.ports.state import Claim
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, Job
from trawline.v1.pipeline_pb2 import Entry, Fetched, JobRecord, Position, Seeds, SlowPage
from trawline_parser.interpret import Leads, refused
from trawline_parser.links import JobLinks
from trawline_parser.pool import Died, ReaderPool, Result, Task

_KNOWN_LINKS = 200_000
_SUSPECT_SECONDS = 10


class Page(NamedTuple):
    record: Record
    fetched: Fetched
    partition: int
    offset: int

    @property
    def position(self) -> Position:
        return Position(partition=self.partition, offset=self.offset)


@dataclass(slots=True)
class _Job:
    links: JobLinks
    # Links that are claimed and published. Nearly all of a page's links are.
    known: set[str] = field(default_factory=set)


class Parse:
    """What the quick lane cannot read in time goes to the slow lane, whose limit is final."""

    def __init__(
        self, stores: Stores, pool: ReaderPool, slow_lane: bool, count: Callable[[int], None]
    ) -> None:
        self._stores = stores
        self._pool = pool
        self._slow_lane = slow_lane
        self._count = count
        self._jobs: dict[str, _Job] = {}
        self._suspects: dict[str, float] = {}

    def __call__(self, records: Sequence[Record]) -> list[Message]:
        pages, messages = self._pages(records)
        catalog = self._stores.catalog
        live = catalog.live_jobs.get_many({page.fetched.job_id for page in pages})
        claims: dict[str, list[Claim]] = defaultdict(list)
        learned: dict[str, set[str]] = defaultdict(set)
        read = self.read(self._with_bodies(pages))
        if len(read) < len(pages):  # A body that came after its collection's deletion goes too.
            ids = {page.fetched.collection_id for page in pages}
            retired = catalog.retired_collections.get_many(ids)
            late = [page for page in pages if page.fetched.collection_id in retired]
            messages += [Message(Topic.PAGES, page.record.key, None) for page in late]
        displaced = []
        for page, result in read:
            if not isinstance(result, Result):
                if not self._slow_lane:
                    messages.append(to_slow_lane(page))
                    continue
                result = self._give_up(page, result.why if result else "", messages)
            entry, job_id = result.entry, page.fetched.job_id
            if (record := live.get(job_id)) and record.job.state != Job.CANCELLED:
                job = self._job(record)
                entry = _with_redirect_verdict(job, page, result)
                claims[job_id] += _claims(job, page.fetched, result.leads, learned[job_id])
            if record and record.phase < JobRecord.CLOSING and _displaces_a_page(page, entry):
                displaced.append(page.fetched)
            messages.append(Message(Topic.INDEX, page.record.key, entry))
        messages = self._restore(displaced) + messages
        for job_id, own in claims.items():
            if own:
                messages += claim(self._stores.state, live[job_id].job, own)
        self._remember(learned)
        self._count(len(pages))
        return messages

    def _pages(self, records: Sequence[Record]) -> tuple[list[Page], list[Message]]:
        if not self._slow_lane:
            quick, dead = decode(records, Fetched)
            return [Page(r, fetched, r.partition, r.offset) for r, fetched in quick], dead
        slow, dead = decode(records, SlowPage)
        return [Page(r, s.fetched, s.position.partition, s.position.offset) for r, s in slow], dead

    def _with_bodies(self, pages: list[Page]) -> list[Page]:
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

    def _restore(self, displaced: list[Fetched]) -> list[Message]:
        """A page stays until a job's last step removes it, so its body takes its key back."""
        stored = stored_pages(self._stores.log, [fetched.prior for fetched in displaced])
        messages = []
        for fetched, old in zip(displaced, stored, strict=True):
            if old and old.job_id != fetched.job_id:
                old.prior.CopyFrom(fetched.prior)
                key = page_key(old.collection_id, old.link.url)
                messages.append(Message(Topic.PAGES, key, old.SerializeToString()))
        return messages

    def read(self, pages: Sequence[Page]) -> list[tuple[Page, Result | Died | None]]:
        """Pages of deleted collections are left out."""
        ids = {page.fetched.collection_id for page in pages}
        found = self._stores.catalog.collections.get_many(ids)
        collections = {id_: collection.SerializeToString() for id_, collection in found.items()}
        now = time.monotonic()
        self._suspects = {id_: until for id_, until in self._suspects.items() if until > now}
        pages = [page for page in pages if page.fetched.collection_id in collections]
        aside = [page for page in pages if page.fetched.collection_id in self._suspects]
        pages = [page for page in pages if page.fetched.collection_id not in self._suspects]
        tasks = [
            Task(f.SerializeToString(), partition, offset, collections[f.collection_id])
            for _, f, partition, offset in pages
        ]
        results = self._read_each(tasks) if self._slow_lane else self._pool.read(tasks)
        for page, result in zip(pages, results, strict=True):
            if isinstance(result, Died) and not self._slow_lane:
                self._suspects[page.fetched.collection_id] = time.monotonic() + _SUSPECT_SECONDS
        return [*zip(pages, results, strict=True), *((page, None) for page in aside)]

    def _read_each(self, tasks: list[Task]) -> list[Result | Died | None]:
        results: list[Result | Died | None] = [None] * len(tasks)
        spared: set[int] = set()
        while unread := [number for number, result in enumerate(results) if result is None]:
            for number, result in zip(
                unread, self._pool.read([tasks[n] for n in unread]), strict=True
            ):
                if isinstance(result, Died) and result.crashed and number not in spared:
                    spared.add(number)  # The reader may have been killed by someone else.
                else:
                    results[number] = result
        return results

    def _give_up(self, page: Page, why: str, messages: list[Message]) -> Result:
        fetched = page.fetched
        messages.append(dead_letter(page.record, why, fetched.link.url, fetched.job_id))
        entry = refused(fetched, page.position, FAILED, Reason.UNREADABLE, why)
        return Result(entry.SerializeToString(), Leads())

    def _job(self, record: JobRecord) -> _Job:
        if record.job.id not in self._jobs:
            live = self._stores.catalog.live_jobs.get_many(self._jobs)
            self._jobs = {id_: job for id_, job in self._jobs.items() if id_ in live}
            seeds = self._stores.catalog.seeds.get(record.job.id) or Seeds()
            self._jobs[record.job.id] = _Job(JobLinks(record.job, seeds))
        return self._jobs[record.job.id]

    def _remember(self, learned: dict[str, set[str]]) -> None:
        """Called last: from here the loop retries the publish until it is done or we die."""
        for job_id, links in learned.items():
            if job := self._jobs.get(job_id):
                if len(job.known) > _KNOWN_LINKS // len(self._jobs):
                    job.known.clear()
                job.known |= links


def to_slow_lane(page: Page) -> Message:
    slow = SlowPage(fetched=page.fetched, position=page.position)
    key = page_key(page.fetched.collection_id, page.fetched.link.url)
    return Message(Topic.SLOW, key, slow.SerializeToString())


def _displaces_a_page(page: Page, entry: bytes) -> bool:
    """Whether a body that gives no document has taken the key of one that did."""
    fetched = page.fetched
    if not fetched.HasField("prior") or fetched.not_modified or fetched.outcome:
        return False
    return not (fetched.is_sitemap or Entry.FromString(entry).document.url)


def _claims(job: _Job, fetched: Fetched, leads: Leads, learned: set[str]) -> list[Claim]:
    known, page = job.known, fetched.link
    unknown = [url for url in leads.links if url not in known and url not in learned]
    # What is out of scope is not remembered: it may be in scope along another seed's route.
    new = [url for url in unknown if job.links.in_scope(url, page)]
    learned.update(new)
    return list(job.links.claims(fetched, leads, new))


def _with_redirect_verdict(job: _Job, page: Page, result: Result) -> bytes:
    """A redirect that cannot be followed says why in its own row."""
    if not (href := result.leads.redirect) or job.links.redirect(page.fetched, href):
        return result.entry
    entry = Entry.FromString(result.entry)
    record = entry.row.record
    if len(page.fetched.link.chain) >= MAX_REDIRECTS:
        record.outcome, record.reason = FAILED, Reason.BAD_REDIRECT
        record.detail = TOO_MANY_REDIRECTS
        entry.row.gone = False
    else:
        record.detail += ", which is out of scope"
    return entry.SerializeToString()
