"""Whatever happens to a site and its jobs, its collection holds its last good content."""

import os
import random
from contextlib import suppress

import pytest

from tests.deployment import wait_until
from tests.refresh.magazine import BAD_DAYS, Magazine, last_line, prose
from tests.site import Reply
from trawline.errors import WrongState
from trawline.v1.api_pb2 import Change

OUTAGES = {**BAD_DAYS, "forbidden": Reply("no", 403), "all gone": Reply(status=404)}
# HISTORIES=50 tries more.
SEEDS = range(int(os.environ.get("HISTORIES", 2)))


class History:
    def __init__(self, site, rng):
        self.site, self.client, self.rng = site, site.client, rng
        self.last, self.paused = site.crawl(), []
        self.copy, self.cursor = {}, ""

    def good_refresh(self):
        site, rng = self.site, self.rng
        site.trouble = {}
        for path in rng.sample(sorted(site.articles), rng.choice([0, 2, len(site.articles)])):
            site.articles[path] = rng.choice([site.articles[path] + " more", prose(rng.random())])
        if rng.random() < 0.5:
            del site.articles[site.paths.pop(rng.randrange(len(site.paths)))]
            site.paths.append(f"/{prose(rng.random(), 1)}")
            site.articles[site.paths[-1]] = prose(rng.random())
        self.last = site.crawl()

    def _break_down(self):
        name, paths = self.rng.choice(sorted(OUTAGES)), sorted(self.site.articles)
        share = len(paths) if name == "all gone" else self.rng.choice([3, len(paths)])
        self.site.break_down(OUTAGES[name], self.rng.sample(paths, share))

    def bad_day(self):
        self._break_down()
        self.last = self.site.crawl()

    def paused_on_a_bad_day(self):
        """It has met all the trouble, and has its last step ahead."""
        self._break_down()
        job = self.site.submit()
        wait_until(
            lambda: (
                (c := self.client.status(job.id).counts).discovered - c.pending >= 10
                or self.client.status(job.id).end_time
            )
        )
        with suppress(WrongState):
            self.paused.append(self.client.pause(job.id))

    def resume(self):
        while self.paused:
            self.last = self.site.deployment.finish(self.client.resume(self.paused.pop().id))

    def retry(self):
        if self.last.job.counts.failed:
            self.last = self.site.retry(self.last)

    def replay(self):
        self.client.replay(self.site.collection)

    def drop(self):
        with suppress(WrongState):
            self.client.drop_held(self.last.id)

    def follow_the_feed(self, limit=None):
        for change in list(self.client.changes(self.site.collection, after=self.cursor))[:limit]:
            self.copy.pop(path := self.site.path(change.page.url), None)
            self.copy |= {path: last_line(change.page)} if change.op == Change.PUT else {}
            self.cursor = change.cursor


@pytest.mark.parametrize("seed", SEEDS)
def test_a_collection_and_its_feed_end_with_the_last_good_content(deployment, serve, seed):
    rng = random.Random(f"{seed} {bool(deployment.servers)}")
    site = Magazine(deployment, serve(), 9)
    history, taken = History(site, rng), []
    steps = ["good_refresh", "bad_day"] * 2 + [
        "paused_on_a_bad_day",
        "resume",
        "retry",
        "replay",
        "drop",
    ]
    for step in [*rng.choices(steps, k=9), "resume", "replay"]:
        taken.append(step)
        getattr(history, step)()
        stored = site.stored()
        if history.paused:  # A new address's notice goes in its job's last step.
            stored.pop("/wartung", None)
        assert stored == site.articles, taken
        history.follow_the_feed(rng.randrange(12))
    history.follow_the_feed()
    assert history.copy == site.articles
