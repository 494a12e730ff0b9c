"""Claims a batch's links in few calls for each job, behind a cache of those already claimed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse

from trawline.crawl.accounting import OUTCOME_NAMES
from trawline.crawl.adaptive import mark_not_due
from trawline.crawl.links import MAX_REDIRECTS, TOO_MANY_REDIRECTS
from trawline.crawl.reasons import Reason
from trawline.crawl.scope import claim
from trawline.runtime.batches import batched
from trawline.runtime.refusals import publish_or_replace
from trawline.storage.ports.log import Message
from trawline.storage.ports.state import STAGES, Claim
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, Job
from trawline.v1.pipeline_pb2 import Entry, Fetched, JobRecord, Link, Seeds
from trawline_parser.batch_reader import Page
from trawline_parser.check.links import CheckLinks
from trawline_parser.endless.memory import Memory
from trawline_parser.links import JobLinks
from trawline_parser.outlinks import Outlinks
from trawline_parser.pool import Result

_KNOWN_LINKS = 200_000
_CLAIMS_AT_ONCE = 1000


@dataclass(slots=True)
class _Job:
    links: JobLinks | CheckLinks
    # Links that are claimed and published. Nearly all of a page's links are.
    known: set[str] = field(default_factory=set)
    # The job's run, and its number of URLs, after the last claims.
    run: int = 0
    discovered: int = 0


class Claimer:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._jobs: dict[str, _Job] = {}

    def explain_redirect(self, page: Page, result: Result, live: Mapping[str, JobRecord]) -> Result:
        """A redirect that cannot be followed says why in its own row."""
        job = self._job(live.get(page.fetched.job_id)) if result.outlinks.redirect else None
        if job is None or job.links.redirect(page.fetched, result.outlinks.redirect):
            return result
        entry = Entry.FromString(result.entry)
        record = entry.row.record
        if len(page.fetched.link.chain) >= MAX_REDIRECTS:
            record.outcome, record.reason = FAILED, Reason.BAD_REDIRECT
            record.detail = TOO_MANY_REDIRECTS
            entry.ClearField("seen")
        else:
            record.detail += ", which is out of scope"
        return result._replace(entry=entry.SerializeToString())

    def claim(
        self, read: Sequence[tuple[Page, Result]], live: Mapping[str, JobRecord]
    ) -> list[Message]:
        """Call it last: its messages must be published, or the cache would hide their links."""
        by_job: dict[str, list[tuple[Fetched, Outlinks]]] = defaultdict(list)
        learned: dict[str, set[str]] = defaultdict(set)
        for record in live.values():
            self._forget_if_state_went_back(record)
        for page, result in read:
            by_job[page.fetched.job_id].append((page.fetched, result.outlinks))
        messages = []
        for job_id, pages in by_job.items():
            if job := self._job(live.get(job_id)):
                memory = Memory(self._stores.state, job_id)
                claims = _claims(job, pages, memory, learned[job_id])
                messages += self._claim_in_parts(live[job_id], claims)
                memory.save()
        self._remember(learned)
        return messages

    def _claim_in_parts(self, record: JobRecord, claims: Iterator[Claim]) -> list[Message]:
        """Full parts are sent on at once, so that fetchers need not wait for a whole sitemap."""
        for part in batched(claims, _CLAIMS_AT_ONCE):
            messages = claim(self._stores.state, record.job, self._with_due_pages(record, part))
            if len(part) < _CLAIMS_AT_ONCE:
                return messages
            publish_or_replace(self._stores.log, messages)
        return []

    def _with_due_pages(self, record: JobRecord, claims: list[Claim]) -> list[Claim]:
        if not record.overdue_time:
            return claims
        links = [Link.FromString(each.entry) for each in claims]
        mark_not_due(self._stores.index, record, links)
        pairs = zip(claims, links, strict=True)
        return [each._replace(entry=link.SerializeToString()) for each, link in pairs]

    def _job(self, record: JobRecord | None) -> _Job | None:
        if record is None or record.job.state == Job.CANCELLED:
            return None
        if record.job.id not in self._jobs:
            live = self._stores.catalog.live_jobs.get_many(self._jobs)
            self._jobs = {id_: job for id_, job in self._jobs.items() if id_ in live}
            seeds = self._stores.catalog.seeds.get(record.job.id) or Seeds()
            kind = CheckLinks if record.job.HasField("check") else JobLinks
            self._jobs[record.job.id] = _Job(kind(record, seeds))
        return self._jobs[record.job.id]

    def _forget_if_state_went_back(self, record: JobRecord) -> None:
        """State restored from a backup lacks claims that the cache has."""
        if job := self._job(record):
            if job.run != record.run or self._discovered(record.job.id) < job.discovered:
                job.known.clear()
                job.discovered = 0
            job.run = record.run

    def _discovered(self, job_id: str) -> int:
        counters = self._stores.state.counters(job_id)
        return sum(counters.get(name, 0) for name in (*STAGES, *OUTCOME_NAMES.values()))

    def _remember(self, learned: dict[str, set[str]]) -> None:
        # Counted first: an outage halfway would leave links in the cache that were never sent.
        counts = {id_: self._discovered(id_) for id_, links in learned.items() if links}
        for job_id, count in counts.items():
            if job := self._jobs.get(job_id):
                job.discovered = max(job.discovered, count)
                if len(job.known) > _KNOWN_LINKS // len(self._jobs):
                    job.known.clear()
                job.known |= learned[job_id]


def _claims(
    job: _Job, pages: Sequence[tuple[Fetched, Outlinks]], memory: Memory, learned: set[str]
) -> Iterator[Claim]:
    known, links = job.known, job.links
    offers = [links.offer_of(fetched.link, outlinks, memory) for fetched, outlinks in pages]
    memory.load(chain.from_iterable(offer.usual_keys() for offer in offers if offer))
    for (fetched, outlinks), offer in zip(pages, offers, strict=True):
        yield from links.claims_besides_links(fetched, outlinks)
        if (source := fetched.link).kind == Link.RECHECK:
            continue
        if offer:
            offer.judge()
        unknown = filterfalse(known.__contains__, outlinks.links)
        for url in list(filterfalse(learned.__contains__, unknown)):
            # What is out of scope is not remembered: it may be in scope along another seed's route.
            if links.in_scope(url, source):
                own, is_final = links.claim_link(source, outlinks, url, offer, memory)
                if is_final:
                    learned.add(url)
                yield own
