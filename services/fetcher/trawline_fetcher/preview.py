"""One URL fetched outside any job, for `trawline try`."""

import asyncio
import time

from trawline.crawl.links import MAX_REDIRECTS, TOO_MANY_REDIRECTS, redirected
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link, Secrets, Seeds
from trawline_fetcher.fetch import conclude, fetch
from trawline_fetcher.http.network import Network
from trawline_fetcher.http.session import Session
from trawline_fetcher.login.keeper import Keeper
from trawline_fetcher.login.shared import Unshared
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.throttles import Throttles


def fetch_one(settings: Settings, record: JobRecord, secrets: Secrets, url: str) -> Fetched:
    """Follows redirects, with the same robots.txt, limits and address guard as a crawl."""
    session = Session(record, secrets, Seeds(urls=[url]))
    if session.login.url:
        session.keeper = Keeper(session, Unshared())
    return asyncio.run(_follow(Network(settings), session, url))


async def _follow(network: Network, session: Session, url: str) -> Fetched:
    throttles = Throttles(network, patience=0, clock=time.monotonic)
    link = Link(url=url, depth=1, is_seed=True)
    try:
        while True:
            throttle = throttles.get(host_of(link.url))
            downloader = Downloader(session, throttle, throttles, lambda: True)
            fetched = await fetch(downloader, link, None, asyncio.sleep)
            if not fetched.redirect:
                return fetched
            if len(link.chain) >= MAX_REDIRECTS:
                return conclude(fetched, FAILED, Reason.BAD_REDIRECT, TOO_MANY_REDIRECTS)
            link = redirected(link, fetched.redirect)
    finally:
        await network.renderer.close()
        await throttles.disconnect()
