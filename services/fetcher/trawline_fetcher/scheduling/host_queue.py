"""A small window, in memory, onto one job's durable queue for one host."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from trawline.crawl.reasons import Reason
from trawline.errors import one_line
from trawline.v1.crawl_pb2 import FAILED, SKIPPED
from trawline.v1.pipeline_pb2 import Document, Fetched, Link
from trawline_fetcher.fetch import conclude, fetch, new_result
from trawline_fetcher.politeness.downloader import Downloader

log = logging.getLogger("trawline")


class Queued(NamedTuple):
    entry: bytes
    link: Link
    prior: Document | None


class Done(NamedTuple):
    queue: "HostQueue"
    entry: bytes
    fetched: Fetched


class HostQueue:
    def __init__(
        self, downloader: Downloader, host: str, partition: int, report: Callable[[Done], None]
    ) -> None:
        self.downloader = downloader
        self.host = host
        self.partition = partition
        self._report = report
        self._ready: deque[Queued] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._sleeping = 0
        self._fair_share = 1
        # Entries that are in the window, from loading until State knows that they are fetched.
        self.entries: set[bytes] = set()
        # State may hold entries that the window does not.
        self.has_more = True
        self.halted = False
        # Counted only when the job limits them.
        self.pages = 0
        self.has_notes = False

    def wants(self, size: int) -> bool:
        if self.halted or not self.has_more or len(self.entries) >= size:
            return False
        return not self._ready or len(self.entries) <= size // 2

    def has_ready(self) -> bool:
        return bool(self._ready)

    def is_finished(self) -> bool:
        return not (self.entries or self._tasks) and (self.halted or not self.has_more)

    def add(self, queued: list[Queued]) -> None:
        if not self.halted:
            self._ready += queued
            self.entries.update(item.entry for item in queued)
            self._start_workers()

    def set_fair_share(self, requests: int) -> None:
        """Where many hosts keep the fetcher busy, a few URLs are not worth a connection each."""
        has_grown, self._fair_share = requests > self._fair_share, requests
        if has_grown and not self._is_at_limit():
            self._start_workers()

    def _start_workers(self) -> None:
        most = self.downloader.session.options.connections
        most = most if self.has_more else min(most, self._fair_share)
        wanted = most + self._sleeping - len(self._tasks)
        for _ in range(min(wanted, len(self._ready))):
            task = asyncio.create_task(self._work())
            self._tasks.add(task)
            task.add_done_callback(self._worker_ended)

    def _worker_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            self.halt()
        elif not self._is_at_limit():
            self._start_workers()

    def _is_at_limit(self) -> bool:
        """Requests under way may yet turn out not to be pages, so the rest wait for them."""
        limit = self.downloader.session.options.max_pages_per_host
        return bool(limit) and self.pages < limit <= self.pages + len(self._tasks)

    async def _work(self) -> None:
        options = self.downloader.session.options
        while self._ready and len(self._tasks) - self._sleeping <= options.connections + 1:
            if self.pages < options.max_pages_per_host < self.pages + len(self._tasks):
                break
            entry, link, prior = self._ready.popleft()
            try:
                fetched = await self._fetch(link, prior)
            except asyncio.CancelledError:
                self.entries.discard(entry)  # It is still queued in State, for whoever is next.
                raise
            self._report(Done(self, entry, fetched))
            # To handle all waiting answers before sending again keeps the CPU's caches warm.
            await asyncio.sleep(0)
        self._tasks.discard(asyncio.current_task())

    async def _fetch(self, link: Link, prior: Document | None) -> Fetched:
        session = self.downloader.session
        limit = session.options.max_pages_per_host
        if limit and self.pages >= limit:
            detail = f"--max-pages-per-host {limit}"
            return conclude(new_result(session, link), SKIPPED, Reason.HOST_LIMIT, detail)
        try:
            fetched = await fetch(self.downloader, link, prior, self._sleep)
        except Exception as error:
            log.exception("could not fetch %s", link.url, extra={"job": session.id})
            return conclude(new_result(session, link), FAILED, Reason.BAD_RESPONSE, one_line(error))
        if limit and not (fetched.outcome or fetched.is_sitemap):
            self.pages += 1
        return fetched

    async def _sleep(self, seconds: float) -> None:
        """Wait to retry one URL, and let another have its place meanwhile."""
        if self.halted:
            raise asyncio.CancelledError
        self._sleeping += 1
        try:
            if seconds:
                self._start_workers()
            await asyncio.sleep(seconds)
        finally:
            self._sleeping -= 1

    def halt(self, abort: bool = False) -> None:
        """Start nothing more. Requests in flight finish, unless aborted."""
        self.halted = True
        self.entries.difference_update(item.entry for item in self._ready)
        self._ready.clear()
        for task in self._tasks:
            if abort or task not in self.downloader.sender.sending:
                task.cancel()
