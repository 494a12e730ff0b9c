"""Where each link of a job ends, by its ledger."""

from collections.abc import Iterable
from typing import NamedTuple

from trawline.check.scope import CheckScope
from trawline.crawl.links import MAX_REDIRECTS, TOO_MANY_REDIRECTS
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import MAX_URL_LENGTH
from trawline.runtime.batches import batched
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import CheckedAnswer
from trawline.v1.pipeline_pb2 import JobRecord, Row
from trawline_api.jobs.history import latest_rows, scope_roots, with_retried_jobs
from trawline_api.links.states import BROKEN, UNCHECKED, Finding, finding_of

_REMEMBERED = 50_000
_ROWS_AT_ONCE = 500
_NO_ANSWER = CheckedAnswer()


class End(NamedTuple):
    """What a URL leads to."""

    url: str
    # None if it works, or is left out.
    finding: Finding | None = None
    status: int = 0
    # Without its links.
    answer: CheckedAnswer = _NO_ANSWER
    is_left_out: bool = False
    # The next step, until `Targets.load` has followed it.
    redirect: str = ""


class Targets:
    def __init__(self, stores: Stores, record: JobRecord) -> None:
        self._stores = stores
        self._job = record.job
        self.jobs = with_retried_jobs(stores, record)
        self.scope = CheckScope(record.job, scope_roots(stores, record))
        self._steps: dict[str, End] = {}
        self._ends: dict[str, End] = {}

    def load(self, urls: Iterable[str]) -> dict[str, End]:
        """Has at least these URLs, until the next call."""
        if len(self._steps) > _REMEMBERED:
            self._steps, self._ends = {}, {}
        new = wanted = {url for url in urls if url not in self._ends}
        for _ in range(MAX_REDIRECTS + 1):
            for batch in batched(wanted.difference(self._steps), _ROWS_AT_ONCE):
                self._load_steps(batch)
            wanted = {self._steps[url].redirect for url in wanted} - {""}
        self._ends.update((url, self._follow(url)) for url in new)
        return self._ends

    def _load_steps(self, urls: list[str]) -> None:
        rows = latest_rows(self._stores, self.jobs, urls)
        for url in urls:
            self._steps[url] = self._step(rows[url]) if url in rows else self._without_row(url)

    def _step(self, row: Row) -> End:
        record, answer = row.record, _NO_ANSWER
        if row.HasField("checked"):  # A copy, since a message keeps a cleared field's memory.
            row.checked.ClearField("links")
            answer = CheckedAnswer.FromString(row.checked.SerializeToString())
        if record.reason == Reason.REDIRECT and record.redirect:
            return End(record.url, None, record.status, answer, redirect=record.redirect)
        is_read = self._job.HasField("check") and not self.scope.is_external(record.url)
        return End(record.url, finding_of(record, is_read), record.status, answer)

    def _without_row(self, url: str) -> End:
        if self.scope.is_left_out(url):
            return End(url, is_left_out=True)
        if "#" in url and self.scope.is_external(url):
            return End(url, redirect=url.partition("#")[0])
        if len(url) > MAX_URL_LENGTH:
            return End(url, Finding(UNCHECKED, Reason.URL_TOO_LONG))
        return End(url, Finding(UNCHECKED, self._why_unasked()))

    def _why_unasked(self) -> Reason:
        if self._job.state == Job.CANCELLED:
            return Reason.CANCELLED
        return Reason.PAGE_LIMIT if self._job.end_time else Reason.PENDING

    def _follow(self, url: str) -> End:
        route, end = [url], self._steps[url]
        sets_fragment = False
        while end.redirect:
            if end.redirect in route or len(route) > MAX_REDIRECTS:
                return end._replace(finding=self._endless(end.redirect in route))
            route.append(end.redirect)
            sets_fragment |= end.answer.sets_fragment
            end = self._steps[end.redirect]
        if sets_fragment:  # The link's own fragment no longer counts.
            return end._replace(answer=CheckedAnswer(is_web_page=end.answer.is_web_page))
        return end

    def _endless(self, is_loop: bool) -> Finding:
        # A cookie check looks like a loop until its URL has been asked for again.
        if self._job.state not in (Job.FINISHED, Job.FAILED):
            return Finding(UNCHECKED, self._why_unasked())
        detail = "its redirects go round in a loop" if is_loop else TOO_MANY_REDIRECTS
        return Finding(BROKEN, Reason.BAD_REDIRECT, detail)
