import threading

import pytest

from tests.deployment import wait_until
from tests.site import Reply, page, redirect
from trawline.errors import WrongState

LOGIN = "<title>Sign in</title><form><input name=user><input type=password></form>"
DATE = "Fri, 01 Jan 2027 00:00:00 GMT"


def changes(job):
    return {field.name: value for field, value in job.changes.ListFields()}


def conditional(body, validator, value, condition):
    def answer(request):
        fresh = request.headers.get(condition) == value
        return Reply(status=304) if fresh else Reply(body, headers={validator: value})

    return answer


def test_an_unchanged_site_is_not_indexed_again(shelf):
    books = shelf(3)
    books.site.routes |= {
        "/0": conditional(page("tagged", "/behind"), "ETag", 'W/"v1"', "If-None-Match"),
        "/1": conditional(page("dated"), "Last-Modified", DATE, "If-Modified-Since"),
        "/2": lambda request: page(f"same<!-- made at {request.start} -->"),
        "/behind": page("no validators"),
    }
    first = books.crawl()
    assert changes(first.job) == {"added": 5}
    for _ in range(2):
        again = books.crawl()
        assert list(again.outcomes().values()) == ["unchanged"] * 5
        assert {r.target for r in books.site.requests if r.status == 304} == {"/0", "/1"}
        assert again.rows[books.site.url("/behind")].parent == books.site.url("/0")
        assert (changes(again.job), books.texts(since=first.id)) == ({}, {})
    assert books.found("tagged dated same") == {"/0", "/1", "/2"}


def test_pages_are_added_changed_and_removed(shelf):
    books = shelf(20)
    first = books.crawl()
    before = books.texts()
    books.link(*books.paths[:17], "/new")
    books.site.routes |= {
        "/new": page("fresh"),
        "/0": page("edited"),
        "/1": Reply(status=404),
        "/2": Reply(status=410),
        "/3": page("original3", head="<meta name=robots content=noindex>"),
        "/4": redirect("/moved", 301),
        "/moved": page("original4"),
        "/5": redirect("/6", 302),
        "/7": Reply(status=403),
        "/17": Reply(status=404),
        "/18": page("edited though unlinked"),
    }
    second = books.crawl()
    assert changes(second.job) == {"added": 2, "changed": 3, "removed": 5}
    gone = dict.fromkeys(["/1", "/2", "/3", "/4", "/17"])
    written = {"/new": "fresh", "/moved": "original4", "/0": "edited"}
    written |= {"/18": "edited though unlinked", "/": "home"}  # Links count as content.
    assert books.texts(since=first.id) == gone | written
    assert books.texts() == {p: text for p, text in (before | gone | written).items() if text}
    assert books.found("original0 original1 original3 original4 original19") == {"/moved", "/19"}
    assert books.texts(since=second.id) == {}

    books.site.routes["/1"] = page("original1")
    assert changes(books.crawl().job) == {"added": 1}
    assert books.texts(since=second.id) == {"/1": "original1"}
    now = books.texts()
    books.client.replay(books.collection)
    assert books.texts() == now


def test_an_outage_or_a_login_wall_removes_and_overwrites_nothing(shelf):
    books = shelf(4)
    first = books.crawl()
    before, routes = books.texts(), books.site.routes
    walls = {
        "401": Reply("who?", 401),
        "302": redirect("/login?next=here"),
        "301": redirect("/login", 301),
        "301 to a plain name": redirect("/gate", 301),
        "form": LOGIN,
    }
    forms = dict.fromkeys(["/login", "/login?next=here", "/members"], LOGIN)
    forms["/gate"] = redirect("/members")
    for name, wall in walls.items():
        for walled, state in ((["/", *books.paths], "failed"), (books.paths[:1], "finished")):
            books.site.routes = routes | forms | dict.fromkeys(walled, wall)
            crawl = books.crawl()
            assert (crawl.state, changes(crawl.job)) == (state, {}), name
            assert books.texts() == before, name
    books.site.routes = dict.fromkeys(routes, Reply("down", 503))
    assert books.crawl().state == "failed"
    assert (books.texts(), books.texts(since=first.id)) == (before, {})


def test_a_narrower_or_cancelled_job_removes_nothing(shelf):
    books = shelf(3)
    books.site.routes["/part/"] = page("part")
    books.link(*books.paths, "/part/")
    books.crawl()
    before = books.texts()
    books.site.routes["/0"] = Reply(status=404)
    for seed, options in [
        ("/", {"depth": 1}),
        ("/", {"exclude": "/0"}),
        ("/", {"include": "/1"}),
        ("/", {"max_pages": 1}),
        ("/part/", {"scope": "path"}),
        ("/1", {"depth": 2}),
    ]:
        assert changes(books.crawl(seed, **options).job) == {}, options
        assert "/0" not in books.site.hits(), options

    released = threading.Event()
    books.site.routes["/1"] = lambda _: released.wait(60) and page("original1")
    job = books.deployment.submit(books.site.url(), collection=books.collection)
    wait_until(lambda: books.client.status(job.id).counts.failed)
    threading.Timer(0.5, released.set).start()
    books.client.cancel(job.id)
    cancelled = books.deployment.finish(job)
    assert (cancelled.state, changes(cancelled.job), books.texts()) == ("cancelled", {}, before)


def test_a_large_removal_waits_to_be_confirmed(shelf):
    books = shelf(8)
    first = books.crawl()
    before, gone = books.texts(), dict.fromkeys(books.paths[:6])
    books.site.routes |= dict.fromkeys(gone, Reply(status=404))
    outdated, held = books.crawl(), books.crawl()
    assert (held.state, changes(held.job)) == ("finished", {"held_back": 6})
    assert books.texts() == before
    assert f"trawline confirm {held.id}" in books.deployment.cli("status", held.id).stdout
    for job, why in ((first, "no removals"), (outdated, "has crawled the collection since")):
        with pytest.raises(WrongState, match=why):
            books.client.confirm_removals(job.id)

    assert changes(books.client.confirm_removals(held.id)) == {"removed": 6}
    assert set(books.texts()) == {"/", "/6", "/7"}
    # Whoever exported when the job ended has yet to hear of them.
    assert books.texts(since=held.id) == books.texts(since=first.id) == gone


def test_changes_follow_pages_into_and_out_of_being_duplicates(shelf):
    books = shelf(3)
    books.site.routes["/1"] = page("original0")
    first = books.crawl()
    assert set(books.texts()) == {"/", "/0", "/2"}
    books.site.routes |= {
        "/0": Reply(status=410),
        "/2": page("original0"),
        "/copy": page("original0"),
    }
    books.link(*books.paths, "/copy")
    books.crawl()
    assert books.found("original0") == {"/1"}
    assert books.texts(since=first.id) == {"/": "home", "/0": None, "/1": "original0", "/2": None}
