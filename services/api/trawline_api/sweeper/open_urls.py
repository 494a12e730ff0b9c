"""What the sweeper does to a job's open URLs: release them, skip them, or send them again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from secrets import token_hex

from trawline.crawl.accounting import REVISITS, amounts_of, settle
from trawline.crawl.links import dispatch, new_row, ticket_of, visit_of
from trawline.crawl.reasons import Reason
from trawline.crawl.rounds import PROMISING, ROUND_ZERO, has_rounds
from trawline.crawl.scope import claim_for
from trawline.crawl.urls import host_of
from trawline.crawl.waiting_note import waiting_key
from trawline.runtime.heartbeats import live_workers
from trawline.runtime.refusals import publish_or_replace
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.state import ACTIVE, KEPT, LAST_RESORT, NO_LIMIT, Stage
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, Job
from trawline.v1.pipeline_pb2 import Link, Row
from trawline_api.sweeper.in_flight import has_results_in_flight
from trawline_api.sweeper.rounds import (
    begin_round,
    begin_round_on_hosts,
    is_round_released,
    plan_trials,
)

_RELEASE_AT_ONCE = 2000
# A URL whose result is lost yet again fails, so that its job ends.
_MAX_REFETCHES = 2


def count_active(counters: Mapping[str, int]) -> int:
    return sum(counters.get(stage, 0) for stage in ACTIVE)


def room_left(job: Job, counters: Mapping[str, int]) -> int:
    """Under the page limit."""
    return job.options.max_pages - counters.get(KEPT, 0) - count_active(counters)


class OpenUrls:
    def __init__(self, stores: Stores, job: Job, is_leading: Callable[[], bool]) -> None:
        self._stores = stores
        self._state = stores.state
        self._job = job
        self._is_leading = is_leading

    def release_next_level(self) -> None:
        """For when only held URLs are open. If a limit rules them out, they are skipped."""
        options, counters = self._job.options, self._state.counters(self._job.id)
        shallowest = self._state.held_depth(self._job.id) or 0
        if count_active(counters) or self._state.counters(self._job.id) != counters:
            return  # Another sweeper released a level while this one was frozen.
        has_room = room_left(self._job, counters) > 0
        # A check goes one level further, to ask about the links of its last pages.
        deepest = options.depth + self._job.HasField("check")
        if has_room and not (0 < deepest < shallowest or shallowest >= PROMISING):
            begin_round(self._state, self._job, shallowest)
            self._release(shallowest if options.depth > 0 else max(shallowest, ROUND_ZERO))
        elif not (has_room and self._plan_trials()):
            self.skip(("held",), Reason.PAGE_LIMIT, f"--max-pages {options.max_pages}")

    def _plan_trials(self) -> bool:
        return has_rounds(self._job.options) and plan_trials(self._state, self._job, self._held())

    def _held(self) -> Iterator[Link]:
        """All of them, even if the lease goes: a choice among some would be another choice."""
        for entries in self._batches(("held",), lambda: True):
            yield from map(Link.FromString, entries)

    def release_around_waiting_hosts(self) -> None:
        """Let other hosts go one level ahead of those that are down or have asked for a wait.

        One level is safe: the pages that are waited for can give no shorter route to it.
        """
        keys = [waiting_key(worker.id) for worker in live_workers(self._stores.catalog)]
        if not any(self._state.get(scratch_table(self._job.id), keys)):
            return
        depths: dict[str, int] = {}
        for link in map(Link.FromString, chain.from_iterable(self._batches(ACTIVE))):
            host = host_of(link.url)
            depths[host] = min(link.depth, depths.get(host, link.depth))
        deepest = min(depths.values(), default=-1) + 1
        for entries in self._batches(("held",)):
            due = [
                claim_for(link)._replace(depth=link.depth - 1)  # Only a shallower claim moves it.
                for link in map(Link.FromString, entries)
                if link.depth <= deepest
                and not link.skip_reason
                and host_of(link.url) not in depths
            ]
            self._send(self._state.claim(self._job.id, due, self._job.options.max_pages, NO_LIMIT))

    def release_idle_hosts(self) -> None:
        """With no depth limit, begin the next round of each host that has ended its own."""
        state, job = self._state, self._job
        if not is_round_released(state, job) or not (busy := self._busy_hosts()):
            return
        due = [link for link in self._held() if not (link.skip_reason or host_of(link.url) in busy)]
        if due and self._is_leading():
            begin_round_on_hosts(state, job, {host_of(link.url) for link in due})
            claims = [claim_for(link) for link in due]
            self._send(state.claim(job.id, claims, job.options.max_pages, NO_LIMIT))

    def _busy_hosts(self) -> set[str] | None:
        """None if URLs moved meanwhile, since the scan could then have missed a host."""
        counters, hosts = self._state.counters(self._job.id), set[str]()
        for entries in self._batches(ACTIVE, lambda: True):
            for link in map(Link.FromString, entries):
                # A host's sitemap may be on another, and a redirect may lead back to it.
                is_for_parent = link.chain or link.kind == Link.SITEMAP
                hosts.update(map(host_of, (link.url, link.parent) if is_for_parent else [link.url]))
            if self._state.counters(self._job.id) != counters:
                return None
        return hosts

    def release_any_depth(self) -> None:
        """Take up the room that the page limit has left."""
        self._release(ROUND_ZERO)

    def _release(self, depth: int) -> None:
        job, count = self._job, _RELEASE_AT_ONCE
        while count == _RELEASE_AT_ONCE:
            entries = self._state.release(job.id, depth, job.options.max_pages, _RELEASE_AT_ONCE)
            if count := len(entries):
                self._send(entries)

    def skip(self, stages: Sequence[Stage], reason: Reason, detail: str = "") -> None:
        """A URL that has a ledger row already closes with that."""
        for entries in self._batches(stages):
            links = map(Link.FromString, entries)
            self._settle([self._skipped_row(link, reason, detail) for link in links])

    def _skipped_row(self, link: Link, reason: str, detail: str) -> Row:
        why = (link.skip_reason, link.skip_detail) if link.skip_reason else (reason, detail)
        return new_row(self._job.id, link, SKIPPED, *why)

    def resend_claimed(self) -> None:
        """A crash between a claim and its publish leaves URLs that nobody else will send."""
        for entries in self._batches(("claimed",)):
            self._send(entries)

    def find_lost(self, collection_id: str) -> list[Link]:
        """The fetched URLs whose results no topic holds, as after a store's return to a backup."""
        before = self._fetched()
        if has_results_in_flight(self._stores.log, collection_id):
            return []
        return [Link.FromString(entry) for entry in before & self._fetched()]

    def fetch_again(self, lost: Sequence[Link]) -> None:
        """Even those with a ledger row, since the claims of their links may be lost as well."""
        hopeless = [link for link in lost if visit_of(link) >= _MAX_REFETCHES]
        why = (FAILED, Reason.NOT_STORED, "its result was lost each time")
        self._settle([new_row(self._job.id, link, *why) for link in hopeless])
        # A URL only moves forward, so each goes on as if it had redirected to itself.
        again = [link for link in lost if visit_of(link) < _MAX_REFETCHES]
        claims = [claim_for(_next_visit(link)) for link in again]
        self._send(self._state.claim(self._job.id, claims, NO_LIMIT, NO_LIMIT))
        rows = [new_row(self._job.id, link, SKIPPED, Reason.REDIRECT) for link in again]
        closing = {row.ticket: {} if row.silent else amounts_of(row) for row in rows}
        self._state.close(self._job.id, closing)

    def ask_for_recount(self) -> None:
        """Have the last step count from the ledger. Only closing a URL adds to a counter."""
        # After a crash between the two calls it stays held, and is skipped as any other URL is.
        silent = Link(url=f"http://recount.invalid/{token_hex(8)}", depth=LAST_RESORT)
        silent.kind, silent.skip_reason = Link.GUESSED_SITEMAP, Reason.CANCELLED
        self._state.claim(self._job.id, [claim_for(silent, hold=True)], NO_LIMIT, NO_LIMIT)
        self._state.close(self._job.id, {ticket_of(silent): {REVISITS: 1}})

    def _fetched(self) -> set[bytes]:
        return {entry for entries in self._batches(("fetched",)) for entry in entries}

    def _batches(
        self, stages: Sequence[Stage], goes_on: Callable[[], bool] | None = None
    ) -> Iterator[list[bytes]]:
        cursor = ""
        while (goes_on or self._is_leading)():
            entries, cursor = self._state.entries(self._job.id, stages, cursor)
            if entries:
                yield entries
            if not cursor:
                return

    def _send(self, entries: Iterable[bytes]) -> None:
        publish_or_replace(self._stores.log, dispatch(self._job.id, entries))

    def _settle(self, rows: Sequence[Row]) -> None:
        settle(self._stores.index.ledger, self._state, rows)


def _next_visit(link: Link) -> Link:
    again = Link()
    again.CopyFrom(link)
    again.chain.append(link.url)
    return again
