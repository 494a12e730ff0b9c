import os
import pty
import subprocess
import time

import pytest

from tests.deployment import TRAWLINE, environment
from tests.site import Reply, page
from trawline.errors import InvalidInput, NotFound, WrongState
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Credentials, Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.jobs.prefixes import whole_id
from trawline_cli.arguments import build_parser


def listed(client, name):
    return next((each for each in client.collections() if each.name == name), None)


def test_a_collection_has_its_size_and_freshness_and_its_settings_can_change(deployment, serve):
    client, before = deployment.client, time.time()
    site = serve({"/": page("start", "/a", "/b"), "/a": page("a"), "/b": page("b")})
    crawl = deployment.crawl(site.url(), depth=1)
    summary = listed(client, crawl.collection)
    assert (summary.pages, summary.last_job.id) == (1, crawl.id)
    assert before < summary.refresh_time == crawl.job.end_time

    client.update_crawl(crawl.collection, depth=2, exclude=["*/b"])
    with pytest.raises(InvalidInput, match="connections"):
        client.update_crawl(crawl.collection, connections=1000)
    assert client.saved_crawl(crawl.collection).options.rate == -1
    refreshed = deployment.finish(client.refresh(crawl.collection).job)
    expected = {"/": "unchanged", "/a": "indexed", "/b": "skipped: excluded"}
    assert refreshed.outcomes(site) == expected


def test_a_login_is_never_moved_to_other_seeds(embedded, serve):
    site, other = serve({"/": page("mine")}), serve({"/": page("theirs")})
    crawl = embedded.crawl(site.url(), credentials=Credentials(cookies={"id": "secret"}))
    with pytest.raises(WrongState, match="give the secrets again"):
        embedded.client.update_crawl(crawl.collection, other.url())
    assert embedded.client.saved_crawl(crawl.collection).seeds == [site.url()]


def test_a_failed_first_crawl_leaves_no_collection_until_its_retry_works(deployment, serve):
    client, site = deployment.client, serve({"/": Reply(status=404)})
    crawl = deployment.crawl(site.url())
    assert (crawl.state, listed(client, crawl.collection)) == ("failed", None)
    site.routes["/"] = page("back")
    deployment.finish(client.retry(crawl.id))
    assert listed(client, crawl.collection).pages == 1


def test_deleting_a_failed_first_job_leaves_nothing(embedded, serve):
    crawl = embedded.crawl(serve({"/": Reply(status=404)}).url())
    embedded.client.delete_job(crawl.id)
    with pytest.raises(NotFound):
        embedded.client.saved_crawl(crawl.collection)


def test_a_job_is_named_by_the_start_of_its_id(embedded, serve):
    client, crawl = embedded.client, embedded.crawl(serve({"/": page("heron")}).url())
    start = crawl.id[:8]
    assert client.status(start).id == client.wait(start).id == crawl.id
    assert [row.url for row in client.urls(start)] == list(crawl.rows)
    assert "heron" in [each.word for each in client.words(job_id=start).words]
    assert list(client.pages(since=start)) == []
    client.delete_job(start)
    with pytest.raises(NotFound, match=start):
        client.status(start)


def test_an_ambiguous_start_names_its_jobs(tmp_path):
    stores = Stores(Settings(data=str(tmp_path)))
    for id_, name in (("ab12", "docs"), ("ab34", "blog")):
        stores.catalog.ended_jobs.put(id_, JobRecord(job=Job(id=id_, collection=name)))
    assert whole_id(stores.catalog, "ab3") == "ab34"
    with pytest.raises(InvalidInput, match=r"ab12 \(docs\), ab34 \(blog\)"):
        whole_id(stores.catalog, "ab")
    stores.close()


def test_delete_asks_at_a_terminal(embedded, serve):
    name = embedded.crawl(serve({"/": page("heron")}).url()).collection
    keyboard, terminal = pty.openpty()
    settings = environment(TRAWLINE_SERVER=embedded.address)

    def delete(*flags):
        command = [TRAWLINE, "delete", "--collection", name, *flags]
        return subprocess.call(command, stdin=terminal, stderr=terminal, env=settings, timeout=100)

    os.write(keyboard, b"\n")
    assert delete() == 1
    assert b"with its 1 page and 1 job? [y/N]" in os.read(keyboard, 4096)
    assert listed(embedded.client, name)
    assert (delete("--yes"), listed(embedded.client, name)) == (0, None)
    os.close(keyboard), os.close(terminal)


@pytest.mark.parametrize("command", ["export", "changes", "replay", "jobs"])
def test_a_collection_is_a_positional_or_an_option(command):
    parse = build_parser().parse_args
    given = [["docs"], ["--collection", "docs"], ["--json", "docs"], []]
    assert [parse([command, *words]).collection for words in given] == ["docs"] * 3 + [""]
    with pytest.raises(SystemExit):
        parse([command, "docs", "--collection", "blog"])
