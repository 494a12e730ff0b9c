"""A last step that is cut short is taken again, and must not judge by its own earlier work."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.deployment import SERVICES, Deployment
from tests.operations.helpers import stores_of
from tests.refresh.magazine import BAD_DAYS, Magazine
from tests.site import Reply
from trawline import Client
from trawline.runtime.worker import Worker
from trawline_api.sweeper.refresh import judge, proposals
from trawline_cli.wiring import handlers_for, run_service


class Interrupted(Exception):
    pass


@pytest.fixture
def in_threads(tmp_path):
    """The embedded pipeline, in this process."""
    deployment, stop = Deployment(tmp_path, None), threading.Event()
    deployment.client.close()
    with closing(stores_of(deployment)) as stores, ThreadPoolExecutor() as threads:
        deployment.client = Client(handlers_for(stores))
        stores.index  # noqa: B018 (opened before the threads start, so that they share it)
        runs = [threads.submit(run_service, Worker(name, stores, stop)) for name in SERVICES]
        yield deployment
        stop.set()
        for run in runs:
            run.result()


def interrupt_after_each_write(monkeypatch):
    """The first attempt ends after one write, the next after two, and the last is made twice."""
    hold_doubtful, writes_left = judge.hold_doubtful, [0]

    def counted(write):
        def run(*arguments):
            write(*arguments)
            writes_left[0] -= 1
            if not writes_left[0]:
                raise Interrupted

        return run

    def again_and_again(*arguments):
        for writes_left[0] in itertools.count(1):
            with suppress(Interrupted):
                hold_doubtful(*arguments)
                break
        writes_left[0] = 0
        return hold_doubtful(*arguments)

    for name in ("hold", "drop", "correct_rows", "write_pages"):
        monkeypatch.setattr(proposals, name, counted(getattr(proposals, name)))
    monkeypatch.setattr(judge, "hold_doubtful", again_and_again)


def test_removals_that_are_just_too_few_to_hold_back_are_applied(in_threads, serve, monkeypatch):
    site = Magazine(in_threads, serve(), 20)
    site.crawl()
    gone, replaced, new = site.paths[:2], site.paths[2:5], ["/new", "/newer"]
    site.paths += new
    site.trouble = dict.fromkeys(gone, Reply(status=404))
    site.trouble |= dict.fromkeys(replaced + new, BAD_DAYS["long notice"])
    interrupt_after_each_write(monkeypatch)
    crawl = site.crawl()
    assert site.held() == dict.fromkeys(replaced + new, "notice")
    assert site.stored().keys() == site.articles.keys() - set(gone)
    assert site.client.status(crawl.id).changes.removed == 2
