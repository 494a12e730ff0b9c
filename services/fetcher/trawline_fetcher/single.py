"""One URL fetched outside any job, for `trawline try`."""

import asyncio

from trawline.messages import MAX_REDIRECTS, TOO_MANY_REDIRECTS, redirected
from trawline.reasons import Reason
from trawline.settings import Settings
from trawline.urls import host_of
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link, Secrets
from trawline_fetcher.fetch import conclude, fetch
from trawline_fetcher.hosts import Hosts
from trawline_fetcher.http import Network
from trawline_fetcher.visit import Visit
from trawline_fetcher.visitor import Visitor


def fetch_one(settings: Settings, record: JobRecord, secrets: Secrets, url: str) -> Fetched:
    """Follows redirects, with the same robots.txt, limits and address guard as a crawl."""
    return asyncio.run(_follow(Network(settings), Visitor(record, secrets, [url]), url))


async def _follow(network: Network, visitor: Visitor, url: str) -> Fetched:
    hosts = Hosts(network, 1)
    link = Link(url=url, depth=1, is_seed=True)
    try:
        while True:
            visit = Visit(visitor, hosts.get(host_of(link.url), 0, 0), network, lambda: True)
            visit.apply_limits()
            fetched = await fetch(visit, link, None, asyncio.sleep)
            if not fetched.redirect:
                return fetched
            if len(link.chain) >= MAX_REDIRECTS:
                return conclude(fetched, FAILED, Reason.BAD_REDIRECT, TOO_MANY_REDIRECTS)
            link = redirected(link, fetched.redirect)
    finally:
        await hosts.disconnect([0])
