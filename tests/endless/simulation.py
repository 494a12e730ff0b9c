"""A crawl with the real State, claims and rounds, whose answers come in a seeded order."""

import random
import re
from types import SimpleNamespace
from urllib.parse import urljoin

from tests.sweeper.jobs import open_links
from trawline.crawl.links import seed_checksum, ticket_of
from trawline.crawl.scope import claim_for
from trawline.crawl.urls import origin_of, target_of
from trawline.page.links import media_addresses
from trawline.page.readers.html import parse_text
from trawline.page.readers.reading import Reading
from trawline.storage.ports.state import NO_LIMIT, STAGES
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import Fetched, Link
from trawline_api.jobs.submit import submit
from trawline_api.sweeper.open_urls import OpenUrls
from trawline_parser.claims import Claimer
from trawline_parser.endless.checksums import text_checksums
from trawline_parser.outlinks import Outlinks
from trawline_parser.pool import Result

ORIGIN = "http://site.test"


class Crash(Exception):
    pass


class CrashingState:
    """Now and then, the process dies just before a write."""

    def __init__(self, state, rng, chance):
        self._state, self._rng, self._chance = state, rng, chance

    def __getattr__(self, name):
        if name in ("put", "claim", "release") and self._rng.random() < self._chance:
            raise Crash
        return getattr(self._state, name)


def crawl(stores, site, seed=0, depth=-1, crashes=0.0, most=3000, origins=(ORIGIN,)):
    """The targets that each origin is asked for. `site` gives a target's text and links."""
    rng, urls = random.Random(seed), [f"{origin}/" for origin in origins]
    request = SubmitUrlRequest(urls=urls, options=CrawlOptions(depth=depth), force=True)
    record = stores.catalog.job(submit(stores, request).job.id)
    job, state, requested = record.job, stores.state, set()
    state.begin(job.id)
    seeds = [Link(url=url, depth=1, seed=seed_checksum(url)) for url in urls]
    state.claim(job.id, [claim_for(link) for link in seeds], NO_LIMIT, NO_LIMIT)
    crashing = SimpleNamespace(
        state=CrashingState(state, rng, crashes),
        catalog=stores.catalog,
        index=stores.index,
        log=SimpleNamespace(publish=lambda _: None),
    )
    parsers, sweeper = [Claimer(crashing), Claimer(crashing)], OpenUrls(crashing, job, lambda: True)
    while any(state.counters(job.id)[stage] for stage in STAGES) and len(requested) < most:
        links = open_links(stores, job.id, ["claimed"])
        batch = rng.sample(links, min(len(links), rng.randint(1, 40)))
        pages = [_read(site, job.id, link) for link in batch if not link.skip_reason]
        try:
            if not batch:
                sweeper.release_next_level()
                continue
            if origins[1:]:
                sweeper.release_idle_hosts()
            rng.choice(parsers).claim(pages, {job.id: record})
        except Crash:
            continue
        requested.update(link.url for link in batch if not link.skip_reason)
        state.close(job.id, {ticket_of(link): {} for link in batch})
    asked = [{target_of(url) for url in requested if url.startswith(own)} for own in origins]
    assert all(each == asked[0] for each in asked)
    return asked[0]


def _read(site, job_id, link):
    text, targets = site(target_of(link.url))
    links = list(dict.fromkeys(_absolute(link.url, target) for target in targets))
    reading = Reading(text=re.sub("<.*?>", "", text), links=links)
    reading.media = media_addresses(parse_text(text)) if "src=" in text else []
    checksums = text_checksums(link, reading)
    page = SimpleNamespace(fetched=Fetched(job_id=job_id, link=link))
    return page, Result(b"", Outlinks(links).with_checksums(link.url, checksums))


def _absolute(base, target):
    return origin_of(base) + target if target.startswith("/") else urljoin(base, target)
