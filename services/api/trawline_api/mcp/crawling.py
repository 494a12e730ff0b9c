"""The tools `crawl` and `crawl_status`. Their docstrings are what an agent is told."""

import time
from asyncio import to_thread
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from trawline.client import Client
from trawline.crawl.reasons import REASONS
from trawline.crawl.remarks import state_name
from trawline.crawl.urls import host_of, seed_url
from trawline.errors import WrongState
from trawline.rpc.json_format import from_plain
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import Job
from trawline.wording import plural
from trawline_api.mcp.text import one_line

# A crawl replaces what a collection's refresh repeats, so agents keep out of the operator's.
_COLLECTION_PREFIX = "agent-"

# Clients commonly give up on a call after a minute.
Wait = Annotated[int, Field(ge=0, le=50, description="How long to wait for the crawl to end.")]


class Crawling:
    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client

    async def crawl(
        self,
        url: Annotated[str, Field(description="Where to start.")],
        scope: Annotated[
            Literal["path", "host"],
            Field(description="Follow links within the URL's folder, or its whole host."),
        ] = "path",
        max_pages: Annotated[int, Field(ge=1, le=10_000)] = 100,
        wait_seconds: Wait = 30,
    ) -> str:
        """Crawl a public website, so that it can be searched and read. Search first: it may be
        there already. Crawls are polite, so a hundred pages can take a minute."""
        # A listed seed, unlike a typed one, never lifts the address guard.
        request = SubmitUrlRequest(listed_urls=[seed_url(url)])
        request.collection = _COLLECTION_PREFIX + host_of(request.listed_urls[0])
        from_plain(request.options, {"scope": scope, "depth": "all", "max_pages": max_pages})
        response = await to_thread(self._client().calls.SubmitUrl, request)
        return await self.crawl_status(response.job.id, wait_seconds)

    async def crawl_status(self, job_id: str, wait_seconds: Wait = 30) -> str:
        """Wait for a crawl to end, or say how far it has come."""
        deadline, updates = time.monotonic() + wait_seconds, self._client().watch(job_id)
        job = await to_thread(updates.__next__)
        while not job.end_time and job.state != Job.PAUSED and time.monotonic() < deadline:
            job = await to_thread(updates.__next__)
        if job.state == Job.FAILED:
            raise WrongState(_report(job))
        return _report(job)


def _report(job: Job) -> str:
    pages = plural(job.counts.indexed + job.counts.unchanged, "page")
    lines = [f"Job {job.id} ({state_name(job)}): {pages} in the collection {job.collection}."]
    lines += [one_line(text, 500) for text in (job.error, job.waiting, *job.problems) if text]
    lines += [f"Left out: {own.count:,} {REASONS[own.reason].meaning}" for own in job.reasons]
    if not job.end_time:
        lines.append(f"Pending: {plural(job.counts.pending, 'URL')}. Call crawl_status to wait.")
    return "\n".join(lines)
