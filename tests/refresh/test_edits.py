"""Pages are deleted while their collection is being refreshed."""

import threading

from tests.deployment import wait_until
from tests.refresh.conftest import Shelf
from tests.site import page


def test_a_page_that_nothing_links_to_is_still_asked_about(embedded, serve):
    shelf, client, may_end = Shelf(embedded, serve(), 3), embedded.client, threading.Event()
    shelf.crawl()
    shelf.link("/0", "/1")
    del shelf.site.routes["/2"]
    shelf.site.routes["/1"] = lambda _: may_end.wait(60) and page("original1")
    job = embedded.submit(shelf.site.url(), collection=shelf.collection)
    wait_until(lambda: client.status(job.id).counts.unchanged)

    assert client.delete_pages(shelf.collection, ["*/0"]) == 1
    may_end.set()

    assert "/2" in embedded.finish(job).outcomes(shelf.site)
    assert set(shelf.texts()) == {"/", "/1"}
