"""The feed of changes."""

import json
from contextlib import closing

import pytest

from tests.operations.helpers import stores_of
from tests.refresh.magazine import Magazine, last_line, prose
from tests.site import Reply
from trawline.crawl.changes import change_message
from trawline.errors import InvalidInput
from trawline.storage.ports.index import Selection
from trawline.v1.api_pb2 import Change, PageParts


def test_the_feed_carries_on_from_any_cursor(magazine):
    site = magazine(4)
    edited, removed, copied, _ = site.paths

    def after(cursor):
        return list(site.client.changes(site.collection, after=cursor))

    start = after("")
    assert {site.path(c.page.url): last_line(c.page) for c in start} == site.articles
    for number, change in enumerate(start, 1):
        assert after(change.cursor) == start[number:]

    site.articles |= {edited: prose("new"), copied: site.articles["/"]}
    site.trouble[removed] = Reply(status=410)
    site.crawl()
    news = after(start[-1].cursor)
    ops = {site.path(change.page.url): change.op for change in news}
    assert ops == {edited: Change.PUT, removed: Change.DELETE, copied: Change.DELETE}
    assert {change.id for change in news} < {change.id for change in start}
    assert [change.op for change in after("")] == [Change.PUT] * 3

    site.crawl()
    site.client.replay(site.collection)
    assert after(news[-1].cursor) == after(after("")[-1].cursor) == []


def test_the_command_prints_a_line_for_each_change(magazine):
    site = magazine(1)
    lines = site.deployment.cli("changes", "--collection", site.collection).stdout.splitlines()
    first, last = map(json.loads, lines)
    assert (first["op"], first["url"]) == ("put", site.site.url())
    assert site.articles["/"] in first["markdown"]
    rest = site.deployment.cli(
        "changes", "--collection", site.collection, "--after", first["cursor"]
    )
    assert json.loads(rest.stdout) == last


def test_a_cursor_belongs_to_one_collection(magazine):
    one, other = magazine(0), magazine(0)
    [change] = one.client.changes(one.collection)
    for cursor in (change.cursor, "nonsense"):
        with pytest.raises(InvalidInput, match="not one that the collection"):
            list(one.client.changes(other.collection, after=cursor))


def test_a_new_footer_is_stored_and_is_no_change(magazine):
    site = magazine(0)

    def publish(date, text="Low water is at noon."):
        site.trouble["/"] = f"<main><h1>Tides</h1><p>{text}</main><footer>Updated {date}</footer>"
        return site.crawl()

    publish("May 1")
    site.client.confirm_removals(site.client.jobs(site.collection)[0].id)
    cursor = list(site.client.changes(site.collection))[-1].cursor
    assert publish("June 2").job.counts.unchanged == 1
    assert site.stored() == {"/": "Updated June 2"}
    assert list(site.client.changes(site.collection, after=cursor)) == []
    publish("June 2", "Low water is at one.")
    assert len(list(site.client.changes(site.collection, after=cursor))) == 1


def test_a_change_of_markup_alone_is_told_once_and_survives_a_replay(magazine):
    site = magazine(0)
    cursor = list(site.client.changes(site.collection))[-1].cursor

    def news(tag, date):
        nonlocal cursor
        site.trouble["/"] = f"<main><p>{site.articles['/']}<p><{tag}>Noon</main><footer>{date}"
        site.crawl()
        changes = list(
            site.client.changes(site.collection, after=cursor, parts=PageParts(markdown=True))
        )
        cursor = changes[-1].cursor if changes else cursor
        return [change.page.markdown.split()[-1] for change in changes]

    assert news("span", 1) == ["Noon"]
    assert news("code", 2) == ["`Noon`"]
    site.client.replay(site.collection)
    assert news("code", 3) == []
    assert news("span", 4) == ["Noon"]


def test_a_change_that_an_indexer_repeats_after_a_job_is_not_one_since_that_job(cluster, serve):
    site = Magazine(cluster, serve(), 2)
    first = site.crawl()
    edited = site.paths[0]
    with closing(stores_of(site.deployment)) as stores:
        collection_id = stores.catalog.collection(site.collection).id
        documents = list(stores.index.documents.scan(Selection(collection_id)))
        site.articles[edited] = prose("new")
        site.crawl()
        stores.log.publish([change_message(stores.log, document) for document in documents])
    pages = site.client.pages(site.collection, since=first.id)
    assert [site.path(page.url) for page in pages] == [edited]
