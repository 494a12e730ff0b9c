"""One check of a site with every kind of link, in both deployments."""

import csv
import io
import json
from collections import Counter
from urllib.request import urlopen

import pytest

from deploy.stack import ports
from tests.links.checking import PICTURE, codes, css, places, problems, run_check
from tests.site import Reply, Site, page, redirect
from tests.web.crawling import text, urlset, xml
from trawline.errors import InvalidInput, WrongState
from trawline.v1.api_pb2 import ListLinkProblemsRequest
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import IMAGE, LinkFilter

FOOTER = '<footer><a href="/gone">=Old news</a></footer>'
HOME = """<!doctype html><title>Home</title><h1 id="café">Home</h1><a name="old"></a>
<link rel=stylesheet href=/site.css><link rel=stylesheet href=/no.css><script src=/no.js></script>
<link rel=preconnect href=/unasked><style>p { background: url(/no-inline.png) }</style>
<img src=/ok.png srcset="/ok.png 1x,/no-2x.png 2x" alt=Logo><img src=/fallback.png>
<img src=/shy.png><img src=/icons/delete.png>
<video poster=/no-poster.jpg><source src=/no.mp4></video>
<iframe src=/no-frame></iframe><template><a href="/{{url}}">x</a></template>
<a href=#caf%C3%A9>1</a><a href=#old>2</a><a href=#top>3</a><a href=#>4</a>
<a href="#:~:text=Home">5</a>
<a href=#nowhere>6</a><a href=/a#here>7</a><a href=/a#there>8</a><a href=/to-a#here>9</a>
<a href=/to-a#lost>10</a><a href=/to-place#any>11</a><a href="/moved?utm_source=x">Moved</a>
<a href=/loop-1>12</a><a href=/loop-2>13</a><a href=/soft>14</a><a href=/refresh>15</a>
<a href="http://exa mple.test/">16</a><a href="mailto:a@example.test">17</a><a href=/copy>18</a>
<a href=/no-follow rel=nofollow>19</a><a href=/hidden>20</a><a href=/private>21</a>
<a href=/staff>22</a><a href=/account/logout rel=nofollow>Log out</a><a href=/sub/based>23</a>
<a href=/notes.md#last-part>24</a><a href=/notes.md#first>25</a><a href=/help/7>26</a>
<img src=/coy.png><p style="background: url(/fallback.jpg)"><object data=/a></object>
<a href=/prices.pdf>27</a>
"""
OUTSIDE = ("ok#here", "ok#lost", "app#late", "gone", "forbidden", "moved", "bot", "big.zip")


@pytest.fixture(scope="module")
def checked(deployment):
    other = Site(
        {
            "/ok": '<p id="here"><a href="/never">Not ours to check</a>',
            "/app": "<script></script><p>Text",
            "/forbidden": Reply(status=403),
            "/moved": redirect("/gone-too", 301),
            "/bot": Reply(status=403, headers={"cf-mitigated": "challenge"}),
            "/big.zip": Reply(b"PK", type="application/zip"),
        }
    )
    dead = f"http://127.0.0.1:{ports.spare()}/"
    outside = page("", dead, *(other.url(f"/{target}") for target in OUTSIDE))
    same = '<p id="here">The same words</p>' + FOOTER
    site = Site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /staff"),
            "/": HOME + outside + FOOTER,
            "/a": same,
            "/copy": same,
            "/hidden": '<meta name=robots content="noindex,nofollow"><a href=/b>b</a>' + FOOTER,
            "/b": page("b", "/no-b"),
            "/orphan": page("Only the sitemap has it", "/no-orphan"),
            "/sub/based": '<base href="/base/"><a href="x">x</a>',
            "/site.css": css(
                '@import "more.css"; /* url(/unasked) */ p { background: url(ok.png) }'
            ),
            "/more.css": css("@font-face { src: url('fonts/no.woff2?v=1#x') }"),
            "/ok.png": PICTURE,
            "/icons/delete.png": PICTURE,
            "/shy.png": lambda request: Reply(status=404) if request.method == "HEAD" else PICTURE,
            "/fallback.png": page("The application", "unasked"),
            "/fallback.jpg": page("The application"),
            "/prices.pdf": page("The application"),
            "/coy.png": lambda request: redirect("/a") if request.method == "HEAD" else PICTURE,
            "/notes.md": text("# Notes\n\n[Old](/no-note) `[x](/unasked)`\n\n## Last part"),
            "/help/7": page("Look in the other folder. " * 80, title="File not found | Help"),
            "/to-a": redirect("/a"),
            "/to-place": redirect("/a#here"),
            "/moved": redirect("/moved-on", 301),
            "/loop-1": redirect("/loop-2"),
            "/loop-2": redirect("/loop-1"),
            "/soft": page("Sorry", title="Page not found | Shop"),
            "/refresh": '<meta http-equiv=refresh content="0; url=/no-refresh">',
            "/private": Reply(status=403),
        }
    )
    site.routes["/sitemap.xml"] = xml(urlset(site.url("/orphan"), site.url("/no-listed")))
    collections = {each.name for each in deployment.client.collections()}
    job = run_check(deployment, site.url())
    added = {each.name for each in deployment.client.collections()} - collections
    yield site, other, dead, added, job
    site.close()
    other.close()


