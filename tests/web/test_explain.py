"""`explain`, `urls`, `try` and seed files, as users type them."""

import json
from pathlib import Path

import pytest

from tests.site import Reply, Site, page, redirect
from tests.web.crawling import any_page, leaves, text
from trawline.crawl.reasons import REASONS
from trawline_ui.advice import rule_and_remedy


@pytest.fixture(scope="module")
def crawled(embedded):
    hidden = page("hidden", head="<meta name=robots content=noindex>")
    routes = {
        "/robots.txt": text("User-agent: *\nAllow: /docs\nDisallow: /docs/staff"),
        "/docs/": page("home", "old", "staff", "a.zip", "hidden", "/shop", "copy-of-b"),
        "/docs/old": redirect("a"),
        "/docs/a": page("a", "b", "broken"),
        "/docs/b": page("same", "deep"),
        "/docs/copy-of-b": page("same"),
        "/docs/hidden": hidden,
    }
    site = Site(routes, address="127.0.0.77")  # No earlier job can have had this host and port.
    yield site, embedded.crawl(site.url("/docs/"), depth=3, scope="path", exclude="*.zip")
    site.close()


@pytest.mark.parametrize(
    ("target", "summary", "rule", "remedy"),
    [
        ("/docs/b?utm_source=x#top", "was indexed", "", ""),
        ("/docs/copy-of-b", "/docs/b instead", "", ""),
        ("/docs/staff", "robots.txt", "line 3: Disallow: /docs/staff", "--user-agent"),
        ("/docs/a.zip", "excluded", "--exclude *.zip", "--exclude"),
        ("/docs/deep", "depth limit", "--depth 3", "--depth all"),
        ("/docs/hidden", "not to index", "noindex", ""),
        ("/docs/broken", "Failed", "404", ""),
        ("/docs/old", "redirects", "/docs/a", ""),
        ("/shop", "outside the job's scope", "--scope path", "--scope host"),
        ("/docs/unlinked.zip", "never queued", "--exclude *.zip", "--exclude"),
        ("/docs/unlinked", "never queued", "--depth 3", "--depth all"),
    ],
)
def test_explain_names_the_rule_and_the_remedy(embedded, crawled, target, summary, rule, remedy):
    site, crawl = crawled
    answer = embedded.client.explain(site.url(target))
    assert answer.job_id == crawl.id
    assert summary in answer.summary
    assert rule in answer.rule
    assert remedy in answer.remedy
    assert answer.searchable == (summary == "was indexed")


@pytest.mark.parametrize(
    ("target", "rule", "remedy"),
    [
        ("/docs/a.zip", "“Skip links that match”: *.zip", "change “Skip links that match”"),
        ("/docs/unlinked", "“Depth”: 3", "raise “Depth”"),
        ("/shop", "“Follow links to: The same folder”", "use “Follow links to: The same host”"),
    ],
)
def test_the_dashboard_explains_by_its_own_fields(embedded, crawled, target, rule, remedy):
    site, crawl = crawled
    answer, job = embedded.client.explain(site.url(target)), embedded.client.status(crawl.id)
    shown_rule, shown_remedy = rule_and_remedy(answer, job.options)
    assert shown_rule == rule
    assert shown_remedy.startswith(remedy)


def test_explain_knows_where_a_seed_redirected_to(embedded, serve):
    landing = serve(leaves("/"))
    crawl = embedded.crawl(serve({"/": redirect(landing.url())}).url())
    assert "no page that was read" in embedded.client.explain(landing.url("/x"), crawl.id).summary


def test_a_broken_link_is_reported_with_its_route(embedded, crawled):
    site, crawl = crawled
    report = embedded.cli_json("urls", crawl.id, "--outcome", "failed", "--reason", "http_error")
    broken = site.url("/docs/broken")
    assert (report["url"], report["status"], report["parent"]) == (broken, 404, site.url("/docs/a"))
    answer = embedded.cli_json("explain", broken)
    assert answer["route"] == [site.url(f"/docs/{name}") for name in ("", "old", "a", "broken")]
    assert answer["record"]["attempts"] == 1


def test_the_manual_lists_every_reason():
    manual = (Path(__file__).parents[2] / "docs" / "reasons.md").read_text()
    assert [reason for reason in REASONS if f"| `{reason}` |" not in manual] == []


def test_try_gives_the_outcome_of_a_crawl(embedded, crawled):
    site, _ = crawled
    site.routes |= {"/refresh": "<meta http-equiv=refresh content=0;url=/docs/old>"}
    site.routes |= {"/loop": redirect("/loop"), "/png": Reply(type="image/png")}
    site.routes |= {"/map": Reply(f"{site.url()}\n", type="text/plain")}
    reasons = {
        "/docs/staff": "robots",
        "/loop": "bad_redirect",
        "/png": "media_type",
        "/map": "sitemap",
        "/refresh": "redirect",
    }
    assert {t: embedded.client.try_url(site.url(t)).record.reason for t in reasons} == reasons


def test_try_shows_a_page_behind_a_login_and_stores_nothing(embedded, serve):
    site = serve({"/": redirect("/in"), "/in": page("inside", "next", title="In")})
    logins = ["--header", "X-Key: k", "--cookie", "a=1; b=2", "--basic-auth", "ann:pw"]
    shown = embedded.cli_json("try", site.url(), *logins)
    assert (shown["title"], shown["text"], shown["links"]) == ("In", "inside", [site.url("/next")])
    sent = site.requests[-1].headers
    assert (sent["X-Key"], sent["Authorization"]) == ("k", "Basic YW5uOnB3")
    assert sorted(sent["Cookie"].split("; ")) == ["a=1", "b=2"]
    assert site.host not in [collection.name for collection in embedded.client.collections()]


@pytest.mark.parametrize("source", ["file", "standard input"])
def test_a_seed_files_bad_line_is_named_and_the_rest_are_crawled(embedded, serve, tmp_path, source):
    site = serve(default=any_page)
    options = ["--depth", 1, "--rate", "max", "--json"]
    if source == "file":
        rows = f'\ufeffName;URL\r\nA;{site.url("/a")}\r\n\r\nB;soon\r\nC;"{site.url("/b;c")}"\r\n'
        (tmp_path / "seeds.csv").write_bytes(rows.encode())
        result = embedded.cli("crawl", "--from", tmp_path / "seeds.csv", *options)
    else:
        lines = f"# seeds\n{site.host}/a\n\nsoon\n  {site.url('/b;c')}  # last"
        result = embedded.cli("crawl", "--from", "-", *options, input=lines)
    assert 'line 4: "soon" is not a URL' in result.stderr
    assert json.loads(result.stdout)["state"] == "finished"
    assert set(site.hits()) == {"/a", "/b;c"}


def test_a_short_name_is_found_in_unfollowed_links_however_they_are_written(embedded, serve):
    def linking(href):
        return f'<p>Close most posts <a href="/">home</a> <img src="{href}">'

    routes = {"/plain": linking("a,os.png"), "/escaped": linking("a%2Cos.png#x")}
    site = serve({"/": '<a href="/plain">a</a> <a href="/escaped">b</a>', **routes})
    embedded.crawl(site.url())
    for name, path in (("a,os.png", "/plain"), ("a%2Cos.png", "/escaped")):
        referrers = embedded.client.explain(site.url(f"/{name}")).referrers
        assert site.url(path) in [referrer.page for referrer in referrers]
