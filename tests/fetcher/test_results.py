"""What a fetch publishes: after a 304, a login wall, or a redirect with a login."""

import gzip

import pytest

from tests.fetcher.simulation import simulated
from tests.site import Reply, page, redirect
from trawline.storage.compression import compress, decompress
from trawline.v1.pipeline_pb2 import Document

OLD, NEW = "Mon, 01 Jan 2024 00:00:00 GMT", "Wed, 01 Jan 2025 00:00:00 GMT"


async def refresh(sim, reply, full=False, media_type="text/html", **options):
    """Fetch a page that is stored with both validators."""
    site = await sim.site({"/": reply})
    stored = Document(collection_id="job", url=site.url(), etag='"b"', last_modified=NEW)
    stored.content, stored.revision, stored.media_type = compress(b""), 1, media_type
    sim.stores.index.documents.write([stored])
    crawl = sim.crawl([site.url()], record={"refresh": True, "full": full}, **options)
    await crawl.finish()
    return crawl.results()[0], ["If-None-Match" in r.headers for r in site.requests[1:]]


def conditional(headers):
    unchanged = Reply(status=304, headers=headers)
    return lambda request: unchanged if "If-Modified-Since" in request.headers else page("real")


@pytest.mark.parametrize(
    "headers", [{}, {"ETag": 'W/"b"'}, {"Last-Modified": "Wed Jan  1 00:00:00 2025"}]
)
@simulated
async def test_a_304_for_the_stored_version_is_believed(sim, headers):
    fetched, were_conditional = await refresh(sim, conditional(headers))
    assert (fetched.not_modified, were_conditional) == (True, [True])


@pytest.mark.parametrize("headers", [{"ETag": '"a"'}, {"Last-Modified": OLD}])
@simulated
async def test_a_304_for_another_version_is_followed_by_a_plain_request(sim, headers):
    fetched, were_conditional = await refresh(sim, conditional(headers))
    assert (fetched.not_modified, were_conditional) == (False, [True, False])
    assert fetched.body


@simulated
async def test_a_full_refresh_sends_no_conditional_request(sim):
    fetched, were_conditional = await refresh(sim, conditional({}), full=True)
    assert fetched.body
    assert were_conditional == [False]


@simulated
async def test_a_login_wall_leaves_no_validators(sim):
    form = page("<input type=password>", title="Sign in")
    fetched, _ = await refresh(sim, Reply(form, headers={"ETag": '"wall"', "Last-Modified": OLD}))
    assert (fetched.reason, list(fetched.headers)) == ("login_wall", [])


@simulated
async def test_a_password_in_a_response_header_is_never_published(sim):
    site = await sim.site()
    secret = f"http://ann:hush@{site.host}/in?by=a@b"
    site.routes |= {
        "/0": redirect(secret),
        "/1": redirect(secret.replace("http://", "\\\\"), 301),
        "/2": redirect(secret + "\0"),
        "/3": Reply(page("on"), headers={"Refresh": f"0; url={secret}", "Link": f"<{secret}>"}),
    }
    crawl = sim.crawl(site.pages(4))
    await crawl.finish()
    results = {fetched.link.url: fetched for fetched in crawl.results()}
    assert results[site.url("/0")].redirect == site.url("/in?by=a@b")
    assert not any(b"hush" in fetched.SerializeToString() for fetched in results.values())


@pytest.mark.parametrize(("kind", "expected"), [("text/html", False), ("text/plain", True)])
@simulated
async def test_a_job_that_always_renders_asks_conditionally_for_other_files(sim, kind, expected):
    reply = Reply("words", type="text/plain")
    _, were_conditional = await refresh(sim, reply, media_type=kind, render="ALWAYS")
    assert were_conditional == [expected]


WORDS = page("tide " * 200).encode()
GZIPPED = gzip.compress(WORDS)
TWO_MEMBERS = gzip.compress(WORDS[:300]) + gzip.compress(WORDS[300:])
GZIP_FORMS = {
    "/one-member": GZIPPED,
    "/two-members": TWO_MEMBERS,
    "/two-members-that-end-like-one": TWO_MEMBERS + GZIPPED[-8:],
    "/empty-member-first": gzip.compress(b"") + GZIPPED,
    "/bytes-after-it": GZIPPED + b"\r\n",
    "/not-compressed": gzip.compress(WORDS, 0),
}


@simulated
async def test_a_gzipped_page_is_stored_as_it_came_only_if_that_is_whole_and_small(sim):
    coded = {"Content-Encoding": "gzip"}
    site = await sim.site({path: Reply(raw, headers=coded) for path, raw in GZIP_FORMS.items()})
    crawl = sim.crawl([site.url(path) for path in GZIP_FORMS])
    await crawl.finish()
    results = crawl.results()
    assert [decompress(fetched.body) for fetched in results] == [WORDS] * len(GZIP_FORMS)
    assert len({fetched.body_hash for fetched in results}) == 1
    as_served = [fetched.link.url for fetched in results if fetched.body in GZIP_FORMS.values()]
    assert as_served == [site.url("/one-member")]