def test_it_finds_every_broken_link_and_no_other(deployment, checked):
    site, other, dead, _, job = checked
    missing = """gone no.css no.js no-inline.png no-2x.png no-poster.jpg no.mp4 no-frame no-follow
        no-b no-orphan no-listed base/x fonts/no.woff2?v=1#x moved?utm_source=x refresh no-note"""
    assert codes(problems(deployment, job, site)) == {
        **{f"/{target}": "http_error" for target in missing.split()},
        **dict.fromkeys(["/#nowhere", "/a#there", "/to-a#lost"], "missing_fragment"),
        "/notes.md#first": "missing_fragment",
        **dict.fromkeys(["/loop-1", "/loop-2"], "bad_redirect"),
        "/soft": "soft_404",
        **dict.fromkeys(["/fallback.png", "/fallback.jpg"], "wrong_type"),
        "http://exa mple.test/": "malformed",
        dead: "connection",
        other.url("/gone"): "http_error",
        other.url("/moved"): "http_error",
        other.url("/ok#lost"): "missing_fragment",
    }
    assert (job.verdict, job.links.broken) == (Job.COMPLETE, 31)
    assert (job.changes.changed, job.changes.removed) == (0, 0)


def test_what_could_not_be_verified_is_kept_apart(deployment, checked):
    site, other, *_, job = checked
    assert codes(problems(deployment, job, site, "unverified")) == {
        "/private": "http_error",
        "/staff": "robots",
        "/prices.pdf": "wrong_type",
        other.url("/forbidden"): "http_error",
        other.url("/bot"): "bot_check",
        other.url("/app#late"): "missing_fragment",
    }
    assert codes(problems(deployment, job, site, "unchecked")) == {"/account/logout": "action"}


def test_each_link_comes_with_every_page_and_its_text(deployment, checked):
    site, *_, job = checked
    found = problems(deployment, job, site)
    assert places(found["/gone"], site) == dict.fromkeys(
        ["/", "/a", "/copy", "/hidden"], "=Old news"
    )
    assert places(found["/fonts/no.woff2?v=1#x"], site) == {"/more.css": ""}
    assert places(found["/no-listed"], site) == {"/sitemap.xml": ""}
    assert (places(found["/no-2x.png"], site), found["/no-2x.png"].kind) == ({"/": "Logo"}, IMAGE)
    moved = found["/moved?utm_source=x"]
    assert (places(moved, site), moved.redirect) == ({"/": "Moved"}, site.url("/moved-on"))


def test_each_target_is_asked_about_once_and_no_other(checked):
    site, other, *_ = checked
    asked = Counter((r.method, r.target) for r in site.requests if "/loop" not in r.target)
    assert set(asked.values()) == {1}
    assert ("GET", "/ok.png") not in asked
    assert not {"/unasked", "/account/logout", "/staff"} & set(site.hits())
    wanted = {"/" + target.partition("#")[0] for target in OUTSIDE} | {"/gone-too"}
    assert other.hits() == dict.fromkeys(wanted, 1)


def test_it_changes_no_collection(deployment, checked):
    site, _, _, added, job = checked
    assert not added
    assert not deployment.client.search("same words", host=site.host, phrase=True).hits
    with pytest.raises(WrongState, match="link check"):
        deployment.client.retry(job.id)


def test_the_report_is_filtered_and_paged(deployment, checked):
    site, other, *_, job = checked
    assert set(problems(deployment, job, site, text="/HIDDEN")) == {"/gone"}
    outside = problems(deployment, job, site, "all", site="external", problem="missing_fragment")
    assert set(outside) == {other.url("/ok#lost"), other.url("/app#late")}
    request = ListLinkProblemsRequest(job_id=job.id, limit=7, pages_limit=1)
    request.filter.state, seen = LinkFilter.ALL, []
    while not seen or request.cursor:
        response = deployment.client.calls.ListLinkProblems(request)
        seen, request.cursor = [*seen, *response.problems], response.cursor
    assert [p.url for p in seen] == [p.url for p in deployment.client.link_problems(job.id, "all")]
    assert response.total == len(seen) == sum(response.problem_counts.values())
    assert [(len(p.pages), p.page_count) for p in seen if p.url == site.url("/gone")] == [(1, 4)]
    request.cursor = "nonsense"
    with pytest.raises(InvalidInput, match="cursor"):
        deployment.client.calls.ListLinkProblems(request)


def test_the_report_downloads_as_json_and_as_csv_with_no_formula(deployment, checked):
    site, *_, job = checked
    address = f"http://{deployment.http}/v1/ExportLinkProblems?job_id={job.id}"
    with urlopen(f"{address}&format=json") as reply:
        assert len(json.load(reply)) == job.links.broken
    with urlopen(f"{address}&format=csv&filter.url={site.url('/gone')}") as reply:
        rows = list(csv.DictReader(io.StringIO(reply.read().decode("utf-8-sig"))))
    assert [(row["status"], row["text"]) for row in rows] == [("404", "'=Old news")] * 4


def test_a_check_has_no_words_to_count(deployment, checked):
    with pytest.raises(WrongState, match="stores no pages"):
        deployment.client.words(job_id=checked[-1].id)


def test_explain_lists_the_pages_that_have_a_link(deployment, checked):
    site, *_, job = checked
    answer = deployment.client.explain(site.url("/ok.png"), job.id)
    assert [link.page for link in answer.referrers] == [site.url(), site.url("/site.css")]
    assert "answered" in answer.summary
