"""The link report and `explain` for an ordinary crawl."""

from tests.content.test_model import PDF
from tests.links.checking import codes, not_checked, places, problems
from tests.site import Reply, page, redirect
from trawline.v1.links_pb2 import IMAGE


def test_a_dead_link_comes_with_every_page_as_it_is_written(deployment, serve):
    footer = '<a href="/gone">Old news</a>'
    routes = {f"/{n}": page(f"page {n}") + footer for n in range(3)}
    routes["/hidden"] = "<meta name=robots content=noindex><p>Hidden" + footer
    routes["/shy"] = '<p>Shy<a href="/gone" rel="nofollow">Old news</a>'
    routes["/ending"] = page("It will go")
    linking = set(routes) - {"/ending"}
    site = serve(routes | {"/moved": redirect("/moved-on"), "/private": Reply(status=403)})
    site.routes["/"] = page("home", *routes, "/moved#part", "/private") + "<img src=/no.png>"
    job = deployment.crawl(site.url()).job
    found = problems(deployment, job, site)
    assert places(found.pop("/gone"), site) == dict.fromkeys(linking, "Old news")
    assert [(url, p.redirect) for url, p in found.items()] == [
        ("/moved#part", site.url("/moved-on"))
    ]
    assert codes(problems(deployment, job, site, "unverified")) == {"/private": "http_error"}
    assert "images" in not_checked(deployment, job)

    # A page that is gone and no longer linked to is no broken link.
    site.routes["/"] = site.routes["/"].replace("/ending", "/0")
    del site.routes["/ending"], site.routes["/1"]
    job = deployment.crawl(site.url(), collection=job.collection).job
    found = problems(deployment, job, site)
    assert set(found) == {"/gone", "/moved#part", "/1"}
    assert set(places(found["/gone"], site)) == linking - {"/1"}
    assert places(found["/1"], site) == {"/": ""}


def test_explain_knows_assets_nofollow_links_and_what_a_retry_left_to_its_first_job(
    embedded, serve
):
    extras = '<img src="/logo.png" alt="Logo"><a href="/shy" rel="nofollow">Shy</a>'
    site = serve({"/": page("home", "/a", "/b", "/late") + extras, "/b": page("b")})
    site.routes["/a"] = page("a", "/b", "/late", "/gone") + extras
    first = embedded.crawl(site.url()).job
    site.routes["/late"] = page("late")
    job = embedded.finish(embedded.client.retry(first.id)).job

    def explained(target):
        answer = embedded.client.explain(site.url(target), job.id)
        assert [link.page for link in answer.referrers] == [site.url(), site.url("/a")]
        return answer

    assert explained("/b").summary == explained("/late").summary == "It was indexed."
    assert "nofollow" in explained("/shy").summary
    logo = explained("/logo.png")
    assert ("an image" in logo.summary, logo.referrers[0].kind) == (True, IMAGE)
    found = problems(embedded, job, site)
    assert {url: places(p, site) for url, p in found.items()} == {"/gone": {"/a": ""}}


def test_explain_finds_a_link_that_does_not_name_its_target(embedded, serve):
    others = [f"https://elsewhere.example/{number}" for number in range(600)]
    site = serve({"/guide/": page("guide", "list", "tides"), "/guide/tides": page("no links")})
    site.routes["/guide/list"] = page("a long list", *others, "./")
    job = embedded.crawl(site.url("/guide/")).job
    answer = embedded.client.explain(site.url("/guide/"), job.id)
    assert [link.page for link in answer.referrers] == [site.url("/guide/list")]
    brief = embedded.client.explain(site.url("/guide/"), job.id, brief=True)
    assert (brief.summary, len(brief.referrers)) == (answer.summary, 0)


def test_explain_finds_a_pdfs_link(embedded, serve):
    # With an escape, no search of the body can find it.
    body = PDF.replace(b"sea.example/a", rb"sea.example/e\142b")
    site = serve({"/tides.pdf": Reply(body, type="application/pdf")})
    job = embedded.crawl(site.url("/tides.pdf")).job
    answer = embedded.client.explain("https://sea.example/ebb", job.id)
    assert [link.page for link in answer.referrers] == [site.url("/tides.pdf")]
